"""Prints the notices that an archive would have raised live, to judge the thresholds by.

    python -m benchmarks.notices PATH... [--hours 24] [--step-minutes 60] [--without-ids]

The archive's busiest period is stored and analysed in order of time, with the notices' clock at its own.
"""

import argparse
import tempfile
from bisect import bisect_left
from collections import Counter
from unittest.mock import patch

from credstream.core.fields import HOUR
from credstream.core.items import ParsedPost
from credstream.daemon.notices.finding import Finder
from credstream.daemon.notices.messages import MessageBuilder
from credstream.queries.database import open_database
from credstream.runtime.settings import Settings
from credstream.sources.archives import Archives, TableSettings
from credstream.store.notices import notices_after, open_outbox
from credstream.store.opening import open_store
from tests.support.pipeline import Pipeline


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--hours", type=int, default=24)
    parser.add_argument("--step-minutes", type=int, default=60)
    parser.add_argument("--without-ids", action="store_true", help="for a table whose ids were rounded")
    given = parser.parse_args()
    archives = Archives(given.paths, TableSettings(columns={"id": ""} if given.without_ids else {}))
    dated = [(entry.item.post.created_at, entry) for entry in archives if isinstance(entry.item, ParsedPost)]
    dated.sort(key=lambda each: each[0])
    times = [at for at, _ in dated]
    length, step = given.hours * HOUR, given.step_minutes * 60_000
    start = max(times, key=lambda at: bisect_left(times, at + length) - bisect_left(times, at))

    kinds: Counter[str] = Counter()
    posts = 0
    with tempfile.TemporaryDirectory() as folder, open_store(f"{folder}/notices.db", create=True) as store:
        open_outbox(store, [])
        pipeline, finder, builder = Pipeline(store), Finder(store, []), MessageBuilder(Settings(page_url=""))
        for clock in range(start + step, start + length + 1, step):
            for _, entry in dated[bisect_left(times, clock - step) : bisect_left(times, clock)]:
                pipeline.publisher.publish(entry)
                posts += 1
            pipeline.feed().analyse()
            with (
                patch("credstream.daemon.notices.finding.now", return_value=clock),
                patch("credstream.store.notices.now", return_value=clock),
                patch("credstream.daemon.notices.finding.expire_notices", return_value=set()),
            ):
                finder.queue_notices()
            for notice in notices_after(store, kinds.total()):
                kinds[notice.kind] += 1
                with open_database(store) as db:
                    message = builder.message(db, [[notice]])
                if message:
                    print(message.title, message.body, sep="\n", end="\n\n")
    print(f"{posts:,} posts, {kinds['surge']} surges, {kinds['group']} groups")


if __name__ == "__main__":
    main()
