"""What is said about an account, in sentences. The terminal, the page and reports all show these.

People copy single sentences. So each says what was seen, how much evidence there is, and its own caveat.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct

from ...core.plurals import counted
from ...core.snapshot import TopicSnapshot
from ...core.topics import ALL
from ..score_meanings import CLASS_NAMES, FEW_RETWEETERS, LOW_AUTHENTICITY, UNCLEAR_AUTHENTICITY

RetweetSource = Literal["all", "stored", "reported"]
"""A window counts the stored retweets made in it. If a topic has none at any time, the reported counts of the
posts written in the window stand in. Without a window, both count."""
Row = Mapping[str, Any]
"""An account's columns on one topic, from `Figures.query`."""

FEW_POSTS = 5
"""Fewer posts than this are too little to say how an account behaves."""
_WITHOUT_CREDIBILITY = {
    "the account follows nobody": "the formula divides by the accounts followed, and this one follows nobody",
    "the account has no followers": "the formula needs at least one follower",
    "follower or friend count unknown": "the source did not give its follower and friend counts",
    "known only from retweets of it": "it is known only from retweets of it",
    "no post in this window": "it did not post in this window",
}


class Finding(Struct):
    """One or two sentences about an account, which stay fair when they are quoted alone."""

    about: Literal["retweets", "amplification", "automation", "group", "standing"]
    topic: Annotated[str | None, Meta(description="Null if it holds on every topic.")]
    text: str


class Automation(NamedTuple):
    """The evidence on whether an account is automated."""

    authenticity: float
    posts_read: int
    has_profile: bool
    verified: bool
    says_so: bool
    """Whether its own profile calls it a bot or a feed."""
    shows_it_is_a_feed: bool
    """Its `openly_automated`."""


def figure(value: float) -> str:
    """Writes a number with three significant digits, or with all its digits before the point."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def probability(value: float) -> str:
    """Two decimal places, but never rounded to a certain 0 or 1."""
    if 0.01 <= value <= 0.99:
        return f"{value:.2f}"
    return ">0.99" if value > 0.99 else "<0.01"


def retweets_counted(source: RetweetSource) -> str:
    """What `retweets_received` counts, for a heading."""
    return {
        "all": "each post's reported count of retweets, or its stored retweets if those are more",
        "stored": "the stored retweets made in this window, whenever the post was written",
        "reported": "the reported counts of the posts written in this window, as no retweet is stored",
    }[source]


def unknown_automation(reason: str | None) -> str:
    return f"Whether it is automated is unknown, as it has no authenticity score ({reason})."


def automation(seen: Automation) -> str:
    """A low score cannot tell a fake from a newsroom's feed, so no sentence calls an account fake."""
    posts = "its only stored post" if seen.posts_read == 1 else f"its last {seen.posts_read} stored posts"
    sources = ["its profile"] * seen.has_profile + [posts] * (seen.posts_read > 0)
    estimate = (
        f"authenticity {probability(seen.authenticity)}, a model's estimate from {' and '.join(sources)}"
    )
    low, high = UNCLEAR_AUTHENTICITY
    if seen.says_so and seen.authenticity < LOW_AUTHENTICITY:
        return f"Its own name or description suggests that it is a bot or a feed ({estimate})."
    if seen.authenticity >= high:
        return (
            "It shows few signs of automation, which does not tell who runs it or whether to trust it "
            f"({estimate})."
        )
    if seen.authenticity >= LOW_AUTHENTICITY:
        return f"The signs lean against automation, but they are mixed, so it is unclear ({estimate})."
    if seen.authenticity >= low:
        return (
            "Whether it is automated is unclear: the signs are mixed, as they often are for publishers and "
            f"for people who mostly share links ({estimate})."
        )
    if seen.posts_read < FEW_POSTS:
        return f"Whether it is automated is unclear: it scores low, but on too few posts to say ({estimate})."
    if seen.shows_it_is_a_feed:
        return (
            "Its recent posts seem to go out automatically or on a schedule, as those of many newsrooms, "
            f"firms and people do, and that does not make an account fake ({estimate})."
        )
    if seen.verified:
        return (
            "It is verified, and it posts in a pattern that resembles a feed's, which is common among "
            f"publishers and does not make an account fake ({estimate})."
        )
    return (
        "It resembles automated accounts, which is a reason to look and no proof, since people who "
        f"mostly share links or repeat a message score low too ({estimate})."
    )


