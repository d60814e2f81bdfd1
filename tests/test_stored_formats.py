"""Records as format 1 wrote them, which every later release must read whole. Never edit the records."""

from datetime import UTC, datetime

from orchestrator.frontends.terminal.recall import Recall
from orchestrator.harness.network.recordings.recording import load_recording
from orchestrator.publish.journal import Attempt, Journal
from orchestrator.share.store import share_folders
from orchestrator.verify.changes.accepted import Accepted
from orchestrator.verify.changes.change import Change
from orchestrator.workspace.given_files import given_files

SHARE_ID = "5c0e1f6b9d2a47c8b3e07a91d4f6c258"


def test_a_share(tmp_path):
    shares = tmp_path / ".orchestrator" / "shares" / "127.0.0.1"
    (shares / SHARE_ID).mkdir(parents=True)
    (shares / "server.json").write_text('{"format": 1, "port": 41873, "pid": 1}')
    (shares / SHARE_ID / "index.html").write_text("report")
    (shares / SHARE_ID / "share.json").write_text(
        '{"format": 1, "expires": "2999-01-24T10:00:00+00:00", "build": "6d06b6086e08", "verdict": "PASS",'
        ' "files": ["index.html"]}'
    )
    (found,) = share_folders(tmp_path)
    (share,) = found.shares()
    assert found.url(share) == f"http://127.0.0.1:41873/{SHARE_ID}/"
    assert (share.expires, share.build, share.verdict) == (
        datetime(2999, 1, 24, 10, tzinfo=UTC),
        "6d06b6086e08",
        "PASS",
    )
    assert found.file(share, "index.html").read_text() == "report"


def test_an_upload_that_was_begun(tmp_path):
    (tmp_path / ".orchestrator").mkdir()
    (tmp_path / ".orchestrator" / "publish.json").write_text(
        '{"format": 1, "attempts": {"store": {"package": "abc", "stage": "received", "before": ["u1"],'
        ' "upload": "u2", "inferred": false}}}'
    )
    assert Journal(tmp_path, "store").last("abc") == Attempt("abc", "received", "u2", False)


def test_the_terminals_lines(tmp_path):
    (tmp_path / ".orchestrator").mkdir()
    (tmp_path / ".orchestrator" / "terminal-history.json").write_text('{"format": 1, "lines": ["build", "verify"]}')
    assert list(Recall(tmp_path, {}).load_history_strings()) == ["verify", "build"]


def test_the_files_that_commands_were_given(tmp_path):
    (tmp_path / ".orchestrator").mkdir()
    (tmp_path / ".orchestrator" / "given-files.json").write_text('{"format": 1, "files": ["pages/site.html"]}')
    # The records of the folders above count too, and other tests write those.
    assert {name for name in given_files(tmp_path) if not name.startswith("../")} == {"pages/site.html"}


def test_accepted_changes(tmp_path):
    (tmp_path / "accepted.json").write_text(
        '{"accepted_format": 1, "since": "1.4.0", "changes": [{"kind": "text", "where": "popup", "old": "Saved",'
        ' "new": "Saved at …", "engines": ["chromium"], "steps": ["preview-open popup"]},'
        ' {"kind": "permission", "where": "required", "new": "tabs", "engines": ["chromium", "firefox"]}]}',
        "utf-8",
    )
    accepted, reworded = Accepted.read(tmp_path / "accepted.json", "", updating=False), ("text", "popup", "Saved")
    assert accepted.since == "1.4.0" and accepted.has(Change("permission", "required", "", "tabs"))
    assert accepted.has(Change(*reworded, "Saved at 12:30")) and not accepted.has(Change(*reworded, "Stored"))
    assert list(accepted.steps_for(Change(*reworded, "Saved at …"))) == [("preview-open popup",)]


def test_a_recording(tmp_path):
    (tmp_path / "shop.har").write_text(
        '{"log": {"entries": [{"startedDateTime": "2026-01-05T10:00:00+00:00", "request": {"method": "GET",'
        ' "url": "https://shop.test/", "headers": [{"name": "sec-fetch-dest", "value": "document"}]},'
        ' "response": {"status": 200, "headers": [], "content": {"size": 3, "mimeType": "text/html", "text": "<p>"}}}],'
        ' "version": "1.2", "pages": [{"id": "page_1", "title": "https://shop.test/#cart"}],'
        ' "_orchestrator": {"format": 1, "localStorage": {"https://shop.test": {"theme": "dark"}}}}}'
    )
    recording = load_recording(tmp_path / "shop.har")
    assert recording.pages == ("https://shop.test/#cart",) and recording.har[0].read_body() == b"<p>"
    assert recording.har.local_storage == {"https://shop.test": {"theme": "dark"}}
