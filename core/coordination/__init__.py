"""Finds groups of accounts that act together.

`acts` turns each post into keys for what it retweets, answers, links to and says (see `wording`), and
`recent` holds the latest acts. Start at `ties`, which finds the pairs of accounts that share too many acts
for chance. `evidence` keeps the posts behind a tie, `groups` joins ties into groups, and `records` defines
what is stored. `edges` is apart from these: it counts the plain co-action networks for export.
"""
