"""The small corpus, plus a rumour to investigate, a campaign and a few Bluesky posts. All are made up."""

from credstream.core.fields import to_millis
from credstream.core.items import ParsedPost
from credstream.core.post import Post, Profile
from tests.made_up import small_corpus
from tests.made_up.campaigns import campaign, sentence
from tests.made_up.tweets import START, retweet, tweet, user
from tests.support.pipeline import Pipeline

TOPICS = [*small_corpus.TOPICS, "dam=dam", "sky=sky"]
EVENT_POSTS = 124
"""The number of posts on the topic `dam`. One is from 2010, and the rest from the first two hours of 2020."""

CLAIM = "BREAKING: the Pellin dam has burst and 300 homes are under water https://news.example/dam"
DENIAL = "This is false. Not true at all, the dam is fine. Fake news"
QUESTION = "Is this true? What is your source on the dam?"
ANSWER = "I am looking at the dam now"
OLD = "The dam opens to visitors this weekend"

WREN, SHY = "did:plc:wren", "did:plc:shy"
SKY_POST = f"at://{WREN}/app.bsky.feed.post/3kone"


def _event():
    link = {"urls": [{"url": "https://news.example/dam", "expanded_url": "https://news.example/dam?utm_x=1"}]}
    claim = tweet(5000, user(50, 9000), CLAIM, second=0, retweets=75, entities=link)
    old = tweet(49, user(49), OLD, second=-3600 * 24 * 3500)

    def reply(number, text, to):
        return tweet(number, user(number), text, second=number - 4900, in_reply_to_status_id_str=str(to))

    yield from (claim, reply(5001, DENIAL, 5000), reply(5002, QUESTION, 5000), reply(5003, ANSWER, 5001))
    yield from (retweet(5100 + n, user(500 + n), claim, second=60 + 2 * n * n) for n in range(60))
    yield retweet(5160, user(500), claim, second=7100)
    yield retweet(5200, user(500), old, second=900)
    for n in range(19):
        text = f"Officials say {n + 2} million was spent on the dam {sentence(n)}"
        yield (original := tweet(6000 + 10 * n, user(700 + n), text, second=360 * n + 30))
        yield from (
            retweet(6000 + 10 * n + k, user(800 + 2 * n + k), original, second=360 * n + 40) for k in (1, 2)
        )


def _on_bluesky(post_id, text, **more):
    author, at = post_id.split("/")[2], to_millis(START)
    profile = Profile(at, f"{author[8:]}.example", followers=5, friends=5, signed_in_only=author == SHY)
    return ParsedPost(Post(post_id, author, at, text, profile, network="bluesky", **more))


def fill(store):
    """Stores, scores and analyses the posts, and returns the pipeline."""
    bluesky = [
        _on_bluesky(SKY_POST, "a clear sky"),
        _on_bluesky("at://did:plc:lark/app.bsky.feed.repost/3ktwo", "a clear sky", retweet_of=SKY_POST),
        _on_bluesky(f"at://{SHY}/app.bsky.feed.repost/3kthree", "a clear sky", retweet_of=SKY_POST),
        _on_bluesky(f"at://{SHY}/app.bsky.feed.post/3kfour", "my own sky", reply_to_post=SKY_POST),
    ]
    return (
        Pipeline(store, TOPICS).feed(*small_corpus.records(), *_event(), *campaign("link"), *bluesky).settle()
    )
