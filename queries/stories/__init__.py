"""Reading stories. The store keeps only which story each post is in, so every figure is counted on reading.

Start with `member_table.py`, which loads those members, and `figures.py`, which counts them. `rows.py` adds
the texts, `ranking.py` orders the rows, and `explanation.py` shows one story in full.
"""
