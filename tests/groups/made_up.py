"""Made-up campaigns among made-up chatter. No account, post or address here is real."""

import random
import string

import msgspec

from credstream.consumers.analyses.analyst import Analyst
from credstream.consumers.analyses.groups import Grouping
from credstream.consumers.following import Loop
from credstream.core.items import Delivery
from credstream.core.post import Post, Profile
from credstream.queries.filters import Filter
from credstream.queries.groups.rows import group_page
from tests.rig import Rig

START = 1_600_000_000_000
ROUND = 2 * 86_400_000
CREW = ["ann", "bob", "cat", "dan"]


def sentence(seed):
    rng = random.Random(seed)
    return " ".join("".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(12))


def post(post_id, author, at, text=None, *, signed_in_only=False, **more):
    profile = Profile(at, f"made_up_{author}", signed_in_only=signed_in_only)
    return Delivery(Post(post_id, author, at, text or f"tea {sentence(post_id)}", profile, **more))


def campaign(kind, members=CREW, rounds=range(5), *, name="c", gap=1000, **more):
    """A member's post is `NAME-ROUND-MEMBER`. Each varies the text or link."""

    def act(turn, place):
        target = f"{name}-{turn}"
        return {
            "retweet": {"retweet_of": target},
            "reply": {"reply_to_post": target},
            "link": {"links": (f"http://www.example.org/{target}/?utm_source={place}",)},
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
    return [post(f"idle-{n}", f"idler{n % 40}", START + n * 60_000) for n in range(first, first + count)]


class GroupRig(Rig):
    def __init__(self, store, analysis=Grouping, **more):
        super().__init__(store, **more)
        store.create_tables(analysis.tables)
        self._analysis = analysis
        self.restart()

    def restart(self):
        self.analyst = Loop(Analyst(self.store, (self._analysis,)))
        return self

    def analyse(self, *items):
        self.feed(*items).analyst.catch_up()
        return self

    def groups(self, **wanted):
        return group_page(self.store, Filter(**wanted)).groups

    def members(self, **wanted):
        return [list(row.account_ids) for row in self.groups(**wanted)]

    def tables(self):
        return {table.name: msgspec.to_builtins(self.store.all(table)) for table in Grouping.tables}
