"""--notify and --watch, against a loopback webhook."""

import io
import json
import logging
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
import requests

from credstream.consumers.analyses.factchecks import FactCheckMatcher
from credstream.consumers.purging import purge
from credstream.core.events import Deletion
from credstream.core.fields import DAY, HOUR, now
from credstream.core.items import ParsedPost
from credstream.core.post import Post
from credstream.daemon.jobs.copying import copy_store
from credstream.daemon.jobs.factchecking import import_factchecks
from credstream.daemon.notices import sending
from credstream.daemon.notices.messages import as_markdown, plain, quoted
from credstream.queries.annotations import Change, annotate
from credstream.runtime.retry import Schedule
from credstream.store import notices as outbox
from credstream.store.opening import open_store
from deploy.services.service import free_port
from tests.made_up.campaigns import CREW, post, sentence
from tests.made_up.factchecks import BRIDGE_CHECK, write_table
from tests.made_up.stories import BRIDGE
from tests.made_up.streams import iso, sky_post
from tests.support import commands
from tests.support.fake_servers import FakeAppView, FakeJetstream
from tests.support.notices import PAGE, SECRET, Notifier, Webhook
from tests.support.pipeline import Pipeline, export_rows
from tests.support.raw_store import everything_at
from tests.support.waiting import eventually

MINUTE = 60_000
HOSTILE = (
    "tea @everyone <!channel> <@123> @**all** #general ~town *bold* _it_ __under__ `code` ||spoiler|| $$x$$ "
    "[click](http://evil.example/x) <b>&lt;</b> www.evil.example :smile: /kick {{DATE(1)}} \\ \n# head\u202e"
)


