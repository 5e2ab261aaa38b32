"""Stories: posts that make the same claim, with their retweets, quotes and replies.

Start at `clustering`, which gives each text a story. It relies on `words` (tokenising), `vectors` (TF-IDF),
`neighbours` (candidate clusters), `similarity` (whether a candidate fits) and `crowding` (limits on a story's
size). `threads` passes a story on to replies and retweets, and `members` defines the row kept for each post.
"""
