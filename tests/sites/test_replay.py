"""Reading recordings, and what the proxy answers from them. No browser is needed for that."""

import asyncio
import base64
import hashlib
import json
import re
import zipfile

import httpx2
import pytest

from orchestrator.errors import UsageError
from orchestrator.harness.network.proxy import Proxy
from orchestrator.harness.network.recordings.har import SIZE_LIMIT
from orchestrator.harness.network.recordings.recording import load_recording
from orchestrator.harness.network.rules import Network
from orchestrator.harness.network.site import HOME, Site
from orchestrator.harness.unrecorded import lacked_by, unrecorded_notes
from orchestrator.harness.visits import plan_visits
from tests.in_process import run_in_process
from tests.sites.hars import SITE, api, entry, write

AS_A_TAB = {"Sec-Fetch-Dest": "document"}
AS_A_SCRIPT = {"Sec-Fetch-Dest": "empty", "Sec-Fetch-Mode": "cors"}


def ask(recordings, *requests):
    """The proxy, and its answer to each: a path, with any of a method, headers and a body. None is no answer."""

    async def exchange(client, path, method="GET", headers=AS_A_SCRIPT, body=None):
        try:
            return await client.request(method, path if "://" in path else SITE + path, headers=headers, content=body)
        except httpx2.TransportError:
            return None

    async def run():
        proxy = Proxy()
        proxy.site = Site(Network(har=tuple(recordings)))
        try:
            async with httpx2.AsyncClient(proxy=f"http://127.0.0.1:{await proxy.start()}", verify=False) as client:
                return proxy, [await exchange(client, *([one] if isinstance(one, str) else one)) for one in requests]
        finally:
            await proxy.close()

    return asyncio.run(run())


def texts(recordings, *requests):
    return [answer and answer.text for answer in ask(recordings, *requests)[1]]


def page(path):
    return path, "GET", AS_A_TAB


def test_bodies_and_headers_as_browsers_export_them(tmp_path):
    packed = {"Content-Encoding": "br", "Content-Length": "3", ":status": "200", "Alt-Svc": "h3", "X-Note": "€"}
    cookies = "a=1; Expires=Tue, 06 Jan 2026 10:00:00 GMT\nb=; expires=Thu, 01 Jan 1970 00:00:00 GMT"
    file = write(
        tmp_path / "a.har",
        entry("/", "café \ud83d", kind="text/html; charset=ISO-8859-1", headers=packed),
        entry("/logo.png", b"\x89PNG\xff", kind="image/png", headers={"Set-Cookie": cookies}),
        entry("/cached.css", "p {}", status=304),
        entry("/old", None, status=301, headers={"Location": "/"}),
        entry("/gone", None, status=404),
        entry("data:text/plain,a"),
    )
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes())
    home, logo, cached, moved, gone = ask([file], "/", "/logo.png", "/cached.css", "/old", "/gone")[1]
    assert (home.text, home.headers["x-note"], home.headers.get("alt-svc")) == ("café \ufffd", "€", None)
    assert logo.content == b"\x89PNG\xff"
    assert logo.headers.get_list("set-cookie") == ["a=1", "b=; expires=Thu, 01 Jan 1970 00:00:00 GMT"]
    assert (cached.status_code, cached.text) == (200, "p {}")
    assert (moved.status_code, moved.headers["location"], gone.status_code) == (301, "/", 404)


def test_playwright_keeps_bodies_beside_the_file_or_in_a_zip(tmp_path):
    name = f"{'0a' * 20}.html"
    attached, other = entry("/", None), entry("/env", None)
    attached["response"]["content"]["_file"], other["response"]["content"]["_file"] = name, ".env"
    file = write(tmp_path / "har.har", attached, other)
    (tmp_path / name).write_text("attached")
    (tmp_path / ".env").write_text("private")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for one in (file, tmp_path / name):
            archive.write(one, one.name)
    assert texts([file], "/", "/env") == texts([tmp_path / "a.zip"], "/", "/env") == ["attached", None]


