"""Reading the groups of accounts that act together.

`members.py` says who is in which, `rows.py` lists them, `explanation.py` gives the evidence for one, and
`drawing.py` the data for its charts. All that is said about them in words is in `words.py`.
"""
