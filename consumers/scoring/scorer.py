"""The scorer: applies the models to the posts and accounts that the log names."""

from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

from msgspec import structs

from ...core.changes import Changes
from ...core.errors import Fenced
from ...core.fields import now
from ...core.scores import ACCOUNT_COLUMNS, AccountScore, Models, PostScore, Timeline
from ...runtime import metrics
from ...store import log, score_columns
from ...store.attachments import Records
from ...store.base import Store
from ...store.opening import read_info
from ...store.reading import read_live
from ...store.schema import ACCOUNT_SCORES, ACCOUNTS, POST_SCORES, SCORE_COLUMNS
from ..following import Follower, Loop, Write
from .histories import read_for_models

_values = attrgetter(*ACCOUNT_COLUMNS)


class _Scores(NamedTuple):
    posts: list[PostScore]
    accounts: list[AccountScore]
    timelines: list[Timeline]


class Scorer(Follower):
    name = log.SCORER
    tables = (POST_SCORES, ACCOUNT_SCORES, SCORE_COLUMNS.manifests, SCORE_COLUMNS.blobs)
    batch_size = 16_000

    def __init__(self, store: Store, models: Callable[[], Models] | None = None) -> None:
        """`models` gives the models to use now. It may be left out if the scorer is only to erase."""
        super().__init__(store)
        self._models = models
        self._scored = 0, 0
        self._columns = score_columns.Writer(store)

    def apply(self, changes: Changes, lane: str, records: Records) -> Write:
        assert self._models
        bundle, models = read_info(self.store).bundle, self._models()
        timelines, badges, views = read_for_models(records, changes, models.history_depth)
        scores = _Scores(models.score_posts(timelines, badges), models.score_accounts(views), timelines)
        self._scored = len(scores.posts), len(scores.accounts)
        unscored = {post.id for post in changes.added}

        def write() -> None:
            # Stale scores could overwrite those of a `rescore` with the new bundle.
            if read_info(self.store).bundle != bundle:
                raise Fenced
            self._write(scores, unscored, log.scores_lane(lane))

        return write

    def committed(self) -> None:
        for kind, count in zip(("post", "account"), self._scored, strict=True):
            metrics.SCORED.labels(kind).inc(count)

    def erase(self, changes: Changes) -> None:
        """Deletes the scores of deleted posts, and stamps their authors' scores with the current revision.

        Another scorer may be working on one of those posts. The newer revision makes it check again before it
        writes.
        """
        store, deleted = self.store, {post.id for post in changes.deleted}
        if store.delete(POST_SCORES, gone := deleted - read_live(store, deleted).keys()):
            self._columns.remove(gone)
        author_ids = {*(post.author_id for post in changes.deleted), *changes.forgotten}
        authors, stored = store.get(ACCOUNTS, author_ids), store.get(ACCOUNT_SCORES, author_ids)
        kept = {key: score for key, score in stored.items() if key in authors and authors[key].totals.posts}
        store.delete(ACCOUNT_SCORES, author_ids - authors.keys())
        store.put(
            ACCOUNT_SCORES,
            [
                structs.replace(kept.get(key) or AccountScore(key, 0), revision=author.revision)
                for key, author in authors.items()
            ],
        )

    def _write(self, scores: _Scores, unscored: set[str], lane: str) -> None:
        outdated = self._write_accounts(scores.accounts, lane)
        doubted = {
            p.id for each in scores.timelines if each.posts[0].author_id in outdated for p in each.posts
        }
        deleted = doubted - read_live(self.store, doubted).keys()
        posts = [score for score in scores.posts if score.id not in deleted]
        former = self.store.get(POST_SCORES, [score.id for score in posts if score.id not in unscored])
        # A rebuild may have scored a new post first. The insert then conflicts, and the retry looks up all.
        unscored.clear()
        self.store.delete(POST_SCORES, former)
        self.store.insert(POST_SCORES, posts)
        self._columns.put(lane, posts, former)

    def _write_accounts(self, scores: list[AccountScore], lane: str) -> set[str]:
        """Stores account scores.

        Returns the accounts that were skipped because their stored score is newer.
        """
        stored = self.store.get(ACCOUNT_SCORES, [score.id for score in scores])
        outdated = {
            each.id for each in scores if each.id in stored and each.revision < stored[each.id].revision
        }
        newest = [stored[score.id] if score.id in outdated else score for score in scores]
        rescored = [
            each.id for each in newest if each.id not in stored or _values(each) != _values(stored[each.id])
        ]
        # MongoDB sees no conflict in a write that changes nothing. The time makes each write a change.
        written_at = now()
        for score in newest:
            score.written_at = written_at
        self.store.insert(ACCOUNT_SCORES, [score for score in newest if score.id not in stored])
        self.store.put(ACCOUNT_SCORES, [score for score in newest if score.id in stored])
        if rescored:
            log.append(self.store, lane, Changes(rescored=rescored))
        return outdated


def rescore_all(store: Store, models: Models, advance: Callable[[int], None] = lambda _: None) -> None:
    """Scores every stored post and account again. A scorer that is running shares the work."""
    store.atomically(lambda: log.start_rebuild(store, Scorer.name))
    Loop(Scorer(store, lambda: models), advance=advance).catch_up()
