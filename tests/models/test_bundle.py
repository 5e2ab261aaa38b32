import json
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import msgspec
import pytest
from msgspec import structs

from credstream.core.errors import CredstreamError
from credstream.core.model_inputs import AccountInputs, PostInputs
from credstream.core.post import Content, Profile
from credstream.core.records import Account, StoredPost, Totals
from credstream.core.scores import AccountScores, AccountView, PostScores, Timeline
from credstream.models.bundle import files_of, read_parts, version_of, write_bundle
from credstream.models.part import SHIPPED
from credstream.models.serving import BundleWatcher, bundle_from_files, load_bundle

TEXT = "Police say that the road is closed, and we don't know why."


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SHIPPED, tmp_path / "models")


def with_account_file(name, change):
    parts = read_parts(SHIPPED)
    files = parts["account"].files
    return parts | {"account": replace(parts["account"], files={**files, name: change(files[name])})}


def another_bundle():
    return with_account_file("settings.json", lambda content: content + b" ")


def edit_manifest(folder, **changes):
    manifest = folder / "account" / "part.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | changes))


def test_posts_get_both_scores_and_a_retweet_no_trust_of_its_own():
    bundle = load_bundle(None)
    posts = [
        StoredPost("1", "a", 1, Content(TEXT), lang="en"),
        StoredPost("2", "a", 2, retweet_of="9"),
        StoredPost("3", "a", 3, Content("これは作り話です"), lang="ja"),
        StoredPost("4", "a", 4, Content(TEXT), lang="en", retweet_of="8"),
    ]
    found = bundle.score_posts(PostInputs.of([Timeline(posts, [1, 2, 3])]))
    scores = msgspec.convert(found.to_pylist(), list[PostScores])
    assert [score.model for score in scores] == [bundle.version] * 3
    assert all(0 < score.next_mention_verified < 1 for score in scores)
    retweet, foreign, with_text = scores
    assert (retweet.text_trust, retweet.text_trust_reason, foreign.text_trust) == (None, None, None)
    assert "language" in foreign.text_trust_reason
    assert 0 < with_text.text_trust < 1


def test_accounts_get_both_scores_or_a_reason():
    profile = Profile(0, followers=300, friends=200, statuses=5000)
    accounts = [Account("a", 7, profile, totals=Totals(1, 1)), Account("b", 2)]
    found = load_bundle(None).score_accounts(AccountInputs.of([AccountView(each, []) for each in accounts]))
    known, bare = msgspec.convert(found.to_pylist(), list[AccountScores])
    assert {known.predicted_class, bare.predicted_class} <= {1, 2, 3, 4, 5}
    assert 0 < known.authenticity < 1
    assert bare.authenticity is None
    assert bare.authenticity_reason


def test_empty_batches_get_no_scores():
    bundle = load_bundle(None)
    assert len(bundle.score_posts(PostInputs.of([]))) == len(bundle.score_accounts(AccountInputs.of([]))) == 0


@pytest.mark.slow
def test_serving_imports_nothing_of_training_and_opens_no_connection():
    assert find_spec("tensorflow")
    script = f"""
import sys
sys.addaudithook(lambda event, _: event == "socket.connect" and sys.exit("connected"))
from credstream.core.model_inputs import AccountInputs, PostInputs
from credstream.core.post import Content
from credstream.core.records import Account, StoredPost
from credstream.core.scores import AccountView, Timeline
from credstream.models.serving import load_bundle
bundle, posts = load_bundle(None), [StoredPost("1", "a", content=Content({TEXT!r}))]
bundle.score_posts(PostInputs.of([Timeline(posts, [0])]))
bundle.score_accounts(AccountInputs.of([AccountView(Account("a"), posts)]))
print(*sys.modules)
"""
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "onnxruntime" in modules
    assert not {"tensorflow", "keras", "sklearn", "matplotlib", "onnx", "spacy"}.intersection(modules)
    assert "credstream.training" not in modules


def test_the_shipped_bundle_is_small_and_says_what_it_is_worth():
    assert sum(file.stat().st_size for file in SHIPPED.glob("*/*")) < 10_000_000
    for name, part in read_parts(SHIPPED).items():
        assert {file.name for file in (SHIPPED / name).iterdir()} == {*part.files, "part.json"}
        assert part.card.limits and part.card.credits
        assert any(figure.baselines for figure in part.card.figures)


