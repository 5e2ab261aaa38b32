"""Stories: posts that make one claim, with their retweets, quotes and replies.

Start at `slices`, which finds the stories in one slice of time, and `joining`, which connects the slices.
They rely on `words` (tokenising), `vectors` (TF-IDF), `linkage` (clustering) and `corrections` (the wording
of a denial). `ids` has no heavy imports.
"""
