"""Explains an authenticity score by the facts whose removal would change it most."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ..core.fields import DAY
from ..core.model_inputs import AccountInputs
from ..core.post import Profile
from ..core.scores import AccountView
from .authenticity import HISTORY_DEPTH, SIGNALS, AuthenticityModel, ClientKind, client_kind, habits_of

_MAX_REASONS = 4
_MIN_EFFECT = 0.2
"""The smallest change in log-odds that is worth a sentence."""
_BY_DEFAULT = "Most accounts are genuine, and too little here says otherwise."
_IN_SUM = "No one sign stands out."

Fact = tuple[str, tuple[str, ...]]
"""A clause that states a fact, and the signals that depend on the fact."""


def reasons(model: AuthenticityModel, view: AccountView) -> list[str]:
    """Returns the strongest reasons for the score's side of 0.5, and then the strongest against it."""
    facts = [*_profile_facts(view.account.profile or Profile(0)), *_behaviour_facts(view)]
    evidence = model.evidence(AccountInputs.of([view] * (1 + len(facts))))
    for row, (_, signals) in enumerate(facts, 1):
        evidence.deviations[row, np.isin(SIGNALS, signals)] = 0
    log_odds, *without = model.log_odds(evidence).tolist()
    side = 1 if log_odds >= 0 else -1
    effects = []
    for (clause, _), other in zip(facts, without, strict=True):
        effects.append((side * (log_odds - other), clause))
    effects.sort(reverse=True)

    sentences = []
    for effect, clause in effects[:_MAX_REASONS]:
        if effect >= _MIN_EFFECT:
            sentences.append(f"{clause[0].upper()}{clause[1:]}.")
    if not sentences:
        sentences.append(_BY_DEFAULT if side > 0 else _IN_SUM)
    if effects and effects[-1][0] <= -_MIN_EFFECT:
        sentences.append(f"{'Lowering' if side > 0 else 'Raising'} the score: {effects[-1][1]}.")
    return sentences


def _profile_facts(profile: Profile) -> Iterator[Fact]:
    followers, friends = profile.followers, profile.friends
    posts, likes = profile.statuses, profile.favourites
    written = "" if posts is None else f" and has written {_counted(posts, 'post')}"
    of_followers = "followers", "first_followers", "large_audience", "followers_per_post"
    of_friends = (
        *("few_friends", "follows_slowly", "followed_back", "no_mass_following"),
        *("first_friends", "friends_per_post", "posts_per_friend"),
    )
    if followers is not None:
        yield f"it has {_counted(followers, 'follower')}", of_followers
    if friends is not None:
        yield f"it follows {_counted(friends, 'account')}{written}", of_friends
    if posts is not None:
        yield f"it has written {_counted(posts, 'post')} in all", ("posts",)
    if likes is not None:
        yield f"it has liked {_counted(likes, 'post')}{written}", ("likes", "first_likes", "likes_per_post")
    if profile.listed is not None:
        yield f"it is on {_counted(profile.listed, 'list')}", ("listed",)
    if profile.created_at is not None:
        days = max(profile.as_of - profile.created_at, 0) // DAY
        yield f"it was {_counted(days, 'day')} old when last seen", ("age",)
        if posts is not None:
            yield (
                f"it has posted {posts / max(days, 1):,.0f} times a day since it was made",
                ("posts_slowly",),
            )
    if profile.bio_length is not None:
        yield (
            f"its profile has {'a very short' if profile.bio_length else 'no'} description",
            ("description",),
        )
    yield "it has no profile picture", ("picture",)
    yield "it has a verified badge", ("badge",)


def _behaviour_facts(view: AccountView) -> Iterator[Fact]:
    (habits,) = habits_of([view])

    def of_posts(count: int) -> str:
        whole = habits.posts >= view.account.totals.posts
        if habits.posts == 1:
            return "its only stored post" if whole else "its last post"
        posts = f"its {habits.posts} stored posts" if whole else f"its last {habits.posts} posts"
        return f"all of {posts}" if count == habits.posts else f"{count} of {posts}"

    def through(kind: ClientKind) -> str:
        clients = (post.client for post in view.recent[-HISTORY_DEPTH:])
        used = Counter(each for each in clients if each and client_kind(each) == kind)
        return f"{of_posts(used.total())} came through {' or '.join(name for name, _ in used.most_common())}"

    yield through("feed_tool"), ("no_feed_tool",)
    yield through("phone"), ("phone",)
    yield f"{through('other')}, an app that the model does not know", ("no_other_client",)
    yield f"{of_posts(habits.answers)} answered or quoted someone", ("answers",)
    yield f"{of_posts(habits.links)} had a link", ("no_links",)
    yield f"{of_posts(habits.short_links)} had a link through a shortener", ("no_short_links",)
    yield f"{of_posts(habits.feed_links)} had a link made by a feed tool", ("no_feed_links",)
    yield f"{of_posts(habits.same_site)} linked to the same site as the one before", ("varied_sites",)
    yield f"{of_posts(habits.templates)} repeated the wording of the one before", ("varied_wording",)
    yield f"{of_posts(habits.on_schedule)} came after a regular pause", ("irregular",)
    yield "its profile says that it is automated", ("undeclared",)
    yield "its recent posts are all retweets, for next to no followers", ("no_boosting",)


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
