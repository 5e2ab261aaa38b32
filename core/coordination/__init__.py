"""Finds groups of accounts that act together, as a function of the stored posts.

`acts` reduces each post to hashes of what it retweets, answers, links to, says (see `wording`) and tags.
`crowds` gathers the accounts that did one thing at one time, and sets their source apart. `ties` finds the
pairs that meet in crowds too often for chance, and `groups` joins those. Start at `finder`, which runs them.
"""
