"""What holds for both stores: throttling, outages, secrets, addresses and the record."""

import json
import time
from email.utils import formatdate
from urllib.parse import quote_plus

import pytest
from httpx2 import URL

from orchestrator.errors import Refusal
from orchestrator.publish.account import read_address
from orchestrator.publish.journal import open_journal
from orchestrator.publish.wire import next_hop
from tests.publish.author import Author
from tests.publish.fake_amo import KEY, SECRET
from tests.publish.fake_chrome import CLIENT
from tests.publish.loopback import Fault

SECRETS = [KEY, SECRET, *CLIENT.values(), quote_plus(CLIENT["refresh_token"])]


@pytest.fixture(params=["amo", "chrome"])
def author(request, tmp_path):
    return Author.of(tmp_path / "tally", request.getfixturevalue(request.param))


def first_read(server):
    return "addon" if "addon" in server.routes else "status"


@pytest.mark.parametrize(
    ("headers", "expected"),
    [({"Retry-After": 3412}, "Wait 3412 seconds."), ({"Retry-After": "soon"}, "wait a while"), ({}, "wait a while")],
)
def test_a_throttled_upload_reports_its_wait_and_is_not_repeated(author, headers, expected):
    author.server.faults["upload"] = Fault((429, {"detail": "Request was throttled."}, headers))
    sentence = author.refused("rate-limited")
    assert expected in sentence and "Request was throttled." in sentence
    assert len(author.server.seen("upload")) == 1
    assert author.publish().uploaded


def test_a_short_throttle_of_a_read_is_waited_out_and_a_long_one_reported(author):
    step = first_read(author.server)
    author.server.faults[step] = Fault((429, b"", {"Retry-After": formatdate(time.time() + 7200, usegmt=True)}))
    assert 3600 < int(author.refused("rate-limited").split("Wait ")[1].split()[0]) <= 7200
    author.server.faults[step] = Fault((429, b"", {"Retry-After": 0}), skip=1)
    assert author.publish().uploaded
    assert any("a wait of 0 seconds" in line for line in author.said)


def test_an_outage_ends_in_the_stores_words(author):
    author.server.faults[first_read(author.server)] = Fault((503, {"error": "Down for maintenance."}), times=99)
    assert "Down for maintenance.\nRun the same command again" in author.refused("store-unavailable")
    assert len(author.server.seen(first_read(author.server))) == 3


@pytest.mark.parametrize("body", [b"<html>Sign in to the Wi-Fi</html>", b"[]", b"{}", b"\xff\x00", b""])
def test_an_answer_that_is_not_the_apis(author, body):
    author.server.faults[first_read(author.server)] = Fault((200, body))
    assert "not what the store's API documents" in author.refused("store-unavailable")


@pytest.mark.parametrize("as_json", [True, False])
def test_what_a_store_echoes_is_neither_shown_nor_kept(author, as_json):
    own = [value for value in SECRETS if value in author.env.values()]

    def echo(request):
        words = " ".join([request.headers["Authorization"], *own, *map(quote_plus, own)])
        return 400, {"detail": words} if as_json else words.encode()

    step = "submit" if "submit" in author.server.routes else "publish"
    author.server.faults[step] = Fault(echo)
    sentence = author.refused("store-refused")
    kept = [path.read_text() for path in author.folder.rglob("*") if path.is_file()]
    token = author.server.seen(step)[0].headers["Authorization"].split()[1]
    assert sentence.count("[hidden]") == 1 + 2 * len(own)
    assert not [secret for secret in (token, *SECRETS) if secret in "".join([sentence, *author.said, *kept])]


def test_a_secret_in_a_warning_or_a_garbled_token_answer_is_hidden(tmp_path, chrome):
    author = Author.of(tmp_path / "tally", chrome)
    chrome.faults["token"] = Fault((200, {"access_token": "live-token", "expires_in": "never"}), times=3)
    assert "live-token" not in author.refused("store-unavailable")
    chrome.warnings = [{"reason": "ECHO", "description": CLIENT["client_secret"]}]
    assert author.publish().warnings == ("ECHO: [hidden]",)


@pytest.mark.parametrize(
    ("store", "step"), [("amo", "addon"), ("amo", "upload"), ("chrome", "token"), ("chrome", "upload")]
)
def test_no_redirect_of_the_api_is_followed(request, tmp_path, elsewhere, store, step):
    author = Author.of(tmp_path / "tally", request.getfixturevalue(store))
    author.server.faults[step] = Fault((307, b"", {"Location": elsewhere.url}))
    assert elsewhere.url in author.refused("store-redirect")
    assert not elsewhere.requests


def test_plain_http_never_goes_through_a_proxy(author, elsewhere, monkeypatch):
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, elsewhere.url)
    monkeypatch.setenv("no_proxy", "")
    assert author.publish().uploaded
    assert not elsewhere.requests


@pytest.mark.parametrize(
    "address", ["https://store.invalid/", "http://localhost:1", "http://127.0.0.2", "http://[::1]:1"]
)
def test_an_address_that_keeps_credentials_private(address):
    assert read_address({"URL": address}, "URL", "") == address.rstrip("/")


@pytest.mark.parametrize(
    "address",
    ["http://store.invalid", "http://localhost.invalid", "http://127.0.0.1@store.invalid", "https://me:hunter2@store.invalid",
     "store.invalid", "ftp://localhost", "https://", "https://store.invalid:x", "https://store.invalid:99999", "https://store.invalid/?a"],
)  # fmt: skip
def test_any_other_address_is_refused(address):
    with pytest.raises(Refusal, match="URL must be an https address") as caught:
        read_address({"URL": address}, "URL", "")
    assert "hunter2" not in caught.value.sentence


@pytest.mark.parametrize("link", ["http://files.invalid/a.xpi", "http://localhost/a.xpi", "file:///a.xpi"])
def test_a_store_cannot_name_a_file_that_is_not_https(link):
    store = URL("https://store.invalid")
    with pytest.raises(Refusal, match="not https"):
        next_hop(store, store, link)


@pytest.mark.parametrize(
    ("record", "code"),
    [
        (json.dumps({"format": 2}), "newer-format"),
        ("{", "bad-record"),
        ('{"format": 1, "attempts": {"a": 1}}', "bad-record"),
    ],
)
def test_a_record_that_cannot_be_read_is_kept_and_nothing_is_uploaded(author, record, code):
    path = author.folder / ".orchestrator" / "publish.json"
    path.parent.mkdir()
    path.write_text(record)
    author.refused(code)
    assert (path.read_text(), author.server.seen("upload")) == (record, [])


def test_two_runs_do_not_send_at_once(author):
    with open_journal(author.folder, "another"):
        author.refused("publish-running")
    assert not author.server.requests