def retweets(row: Row, source: RetweetSource, *, lacks_counts: bool) -> str:
    """How often an account was retweeted on a topic, and by whom.

    `lacks_counts` is true if none of the posts that it wrote came with a retweet count.
    """
    received, retweeters, scored = row["retweets_received"], row["retweeters"], row["scored_retweeters"]
    on_topic, times = _on(row["topic"]), counted(received, "retweet")
    posts = counted(row["posts"], "stored post") + on_topic
    if source == "stored":
        said = f"The store has {times} of it{on_topic} from this window"
    elif not row["posts"]:
        said = f"The store has {times} of it{on_topic}, but not the posts themselves"
    elif received:
        said = f"Its {posts} drew at least {times}"
    elif lacks_counts:
        return (
            f"How often it was retweeted{on_topic} is unknown: its posts came without retweet counts, and no "
            "stored retweet names it."
        )
    else:
        return f"No retweet of its {posts} was seen, though some may have come later."
    if not received:
        return f"{said}."
    if not retweeters:
        return f"{said}. The store holds none, so it cannot say by whom."
    said += f". The stored retweets are by {counted(retweeters, 'account')}"
    if scored < FEW_RETWEETERS:
        return (
            f"{said}."
            if retweeters < FEW_RETWEETERS
            else f"{said}, of which too little is known to say more."
        )
    low = round(scored * row["inauthentic_retweeters"])
    among = "these" if scored == retweeters else f"the {scored:,} that have a score"
    if not low:
        return f"{said}, and none of {among} scores low on authenticity."
    return (
        f"{said}, and {low:,} of {among} ({low / scored:.0%}) score low on authenticity, "
        "but an account does not choose who retweets it."
    )


def amplification(row: Row) -> str:
    """The evidence on an account of `amplified.py`."""
    return (
        f"Its retweets{_on(row['topic'])} look bought, though anyone can buy retweets for any account, and "
        f"nothing here shows who did: with {counted(row['followers'], 'follower')} it drew "
        f"{figure(row['retweets_per_post'])} per post, where about {figure(row['usual_per_post'])} would be "
        f"usual, and {row['low_retweeters']:,} of its {row['scored_retweeters']:,} scored retweeters score "
        "low on authenticity."
    )


def part_in_story(posts: int, retweets: int, retweets_received: int, accounts: int) -> str:
    deeds = []
    if posts:
        deeds.append(f"wrote {counted(posts, 'post')}")
    if retweets:
        deeds.append(f"made {counted(retweets, 'retweet')}")
    if retweets_received:
        deeds.append(f"drew {counted(retweets_received, 'stored retweet')}")
    return f"It {' and '.join(deeds)} in this story of {counted(accounts, 'account')}."


def group(accounts: int, habit: str, confidence: str, own_confidence: str) -> str:
    """`habit` is what the members do, in the words of `groups/words.py`.

    A strong group can have a member that barely joined it, so the member's own evidence is said too.
    """
    if own_confidence != confidence:
        confidence = f"{own_confidence} for this account, and {confidence} for the group"
    return (
        f"It is one of a group of {accounts:,} accounts that {habit}, which is no offence in itself; "
        f"the evidence that this is more than chance is {confidence}."
    )


def standing(row: Row, topic: TopicSnapshot | None, rank: int | None) -> str:
    """An account's credibility on a topic, and its cause."""
    if not (topic and rank):
        because = _WITHOUT_CREDIBILITY.get(row["credibility_reason"], row["credibility_reason"])
        return f"No credibility score{_on(row['topic'])}, because {because}."
    place = (
        "On a measure of audience and retweets, which says nothing about truthfulness, it "
        f"{CLASS_NAMES[row['credibility_class'] - 1]}{_on(row['topic'])}: class {row['credibility_class']} "
        f"of 5, and rank {rank:,} of {topic.scorable:,}, from {counted(row['topic_posts'], 'post')}."
    )
    return (
        place
        if row["credibility_class"] == 1
        else f"{place} Its score comes mostly from {_cause(row, topic)}."
    )


def _on(topic: str) -> str:
    """A store without topics of its own has the one topic `all`, which is not worth naming."""
    return "" if topic == ALL.name else f" on “{topic}”"


def _cause(row: Row, topic: TopicSnapshot) -> str:
    """The largest part of Eq. 7. The formula also rewards being below its reference, so the side matters."""
    assert topic.means and topic.typical
    largest = max(row["from_audience"], row["from_retweets"], row["from_focus"])
    followers = counted(row["followers"], "follower")
    if largest == row["from_focus"]:
        return f"its focus: {row['focus']:.0%} of its stored posts are on the topic"
    if largest == row["from_retweets"]:
        rate = f"{figure(row['own_retweet_rate'])} per post"
        mean = f"the topic's mean is {figure(topic.means.retweet_rate)}"
        if row["own_retweet_rate"] > topic.means.retweet_rate:
            return f"its retweets, weighted by its {followers}: {rate}, where {mean}"
        if row["own_utility"] > topic.means.utility:
            return f"its {followers}, which the formula multiplies by its retweets: {rate}, where {mean}"
        return (
            f"its lack of retweets, as the formula counts distance in either direction: {rate}, where {mean}"
        )
    if row["own_balance"] > topic.means.balance:
        return (
            f"its audience: {followers}, or {figure(row['own_balance'])} for each account that it follows, "
            f"where the typical account has {figure(topic.typical.balance)}"
        )
    if row["own_social"] > topic.typical.social:
        posts = counted(row["all_posts"], "stored post")
        return f"its audience: {followers}, which the formula divides by its {posts}"
    return (
        f"having only {figure(row['own_balance'])} followers for each account that it follows, as the "
        f"formula counts distance from {figure(topic.means.balance)} in either direction"
    )
