"""Asks the user before a live source may delete posts that it is not known to have collected."""

import logging
import sys
from collections import Counter

import click
from msgspec import structs

from ..core.fields import Network
from ..core.origins import ARCHIVED, COLLECTED, EARLIER, Origin, is_only_collected
from ..sources.live.options import LiveOptions
from ..store.base import Store
from ..store.inputs import read_earlier_origins, record_earlier_origins
from ..store.live_sources import posts_after, read_state, save_state
from .cli.confirming import confirm_removal

log = logging.getLogger(__name__)

_ANSWERS: dict[str, Origin] = {"collected": COLLECTED, "archive": ARCHIVED}


def ask_for_consent(store: Store, live: LiveOptions) -> None:
    """Raises if the check of the archives is declined. An unanswered question only keeps posts safe."""
    network = live.source
    earlier = dict(read_earlier_origins(store))
    answer = _answer(store, network, live.earlier_posts) if earlier.get(network) == EARLIER else None
    if answer:
        earlier[network] = answer
    if live.check_archives:
        counts = _posts_by_origins(store, network)
        at_risk = sum(n for origins, n in counts.items() if not is_only_collected(origins, network, earlier))
        if at_risk:
            confirm_removal(
                f"Up to {at_risk:,} posts of archives would be deleted: all that {network} no longer shows, "
                f"and all whose ids are not really {network}'s",
                yes=live.yes,
            )
    if answer:
        record_earlier_origins(store, {network: answer})
    if live.check_archives or answer == COLLECTED:
        # The last check left these posts out, so the next is due now.
        save_state(store, lambda: structs.replace(read_state(store, network), checks={}))


def _answer(store: Store, network: Network, given: str | None) -> Origin | None:
    """How the posts of an earlier release came, or None if the user has not said."""
    if given:
        return _ANSWERS[given]
    if sys.stdin is None or not sys.stdin.isatty():
        log.warning(
            "This store does not say whether its earlier posts from %s were collected live. None of them is "
            "deleted until you give --earlier-posts collected, or --earlier-posts archive.",
            network,
        )
        return None
    posts = sum(n for origins, n in _posts_by_origins(store, network).items() if origins & EARLIER)
    question = (
        f"An earlier release stored {posts:,} posts from {network}, and did not record how they came.\n"
        f"  collected  All came from `run` or `stream`. Delete those that {network} no longer shows.\n"
        "  archive    Some or all came from files. Keep them all.\n"
        "  later      Keep them, and ask again next time.\n"
        "Which is it?"
    )
    choices = click.Choice([*_ANSWERS, "later"])
    return _ANSWERS.get(click.prompt(question, default="later", type=choices, show_choices=False, err=True))


def _posts_by_origins(store: Store, network: Network) -> Counter[int]:
    counts: Counter[int] = Counter()
    page = posts_after(store, "")
    while page:
        counts.update(post.origins for post in page if post.is_live and post.network == network)
        page = posts_after(store, page[-1].id)
    return counts