def test_the_version_follows_the_files_and_not_the_cards():
    parts = read_parts(SHIPPED)
    reworded = replace(parts["trust"], card=structs.replace(parts["trust"].card, summary="Other words."))
    assert version_of(parts | {"trust": reworded}) == version_of(parts) != version_of(another_bundle())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda at: (at / "account" / "network.onnx").write_bytes(b""), "network.onnx is damaged"),
        (lambda at: (at / "account" / "network.onnx").unlink(), "Cannot read .*network.onnx"),
        (lambda at: (at / "trust" / "part.json").write_bytes(b'{"form\xff'), "part.json is damaged"),
        (lambda at: (at / "mention" / "part.json").unlink(), "Cannot read .*mention"),
        (lambda at: edit_manifest(at, format=2, card="of another shape"), "format 2.*Upgrade"),
        (lambda at: edit_manifest(at, sha256={"../trust/part.json": ""}), "part.json is damaged"),
        (lambda at: write_bundle(with_account_file("network.onnx", lambda _: b"no"), at), "do not load"),
        (shutil.rmtree, "no model bundle"),
    ],
)
def test_a_damaged_bundle_is_refused_and_the_old_one_kept(folder, caplog, damage, message):
    watcher = BundleWatcher(folder, interval=0)
    old = watcher.current()
    damage(folder)
    with pytest.raises(CredstreamError, match=message):
        load_bundle(folder)
    assert watcher.current() is watcher.current() is old
    assert len(caplog.messages) == 1
    assert f"Keeping models {old.version}" in caplog.text


def test_a_part_that_a_bundle_lacks_comes_from_the_shipped_one(tmp_path):
    parts = another_bundle()
    write_bundle({"account": parts["account"]}, tmp_path / "mine")
    assert read_parts(tmp_path / "mine") == parts
    files = {path: content for path, content in files_of(parts).items() if path.startswith("account/")}
    assert bundle_from_files(files).version == version_of(parts)


def test_a_dangling_link_is_not_taken_for_a_part_left_out(folder):
    shutil.rmtree(folder / "trust")
    (folder / "trust").symlink_to(folder / "moved")
    with pytest.raises(CredstreamError, match=r"Cannot read .*trust"):
        load_bundle(folder)


def test_a_bundle_can_be_rebuilt_from_its_files(folder):
    assert load_bundle(folder).is_shipped
    write_bundle(another_bundle(), folder)
    bundle = load_bundle(folder)
    on_disk = {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.glob("*/*")}
    assert bundle.files == on_disk
    again = bundle_from_files(bundle.files)
    assert (again.version, again.files, again.is_shipped) == (bundle.version, on_disk, False)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda files: files.update({"account/network.onnx": b""}), "network.onnx is damaged"),
        (lambda files: files.pop("account/network.onnx"), "lacks account/network.onnx"),
        (lambda files: files.pop("trust/part.json"), "lacks trust/part.json"),
        (lambda files: files.update({"trust/part.json": b'{"format": 2}'}), "format 2.*Upgrade"),
        (dict.clear, "no part"),
    ],
)
def test_damaged_files_are_refused(damage, message):
    files = files_of(read_parts(SHIPPED))
    damage(files)
    with pytest.raises(CredstreamError, match=message):
        bundle_from_files(files)


def test_a_new_bundle_is_taken_up_also_after_a_damaged_one(folder):
    watcher, parts = BundleWatcher(folder, interval=0), another_bundle()
    (folder / "account" / "network.onnx").write_bytes(b"")
    assert watcher.current().version == version_of(read_parts(SHIPPED))
    write_bundle(parts, folder)
    assert watcher.current().version == version_of(parts)
    assert list(folder.parent.iterdir()) == [folder]


def test_the_watcher_leaves_the_files_alone_between_looks(folder):
    watcher = BundleWatcher(folder, interval=3600)
    old = watcher.current()
    write_bundle(another_bundle(), folder)
    assert watcher.current() is old


@pytest.mark.parametrize("name", ["notes.txt", "account/notes.txt"])
def test_a_folder_with_other_files_is_never_replaced(folder, name):
    (folder / name).write_text("mine")
    with pytest.raises(CredstreamError, match=r"holds .*notes\.txt"):
        write_bundle(another_bundle(), folder)
    assert (folder / name).read_text() == "mine"


def test_a_failed_write_leaves_the_old_bundle(folder):
    parts = another_bundle()
    parts["trust"] = replace(parts["trust"], files={"x" * 300: b""})
    with pytest.raises(CredstreamError, match="Cannot write"):
        write_bundle(parts, folder)
    assert version_of(read_parts(folder)) == version_of(read_parts(SHIPPED))
