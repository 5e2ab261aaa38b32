"""An independent implementation of credibility equations 1-8, in one plain pass over v1.1 JSON.

It imports nothing from the product, so that the two cannot share a mistake.
"""

import html
import math
import re
from collections import defaultdict
from datetime import datetime
from statistics import fmean


class Oracle:
    def __init__(self, records, topics=None):
        """`topics` maps a name to its terms."""
        self.topics = topics
        self.posts = {}
        self._profiles = defaultdict(list)
        deleted = set()
        for record in records:
            if "delete" in record:
                deleted.add(record["delete"]["status"]["id_str"])
            else:
                self._see(record, datetime.strptime(record["created_at"], "%a %b %d %H:%M:%S %z %Y"))
        self.posts = {key: post for key, post in self.posts.items() if key not in deleted}
        self.profiles = {user: _newest_known(seen) for user, seen in self._profiles.items()}
        """Maps an account to its date, followers, friends and badge. A count that was never known is -1."""

    def _see(self, tweet, dated):
        for key in ("retweeted_status", "quoted_status"):
            if tweet.get(key):
                self._see(tweet[key], dated)
        topics = self._topics_of(tweet.get("retweeted_status") or tweet)
        if not topics:
            return
        user = tweet["user"]
        fields = [user.get(name) for name in ("followers_count", "friends_count", "verified")]
        self._profiles[user["id_str"]].append((dated, *(-1 if v is None or v < 0 else v for v in fields)))
        post = {"author": user["id_str"], "topics": set(), "count": 0, "own": "retweeted_status" not in tweet}
        post = self.posts.setdefault(tweet["id_str"], post)
        post["topics"] |= topics
        post["count"] = max(post["count"], tweet["retweet_count"])

    def _topics_of(self, tweet):
        if not self.topics:
            return {"all"}
        text = html.unescape(tweet["text"])
        return {
            name
            for name, terms in self.topics.items()
            if any(re.search(rf"(?<!\w){re.escape(term)}(?!\w)", text, re.IGNORECASE) for term in terms)
        }

    def accounts(self, alpha=0.5, beta=0.3, gamma=0.5):
        """Maps (account id, topic) to the exported fields."""
        posts_of = defaultdict(list)
        for post in self.posts.values():
            posts_of[post["author"]].append(post)
        followers = {user: self.profiles[user][1] for user in posts_of}
        friends = {user: self.profiles[user][2] for user in posts_of}
        scorable = {user for user in posts_of if followers[user] > 0 and friends[user] > 0}
        rows = {}
        for topic in self.topics or ["all"]:
            on = {user: [p for p in posts if topic in p["topics"]] for user, posts in posts_of.items()}
            for user in filter(on.get, on):
                rows[user, topic] = {
                    "posts": len(on[user]),
                    "followers": followers[user] if followers[user] >= 0 else None,
                    "friends": friends[user] if friends[user] >= 0 else None,
                    "verified": self.profiles[user][3],
                    "retweet_rate": _rate(on[user]),
                    "credibility": None,
                }
            if not (population := [user for user in scorable if on[user]]):
                continue
            m_fo, m_fe = fmean(followers[u] for u in scorable), fmean(friends[u] for u in scorable)
            t, t_x = sum(len(posts_of[u]) for u in scorable), sum(len(on[u]) for u in population)
            m_rt_x, m_fo_x = fmean(_rate(on[u]) for u in population), fmean(followers[u] for u in population)
            logs = {}
            for user in population:
                row, fo, t_u, t_ux = rows[user, topic], followers[user], len(posts_of[user]), len(on[user])
                row["cred_rt"] = abs(_rate(posts_of[user]) - m_rt_x)
                row["utility_rt"] = abs(_rate(on[user]) * fo / t_ux - m_rt_x * m_fo_x / t_x)
                row["cred_social"] = abs(fo / t_u - m_fo / t)
                row["balance_social"] = abs(fo / friends[user] - m_fo / m_fe)
                row["cred_social_topic"] = abs(fo / t_ux - m_fo_x / t_x)
                row["focus"] = t_ux / t_u
                social = row["focus"] + beta * row["balance_social"] * row["cred_social"]
                logs[user] = math.log(alpha * social + gamma * row["utility_rt"] * row["cred_rt"])
            low, high = min(logs.values()), max(logs.values())
            scaled = {u: (logs[u] - low) / (high - low) if high - low > 1e-12 else 0.5 for u in population}
            best = max((scaled[u] for u in population if self.profiles[u][3]), default=0)
            for user in population:
                boosted = 0.2 * best + 0.8 * scaled[user]
                rows[user, topic]["credibility"] = boosted if self.profiles[user][3] else scaled[user]
        return rows

    def disagreements(self, exported_accounts, **weights):
        """Describes each way in which the exported rows are wrong. Empty if they agree to 1e-6."""
        expected = self.accounts(**weights)
        found = {(row["account_id"], row["topic"]): row for row in exported_accounts}
        problems = [f"{key} is missing or should not be there" for key in expected.keys() ^ found.keys()]
        for key in expected.keys() & found.keys():
            for name, want in expected[key].items():
                got = found[key][name]
                unknown = want is None or got is None
                if not (want == got if unknown else math.isclose(want, got, rel_tol=1e-6, abs_tol=1e-6)):
                    problems.append(f"{key} {name}: expected {want}, found {got}")
        return problems


def _newest_known(profiles):
    """Each field by itself. -1 is unknown, and of two profiles of one moment the larger is the newer."""
    dated, followers, friends, verified = None, -1, -1, None
    for profile in sorted(profiles):
        dated = profile[0]
        followers = followers if profile[1] == -1 else profile[1]
        friends = friends if profile[2] == -1 else profile[2]
        verified = verified if profile[3] == -1 else profile[3]
    return dated, followers, friends, verified


def _rate(posts):
    counts = [post["count"] for post in posts if post["own"]]
    return fmean(counts) if counts else 0.0