@pytest.fixture
def webhook(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(sending, "RETRY", Schedule(0, 0))
    with Webhook() as server:
        yield server


def first_story_id(store):
    return export_rows(store, "stories")[0].story_id


def burst(name, text, numbers=range(30), ago=20 * MINUTE, every=10_000):
    start = now() - ago
    return [post(f"{name}{n}", f"{name}{n}", start + n * every, f"tea {text}") for n in numbers]


def rounds(members, turns=range(6)):
    start = now() - 5 * HOUR
    return [
        post(f"{turn}-{member}", member, start + turn * 40 * MINUTE + 1000 * place, f"tea {sentence(turn)}")
        for turn in turns
        for place, member in enumerate(members)
    ]


def test_a_surge_is_told_once_although_its_id_changes_and_the_store_moves(
    store, store_location, webhook, tmp_path
):
    pipeline = Pipeline(store, ["tea=tea"]).feed(post("idle", "idle", now() - 90 * MINUTE))
    pipeline.feed(*burst("a", BRIDGE)).analyse()
    Notifier(store, webhook.address).notify()
    [told], first_id = webhook.texts(), first_story_id(store)
    assert told.startswith(f"A story surges on tea\n“tea {BRIDGE}”\n30 posts by 30 accounts in the hour to ")
    assert "The hour before had none." in told and "made_up_a0" in told
    assert told.endswith(f"\n{PAGE}/#/story/{first_id}")

    pipeline.feed(*burst("b", BRIDGE, range(60), ago=25 * MINUTE)).analyse()
    assert first_story_id(store) != first_id
    Notifier(store, webhook.address).notify()
    copy_store(store_location, str(tmp_path / "copy.db"), print)
    with open_store(str(tmp_path / "copy.db")) as copy:
        Notifier(copy, webhook.address).notify()
    assert webhook.texts() == [told]


def test_a_notice_has_the_users_title_and_leaves_out_what_is_hidden(tmp_store, webhook):
    Pipeline(tmp_store).feed(
        *burst("a", BRIDGE), *burst("b", sentence("b"), range(25)), *rounds(CREW)
    ).analyse()
    bridge, other, *_ = export_rows(tmp_store, "stories")
    annotate(tmp_store, bridge.story_id, Change(title="@all Bridge", note="Private"))
    for hidden in other.story_id, *(row.group_id for row in export_rows(tmp_store, "groups")):
        annotate(tmp_store, hidden, Change(hidden=True))
    Notifier(tmp_store, webhook.address).notify()
    [told] = webhook.texts()
    assert (
        told.startswith(f"A story surges\nYour title: ﹫all Bridge\n“tea {BRIDGE}”") and "Private" not in told
    )


QUIET = {
    "an old archive": lambda: [*burst("a", BRIDGE, ago=DAY)],
    "too few accounts": lambda: [
        post(f"a{n}", f"a{n % 5}", now() - n * 9000, f"tea {BRIDGE}") for n in range(40)
    ],
    "a few replies": lambda: [
        post("p", "ann", now() - HOUR),
        *(post(f"a{n}", f"a{n}", now() - n * 9000, reply_to_post="p") for n in range(30)),
    ],
    "a steady story": lambda: burst("a", BRIDGE, range(255), ago=17 * HOUR // 2, every=2 * MINUTE),
}


@pytest.mark.parametrize("case", QUIET)
def test_what_is_no_surge(tmp_store, webhook, case):
    Pipeline(tmp_store).feed(*QUIET[case]()).analyse()
    Notifier(tmp_store, webhook.address, *(["tea"] if "old" in case else [])).notify()
    assert [told for told in webhook.texts() if "group" not in told] == []


def test_a_group_is_told_once_as_it_grows(tmp_store, webhook):
    pipeline = Pipeline(tmp_store).feed(*rounds(CREW)).analyse()
    Notifier(tmp_store, webhook.address).notify()
    pipeline.feed(*rounds(["abe", "ada", "al", "amy", "eve"])).analyse()
    Notifier(tmp_store, webhook.address).notify()
    [told] = webhook.texts()
    assert told.startswith(
        "A new group of 4 accounts\nmade_up_ann, made_up_bob, made_up_cat and made_up_dan "
    )
    assert "no offence" in told and f"{PAGE}/#/group/" in told


def test_a_fact_check_is_told_once_as_one_to_confirm(tmp_store, webhook, encoder, tmp_path):
    pipeline = (
        Pipeline(tmp_store).feed(*burst("a", BRIDGE, range(5)), *burst("z", sentence(1), range(5))).analyse()
    )
    import_factchecks(tmp_store.name, write_table(tmp_path / "checks.csv", BRIDGE_CHECK), encoder=encoder)
    for more in burst("b", BRIDGE, range(5), ago=HOUR), []:
        Notifier(tmp_store, webhook.address).notify()
        pipeline.feed(*more).analyse()
        FactCheckMatcher(tmp_store).catch_up()
    [told] = webhook.texts()
    assert told.startswith("A story resembles a fact check") and "5 posts by 5 accounts" in told
    assert "Its verdict: “False”" in told and "the story may repeat that claim, deny it" in told


def test_a_watch_tells_each_post_once_and_an_old_one_when_it_is_retweeted(tmp_store, webhook):
    def retweet(number, original):
        return ParsedPost(Post(f"r{number}", f"fan{number}", now(), "", retweet_of=original))

    pipeline = Pipeline(tmp_store).feed(
        post("old", "ann", now() - 9 * DAY, "The dam is cracked"),
        post("new", "bob", now() - HOUR, "A cracked dam?"),
        post("other", "cat", now(), "The damned cup is cracked"),
        post("private", "dan", now(), "cracked dam", signed_in_only=True),
    )
    for more in [retweet(1, "new"), retweet(2, "old")], [retweet(3, "old")], []:
        Notifier(tmp_store, webhook.address, "dam cracked").notify()
        pipeline.feed(*more)
    first, second = webhook.texts()
    assert first.startswith("1 post matches the watch “dam cracked”\nmade_up_bob, ")
    assert first.endswith(f"“A cracked dam?”\n{PAGE}/#/post/new")
    assert "The dam is cracked" in second and "bob" not in second


def test_a_busy_hour_gives_a_digest_that_leaves_nothing_out(tmp_store, webhook, monkeypatch):
    pipeline, notifier = Pipeline(tmp_store), Notifier(tmp_store, webhook.address, "dam", "weir")
    for numbers in [0], [1], [2], range(3, 8), range(8, 10):
        pipeline.feed(*(post(f"p{n}", f"a{n}", now(), "weir" if n == 9 else "dam") for n in numbers))
        notifier.notify()
    assert len(webhook.taken) == 3
    monkeypatch.setattr(sending, "now", lambda: now() + 16_000)
    notifier.notify()
    [digest] = webhook.texts()[3:]
    assert digest.startswith("Digest of 2 notices\n6 posts match the watch “dam”\nThey are by 6 accounts.")
    assert f"{PAGE}/#/search?q=dam\n\n1 post matches the watch “weir”" in digest


def test_a_receiver_that_is_down_loses_nothing_and_its_address_is_in_no_log(
    store, store_location, webhook, caplog, monkeypatch
):
    caplog.set_level(logging.DEBUG)
    logged = io.StringIO()  # caplog also taps the loggers that pass nothing on
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(logged)])
    pipeline, webhook.status = Pipeline(store), 503
    for number in range(2):
        pipeline.feed(post(f"p{number}", "ann", now(), f"dam {number}"))
        Notifier(store, webhook.address + "-mistyped", "dam").notify()
    webhook.status = 200
    Notifier(store, webhook.address, "dam").notify()
    [told] = webhook.texts()
    assert "dam 0" in told and "dam 1" in told
    assert "Cannot send to receiver 1 (JSON): it answered with HTTP 503" in logged.getvalue()
    assert SECRET not in logged.getvalue() and SECRET.encode() not in everything_at(store_location)


