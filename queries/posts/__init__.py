"""Reading posts. Start with `rows.py`, which joins a post with its scores, story and label.

`lists.py` sorts and pages through posts. `explanation.py` and `threads.py` show one post in context.
`suggestions.py` chooses posts to label.
"""
