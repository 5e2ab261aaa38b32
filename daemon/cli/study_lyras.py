"""`credstream study lyras`."""

from pathlib import Path

import click

from ...core.errors import CredstreamError
from .options import command
from .shared import store_option
from .study import deliver, require_train_extra, study_options

FEWEST_ACCOUNTS = 300
"""With fewer, the validation part seldom has an account of each balanced class."""


@command()
@store_option
@click.option("--topic", metavar="NAME", help="One of the store's topics.  [default: the largest]")
@study_options("lyras")
def lyras(store: str, topic: str | None, full: bool, seed: int, output: Path) -> None:
    """Predict credibility classes with LSTMs: the paper's Tables 1-7 and its learning curve."""
    require_train_extra("keras", "tensorflow")
    from ...models.account.examples import Examples, require_enough
    from ...models.account.features import PAPER_TOKENS
    from ..corpus import from_store

    topics = Examples.by_topic(from_store(store), depth=PAPER_TOKENS)
    require_enough(max(map(len, topics.values()), default=0), FEWEST_ACCOUNTS)
    topic = topic or max(topics, key=lambda name: len(topics[name]))
    if topic not in topics:
        raise CredstreamError(f"No scorable account is on {topic!r}. The topics are: {', '.join(topics)}.")
    require_enough(len(topics[topic]), FEWEST_ACCOUNTS)

    from ...models.studies.lyras import run
    from ...models.studies.lyras_grid import FULL, QUICK

    deliver(run(topic, topics[topic], FULL if full else QUICK, seed), output)
