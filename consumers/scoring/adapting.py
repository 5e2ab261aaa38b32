"""Adapts a store's models to its labels."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

from ...core.fields import FOREVER
from ...core.labels import IN_FAVOUR
from ...core.model_inputs import MAX_HISTORY
from ...core.records import StoredPost
from ...core.scores import AccountView
from ...models.adaptation import AccountLearner, Learner, TextLearner, adapt
from ...models.bundle import parts_from_files
from ...models.serving import Bundle
from ...store.base import Store
from ...store.labels import scan_labels
from ...store.reading import read_with_originals
from ...store.schema import ACCOUNTS, BY_TIMELINE, POSTS

T = TypeVar("T")


class Gain(NamedTuple):
    """How much one score improved by learning from the user's labels."""

    score: str
    labels: int
    before: float | None
    after: float | None
    """AUC by cross-validation. Both are None if there are too few labels of either kind."""
    is_adapted: bool


def adapt_to_labels(store: Store, bundle: Bundle) -> tuple[Bundle, list[Gain]]:
    """Fits the bundle to the store's labels, afresh: what it learnt from earlier labels is dropped."""
    parts, gains = parts_from_files(bundle.files), []

    def adapt_part(
        name: str, score: str, kind: type[Learner[T, Any]], labelled: list[tuple[T, bool]]
    ) -> None:
        examples = [example for example, _ in labelled]
        verdicts = [verdict for _, verdict in labelled]
        adaptation = adapt(kind, parts[name], examples, verdicts)
        parts[name] = adaptation.part
        if labelled:
            gains.append(
                Gain(score, len(labelled), adaptation.before, adaptation.after, adaptation.is_adapted)
            )

    adapt_part("trust", "text_trust", TextLearner, list(_posts(store)))
    adapt_part("authenticity", "authenticity", AccountLearner, list(_accounts(store)))
    return Bundle(parts), gains


def _posts(store: Store) -> Iterator[tuple[StoredPost, bool]]:
    for labels in scan_labels(store, "post"):
        posts = read_with_originals(store, [label.id for label in labels])
        for label in labels:
            if label.id in posts and posts[label.id].content.text:
                yield posts[label.id], label.verdict in IN_FAVOUR


def _accounts(store: Store) -> Iterator[tuple[AccountView, bool]]:
    for labels in scan_labels(store, "account"):
        accounts = store.get(ACCOUNTS, [label.id for label in labels])
        for label in labels:
            if (account := accounts.get(label.id)) and account.is_shown and account.totals.posts:
                recent = store.last(POSTS, BY_TIMELINE, MAX_HISTORY, (account.id, FOREVER + 1, ""))
                yield AccountView(account, recent), label.verdict in IN_FAVOUR
