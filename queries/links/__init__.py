"""Reading links: `ranking.py` counts who shares them, and `ratings.py` applies the imported site ratings."""