def test_two_analysts_raise_and_send_a_notice_once(store, store_location, webhook, monkeypatch):
    """The second does all of its work at the worst moments of the first's."""
    Pipeline(store).feed(post("p", "ann", now(), "dam"))
    with open_store(store_location) as other:
        first, second = (Notifier(each, webhook.address, "dam") for each in (store, other))
        find, deliver = first.finder._find, first.sender._deliver
        monkeypatch.setattr(
            first.finder, "_find", lambda *given: (find(*given), second.finder.queue_notices())[0]
        )
        monkeypatch.setattr(first.sender, "_deliver", lambda message: second.notify() or deliver(message))
        first.notify()
        second.notify()
    assert (len(webhook.taken), outbox.last_number(store)) == (1, 1)


def test_old_notices_expire_only_once_they_are_taken(tmp_store, webhook, monkeypatch):
    pipeline, notifier = Pipeline(tmp_store), Notifier(tmp_store, webhook.address, "dam")
    for number in range(4):
        pipeline.feed(post(f"p{number}", "ann", now(), "dam"))
        webhook.status = 200 if number < 2 else 500
        notifier.notify()
    monkeypatch.setattr(outbox, "now", lambda: now() + 8 * DAY)
    outbox.expire_notices(tmp_store, outbox.notices_after(tmp_store, 0))
    assert [each.number for each in outbox.notices_after(tmp_store, 0)] == [3, 4]


def test_a_notice_of_posts_that_were_all_deleted_is_dropped(tmp_store, webhook):
    pipeline = Pipeline(tmp_store).feed(*burst("a", BRIDGE)).analyse()
    notifier = Notifier(tmp_store, webhook.address, "tea")
    notifier.finder.queue_notices()
    assert notifier.sender.waiting() == 2
    purge(tmp_store, [Deletion(f"a{number}") for number in range(30)])
    notifier.notify()
    assert (webhook.taken, notifier.sender.waiting(), pipeline.posts()) == ([], 0, {})


def test_a_strangers_words_stay_words():
    safe = quoted(HOSTILE)
    assert not re.search(r"[@#$*~`|\\<>\[\]{}_\n\u202e]|&lt;|:smile:| /kick|evil\.example|http", safe)
    assert all(word in safe for word in ("everyone", "channel", "bold", "spoiler", "click"))
    assert plain("made_up_1 said: 3.5 % & more") == "made_up_1 said: 3.5 % & more"
    assert as_markdown(f"{safe}\n{PAGE}/#/post/1") == f"{safe}\n\n[Open the page]({PAGE}/#/post/1)"
    assert len(quoted("long " * 1000)) == 282


