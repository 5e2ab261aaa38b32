"""Two made-up stories, about a bridge and a comet, among posts of random words."""

import random
from string import ascii_lowercase

from credstream.core.items import ParsedPost
from credstream.core.post import Post, Profile

START, MINUTE = 1_577_836_800_000, 60_000
BRIDGE = "Mayor Quill bans bicycles from Harbour Bridge"
COMET = "Green comet photographed above Zanzibar lighthouse"


def random_texts(count, words=7):
    """Texts of random words that resemble nothing else. Every call gives the same sequence."""
    rng = random.Random(0)
    return [" ".join("".join(rng.choices(ascii_lowercase, k=6)) for _ in range(words)) for _ in range(count)]


def post(number, text="", *, minute=0, by=None, signed_in_only=False, **more):
    """A post with the id `number`. The author has the same id, unless `by` is given."""
    author, at = str(by or number), START + minute * MINUTE
    profile = Profile(at, f"made_up_{author}", signed_in_only=signed_in_only)
    return ParsedPost(Post(str(number), author, at, text, profile, **more))


NOISE = [post(1000 + n, f"news {text}", minute=60 + n % 120) for n, text in enumerate(random_texts(240))]
BRIDGE_POSTS = [
    post(1, f"{BRIDGE}, news", minute=0, links=("http://example.org/ban?utm_source=x",)),
    post(
        2, "News: bicycles off Harbour Bridge, says mayor Quill", minute=5, links=("https://example.org/ban",)
    ),
    post(3, "news, is it?", minute=6, reply_to_post="1"),
    post(4, "news it is", minute=7, by=1, reply_to_post="3"),
    post(5, "news indeed", minute=8, quote_of="2"),
    *(post(n, f"{BRIDGE}, news", minute=n, retweet_of="1") for n in (10, 11, 12)),
]
COMET_POSTS = [post(n, f"{COMET}, news", minute=150 + n) for n in (20, 21, 22)]
EVERYTHING = [*BRIDGE_POSTS, *NOISE, *COMET_POSTS]
