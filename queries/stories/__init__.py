"""Reading stories. The store keeps which story each post is in, and every figure is counted on reading.

Start with `members.py`, which maps posts to stories. `rows.py` counts and describes stories, and `ranking.py`
orders them. `explanation.py` shows one in full, with what `nearby.py` finds around it. `trace.py` does the
same for the posts that a search finds.
"""
