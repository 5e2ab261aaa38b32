"""What was spent on X is never forgotten, or the next run would overspend the budget."""

import pytest

from credstream.core.source_state import SourceState
from credstream.sources.x.receiver import Budget, Coverage, Receiver
from credstream.sources.x.spool import Spool
from credstream.store.opening import open_store
from credstream.store.schema import SOURCES
from tests.made_up.streams import x_lines
from tests.support.fake_servers import CLOSE, Refusal


def test_the_spending_outlives_the_forwarded_posts_if_the_store_never_got_it(tmp_path):
    with Spool(tmp_path, 2**20) as spool:
        killed = Receiver(spool, Budget(None), Coverage([], {}, 0), SourceState("x"), None)
        killed.note_activity()
        killed.budget.spend(30)
        killed.add_post(b"a made-up line", ("tea",))
        spool.oldest()
        spool.drop_oldest()
    with Spool(tmp_path, 2**20) as spool:
        restarted = Receiver(spool, Budget(None), Coverage([], {}, 0), SourceState("x"), None)
        assert (spool.is_empty, restarted.budget.spent, restarted.heard_at) == (True, 30, killed.heard_at)


@pytest.mark.slow
def test_the_last_save_outlasts_the_transaction_of_a_killed_run(harness, mongodb_location, monkeypatch):
    monkeypatch.setattr("credstream.store.backends.mongodb_connection.ABANDONED_AFTER", 2.5)
    harness.use(store=mongodb_location)
    harness.x.scripts.extend([[*x_lines(range(10)), CLOSE], Refusal(402)])
    with open_store(mongodb_location, create=True) as killed:
        session = killed._connection.client.start_session()
        session.start_transaction()
        killed._session = session
        killed.put(SOURCES, [SourceState("x")])
        with harness.follow_x() as run:
            assert "no credit left" in str(run.wait_for_end())
        assert harness.state("x").spent == 3 * 10