def test_the_request_with_most_in_common_answers(tmp_path):
    def question(name, number):
        return json.dumps({"operationName": name, "variables": {"id": number}})

    file = write(
        tmp_path / "a.har",
        *(api(f"/item?id={number}&_=17{number}", f"item {number}") for number in (7, 8)),
        *(api("/gql", f"{name} {id}", method="POST", sent=question(name, id)) for name in "AB" for id in (1, 2)),
    )
    posts = (("/gql", "POST", AS_A_SCRIPT, question(*one)) for one in (("B", 1), ("A", 2), ("C", 1)))
    assert texts([file], "/item?_=99&id=7", "/item?id=8", "/other?id=7", ("/item?id=7", "DELETE"), *posts) == [
        *("item 7", "item 8", None, None),
        *("B 1", "A 2", None),
    ]


def test_answers_follow_the_login_and_each_change_and_start_again_with_the_page(tmp_path):
    file = write(
        tmp_path / "a.har",
        entry("/", status=302, headers={"Location": "/login"}),
        api("/me", "nobody", status=401),
        api("/todos", "before the login"),
        entry("/", "home"),
        api("/me", "ann"),
        api("/todos", "none"),
        api("/job", "running"),
        api("/job", "done"),
        api("/todos", "added", method="POST"),
        api("/todos", "one"),
    )
    visit = page("/"), "/me", "/job", "/job", "/job", "/todos", "/todos", ("/todos", "POST"), "/todos"
    assert (
        texts([file], *visit, *visit) == ["home", "ann", "running", "done", "done", "none", "none", "added", "one"] * 2
    )


def test_a_page_gets_the_answers_of_its_own_recording(tmp_path):
    files = [write(tmp_path / f"{name}.har", entry(f"/{name}", name), api("/data", f"for {name}")) for name in "ab"]
    assert texts(files, page("/b"), "/data", page("/a"), "/data") == ["b", "for b", "a", "for a"]


def test_other_origins_are_allowed_only_as_recorded(tmp_path):
    allowed = {"Access-Control-Allow-Origin": "chrome-extension://abc"}
    file = write(tmp_path / "a.har", api("/open", 1, method="PUT", headers=allowed), api("/closed", 2, method="PUT"))
    firefox = {"Origin": "moz-extension://123"}
    preflight = {**firefox, "Access-Control-Request-Method": "PUT"}
    requests = [(path, *how) for path in ("/open", "/closed") for how in (("OPTIONS", preflight), ("PUT", firefox))]
    answers = ask([file], *requests, ("/open", "PUT", {"Origin": "https://else.test"}))[1]
    assert [one.headers.get("access-control-allow-origin") for one in answers] == [
        *("moz-extension://123", "moz-extension://123", None, None, "chrome-extension://abc")
    ]


def test_a_page_finds_its_cookies_and_storage_whatever_its_policy(tmp_path):
    policy = {"Content-Security-Policy": "script-src 'self'; img-src 'none'"}
    home = entry("/", "<!doctype html><head lang=a><title>", asked={"Cookie": "in=yes"}, headers=policy)
    file = write(tmp_path / "a.har", home, _orchestrator={"format": 1, "localStorage": {SITE: {"a": "</script>"}}})
    (answer,) = ask([file], page("/"))[1]
    script = re.fullmatch(r"<!doctype html><head lang=a><script>([^<]*)</script><title>", answer.text)[1]
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    assert answer.headers["content-security-policy"] == f"script-src 'self' 'sha256-{digest}'; img-src 'none'"
    assert answer.headers["set-cookie"] == "in=yes; Path=/; Secure"


