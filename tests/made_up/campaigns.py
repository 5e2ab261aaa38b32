"""Made-up coordinated campaigns, and unrelated posts to hide them among."""

import random
import string

from credstream.core.items import ParsedPost
from credstream.core.post import Post, Profile

START = 1_600_000_000_000
ROUND = 2 * 86_400_000
CREW = ["ann", "bob", "cat", "dan"]


def sentence(seed):
    """Twelve random words, which the seed decides."""
    rng = random.Random(seed)
    return " ".join("".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(12))


def post(post_id, author, at, text=None, *, signed_in_only=False, **more):
    profile = Profile(at, f"made_up_{author}", signed_in_only=signed_in_only)
    return ParsedPost(Post(post_id, author, at, text or f"tea {sentence(post_id)}", profile, **more))


def campaign(kind, members=CREW, rounds=range(5), *, name="c", gap=1000, **more):
    """In each round, every member does the same thing of this `kind`, `gap` ms after the last.

    A post's id is `NAME-ROUND-MEMBER`. Links and texts differ slightly from member to member.
    """

    def act(turn, place):
        target = f"{name}-{turn}"
        return {
            "retweet": {"retweet_of": target},
            "reply": {"reply_to_post": target},
            "link": {"links": (f"http://www.example.org/{target}/?utm_source={place}",)},
            "hashtag": {"hashtags": (target,)},
            "text": {"text": f"@someone{place} tea {sentence(target).title()}! #tag{place}"},
        }[kind]

    return [
        post(
            f"{name}-{turn}-{member}", member, START + turn * ROUND + place * gap, **act(turn, place), **more
        )
        for turn in rounds
        for place, member in enumerate(members)
    ]


def chatter(count, first=0):
    """Posts that have nothing to do with each other."""
    return [post(f"idle-{n}", f"idler{n % 40}", START + n * 60_000) for n in range(first, first + count)]
