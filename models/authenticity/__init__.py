"""`authenticity`: whether an account is genuine, and not automated or bought.

Start with `serving.py`. Its inputs come from `features.py` (the profile) and `behaviour.py` (the newest
posts), and `reasons.py` explains a score. The other modules train and adapt it.
"""