def test_what_the_recording_lacks_is_listed_once(tmp_path):
    cut = entry("/cut.js", "a" * 2**20)
    cut["response"]["content"]["size"] = 2**21
    cached = entry("/a.png", None, kind="image/png")
    cached["response"]["content"]["size"] = 0
    file = write(tmp_path / "a.har", entry("/", "home"), cached, entry("/failed", status=0), cut)
    picture = "/a.png", "GET", {"Sec-Fetch-Dest": "image"}
    proxy, answers = ask([file], picture, "https://ads.test/a?t=1", "https://ads.test/a?t=2", "/favicon.ico")
    assert answers == [None] * 4 and lacked_by(f"{SITE}/", float("inf"), proxy.site, proxy.traffic) is None
    assert [note.message for note in unrecorded_notes(proxy.traffic)] == [
        "Not in the recording: GET https://ads.test/a",
        f"Not in the recording: GET {SITE}/a.png",
    ]
    for path in ("/failed", "/cut.js"):
        proxy, _ = ask([file], path)
        assert lacked_by(f"{SITE}/moved", float("inf"), proxy.site, proxy.traffic).url == SITE + path


def test_each_recorded_page_is_visited_and_the_last_with_a_content_script_is_the_main_one(tmp_path):
    file = write(
        tmp_path / "a.har",
        *(entry(path, "<p>") for path in ("/item/1", "/item/2", "/cart")),
        entry("/item/frame", "<p>", asked={"Sec-Fetch-Dest": "iframe"}),
        entry("/item/part", "<p>", _resourceType="fetch"),
        entry("/item/safaris-frame", "<p>", asked={"Referer": f"{SITE}/cart"}, pageref="last"),
        pages=[{"id": "last", "title": f"{SITE}/cart#pay"}, {"title": "A title"}],
    )
    site = Site(Network(har=(file,)))
    visits = plan_visits({"content_scripts": [{"matches": [f"{SITE}/item/*"], "js": ["a.js"]}]}, None, site.given_pages)
    assert visits.urls == (HOME, f"{SITE}/item/1", f"{SITE}/cart#pay", f"{SITE}/item/2")
    site.placeholder_urls |= {*visits.urls, f"{SITE}/settings"}
    shown = (f"{SITE}/item/1", f"{SITE}/pushed", f"{SITE}/settings")
    assert list(map(site.shows_placeholder, shown)) == list(map(site.shows_fixture, shown)) == [False, False, True]


def test_what_an_earlier_page_lacked_explains_no_error_on_the_next(tmp_path):
    proxy, _ = ask([write(tmp_path / "a.har", entry("/a", "a"), entry("/b", "b"))], page("/a"), "/lacking", page("/b"))
    assert lacked_by(f"{SITE}/b", float("inf"), proxy.site, proxy.traffic) is None


WHOLE = json.dumps({"log": {"entries": [entry("/", b"page")]}}, indent=1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (WHOLE[:-40], "not saved whole"),
        (WHOLE.replace('"entries"', "<<<<<<< HEAD"), "not valid JSON: .* in line 3"),
        ('{"name": "a"}', "no HAR file: .*`log`"),
        ('{"log": {"entries": []}}', "lacks any request"),
        (json.dumps({"log": {"entries": [entry("/", None)]}}), "lacks the content of every answer"),
        (WHOLE.replace('"url"', '"address"'), "entry 1: .*`url`"),
        (WHOLE.replace("200", '"fine"'), "entry 1: .*response.status"),
        (WHOLE.replace("cGFnZQ==", "<html>"), "https://shop.test/ is not valid base64"),
        (WHOLE.replace("shop.test", "[shop"), "entry 1: Invalid IPv6 URL"),
        (WHOLE.encode("utf-16"), "UTF-16"),
        ("version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        (b"PK\x03\x04", "zip that cannot be read"),
        (WHOLE.replace('"entries"', '"_orchestrator": {"format": 2}, "entries"'), "newer orchestrator"),
    ],
)
def test_a_damaged_recording_is_refused_with_its_cause(tmp_path, content, cause):
    (file := tmp_path / "a.har").write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(UsageError, match=cause):
        load_recording(file)


def test_one_past_the_limit_is_refused_before_it_is_read(tmp_path):
    with (tmp_path / "a.har").open("wb") as file:
        file.truncate(SIZE_LIMIT + 1)
    ran = run_in_process("-C", tmp_path, "verify", "--har", "a.har")
    assert ran.code == 2 and "a.har is larger than the 500 MB" in ran.err