@pytest.mark.parametrize(
    ("address", "url_field"),
    [
        ("slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ", "webhook_url"),
        (f"discord://{'1' * 18}/{'t' * 64}", "notify_url"),
    ],
    ids=["Slack", "Discord"],
)
def test_a_chat_gets_no_mention_a_whole_link_and_no_overlong_message(tmp_store, webhook, address, url_field):
    Pipeline(tmp_store).feed(
        *(post(f"p{n}", "ann", now(), f"{HOSTILE} word{n} {'and ' * 99}") for n in range(5))
    )
    notifier = Notifier(tmp_store, address, *(f"word{n}" for n in range(5)))
    assert getattr(notifier.service.plugin, url_field).startswith("https://")
    setattr(notifier.service.plugin, url_field, webhook.url)
    notifier.notify()
    sent = json.dumps(webhook.taken, ensure_ascii=False)
    assert not re.search(r"@|<!|evil\.example", sent)
    assert all(f"{PAGE}/#/post/p{n}" in sent for n in range(5))
    assert all(len(each.get("content", "")) <= 2000 for each in webhook.taken)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"replay - --notify nothing://{SECRET}", "cannot use --notify address 1"),
        (f"replay - --notify json://127.0.0.1:9 --notify json://[{SECRET}", "cannot use --notify address 2"),
        ("replay - --notify json://127.0.0.1:9 --page-url desk.example", "--page-url must be https://"),
        ("replay - --notify json://127.0.0.1:9 --watch ,", "no word to search for"),
        ("consume score --notify json://127.0.0.1:9", "Only `consume analyse`"),
    ],
)
def test_a_mistake_is_named_without_the_address(command, arguments, message):
    said = command(*arguments.split(), status=1).stderr
    assert message in said and SECRET not in said


def test_apprise_is_imported_only_for_an_address():
    program = "import sys, credstream.daemon.cli, credstream.daemon.live; print('apprise' in sys.modules)"
    assert commands.check(sys.executable, "-P", "-c", program).strip() == "False"


@pytest.mark.slow
def test_a_replay_sends_its_notices_before_it_ends(tmp_path, webhook):
    rows = [f"{100 + n},{iso(now() - n * 9000)},made_up_{n},{BRIDGE.replace(',', '')}" for n in range(30)]
    (tmp_path / "posts.csv").write_text("\n".join(["id,created_at,username,text", *rows]))
    commands.run("replay", "posts.csv", "--notify", webhook.address)
    [told] = webhook.texts()
    assert told.startswith("A story surges") and "\nhttp://127.0.0.1:8300/#/story/" in told


@pytest.mark.slow
def test_each_notice_arrives_although_the_daemon_and_the_receiver_are_killed(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    port, taken, store = free_port(), tmp_path / "taken", str(tmp_path / "credstream.db")
    taken.touch()

    @contextmanager
    def receiver():
        with subprocess.Popen([sys.executable, "-c", RECEIVER, str(port), taken]) as process:
            try:
                yield
            finally:
                process.kill()

    def daemon():
        return commands.running(
            *(commands.CREDSTREAM, "run", "--source", "bluesky", "--log-level", "debug"),
            *("--bluesky-jetstream-url", jetstream.url, "--bluesky-api-url", appview.url),
            variables={"CREDSTREAM_NOTIFY": f"json://127.0.0.1:{port}/{SECRET}"},
        )

    def surge(story, numbers):
        jetstream.add(*(sky_post(100 * story + n, sentence(story), at=now() - MINUTE) for n in numbers))

    def read(query):
        with open_store(store) as opened:
            return query(opened)

    def is_between_attempts():
        return not read(lambda opened: opened.all(outbox.RECEIVERS))[0].claimed_at

    with FakeJetstream() as jetstream, FakeAppView() as appview:
        with daemon() as first:
            with receiver():
                surge(1, range(30))
                eventually(lambda: taken.read_text() and is_between_attempts())
            surge(1, range(30, 60))
            surge(2, range(30))
            eventually(lambda: read(outbox.last_number) == 2 and "Cannot send" in first.log.read_text())
            metrics = requests.get(f"http://{first.address}/metrics", timeout=30).text
            surge(3, range(15))
            eventually(is_between_attempts)  # or the next daemon would wait 30 s for that attempt
            first.process.send_signal(signal.SIGKILL)
            output, first_page = first.log.read_text(), first.address
        surge(3, range(15, 30))
        with daemon(), receiver():
            eventually(lambda: all(each in taken.read_text() for each in (sentence(2), sentence(3))))
    told = taken.read_text()
    assert [told.count(each) for each in map(sentence, (1, 2, 3))] == [1, 1, 1]
    assert f"http://{first_page}/#/story/" in told
    assert SECRET not in output + metrics and SECRET.encode() not in everything_at(store)


RECEIVER = """
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        with open(sys.argv[2], "ab") as taken:
            taken.write(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.end_headers()

HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""
