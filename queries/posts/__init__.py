"""Reading posts. Start with `rows.py`, which joins a post with its scores, story and label.

`lists.py` pages through posts, and `search.py` finds them by their words. `explanation.py` and `threads.py`
show one post in context. `suggestions.py` chooses posts to label.
"""
