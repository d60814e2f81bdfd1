"""One real `share`. The other tests put a small report on a shares themselves, and use the real server."""

import asyncio
import hashlib
import json
import re
import shutil
import socket
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection
from ipaddress import ip_address
from types import SimpleNamespace
from urllib.parse import urlsplit

import psutil
import pytest

from orchestrator.commands.dispatch import dispatch
from orchestrator.frontends.catalog import commands
from orchestrator.share import freeze
from orchestrator.share.binding import Binding
from orchestrator.share.serving import serve
from orchestrator.share.store import make_share_folder, share_folders
from tests.in_process import InProcessWorkspace, context_for
from tests.support import COUNTER, ROOT, Workspace, environment, eventually, survivors, write_extension
from tests.viewer import viewer

NO_BROWSER = {"ORCHESTRATOR_CHROMIUM": "/absent", "ORCHESTRATOR_FIREFOX": "/absent"}

ICON = (ROOT / "tests/cases/notification-buttons/icon.png").read_bytes()
ABOUT = {
    "description": "Keeps <b>notes</b>.",
    "icons": {"48": "icon.png"},
    "permissions": ["storage", "tabs"],
    "host_permissions": ["https://*.notes.test/*"],
    "optional_permissions": ["history"],
    "browser_specific_settings": {"gecko": {"strict_min_version": "999.0"}},
}


def get(url, path=None, method="GET"):
    """The path goes as it is written. None when nothing listens."""
    parts = urlsplit(url)
    connection = HTTPConnection(parts.hostname, parts.port)
    try:
        connection.request(method, path or parts.path)
        answer = connection.getresponse()
        return SimpleNamespace(status=answer.status, headers=answer.headers, body=answer.read())
    except ConnectionError:
        return None
    finally:
        connection.close()


def server_of(shares):
    return psutil.Process(json.loads((shares.folder / "server.json").read_text())["pid"])


class Sharing(InProcessWorkspace):
    def __exit__(self, *_):
        for shares in share_folders(self.folder):
            if shares.is_served:
                server_of(shares).kill()

    def put(self, bind="127.0.0.1"):
        asked = Binding.parse(bind)
        self.shares = make_share_folder(self.folder, asked.address)
        with self.shares.changing():
            serve(self.shares, asked)
            return self.shares.url(self.shares.add({"index.html": b"report", "a.zip": b"zip"}, "abc", "PASS"))

    def rewrite(self, url, **facts):
        record = self.shares.folder / url.split("/")[-2] / "share.json"
        with self.shares.changing():
            record.write_text(json.dumps(json.loads(record.read_text()) | facts))
        return record

    def reboot(self):
        for shares in share_folders(self.folder):
            server_of(shares).kill()
        eventually(lambda: not any(shares.is_served for shares in share_folders(self.folder)))


@pytest.fixture
def sharing(tmp_path):
    with Sharing(write_extension(tmp_path / "notes"), **NO_BROWSER) as workspace:
        yield workspace


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    sends = (
        "chrome.tabs.onUpdated.addListener((_, __, tab) => fetch(`https://a.notes.test/?${tab.url}`).catch(() => {}));"
    )
    folder = write_extension(
        tmp_path_factory.mktemp("share") / "notes", sends, popup="boom();", files={"icon.png": ICON}, **ABOUT
    )
    with Sharing(folder, SOME_SECRET="hidden") as workspace:
        # By a process that ends, which the link must outlive.
        workspace.made = Workspace(folder, **workspace.variables)("share", "--json").json
        workspace.downloads = workspace("download", "--json").json["files"]
        (folder / "popup.js").write_text("")
        yield workspace


@pytest.mark.browser
def test_a_link_opens_in_a_browser_with_the_build_as_it_was(shared):
    with viewer() as browser:
        page = browser.new_page()
        complaints = []
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(shared.made["url"].rstrip("/"))
        assert page.locator("h1").inner_text() == "notes"
        assert page.locator(".error", has_text="boom is not defined").count() == 1
        assert page.get_by_alt_text("Popup in Chromium").first.evaluate("image => image.naturalWidth") > 0
        assert page.locator("header img").evaluate("image => image.naturalWidth") > 0
        words = page.locator("body").inner_text()
        for said in ("Keeps <b>notes</b>.", "notes.test", "edge://extensions", "Firefox refused to install"):
            assert said in words
        assert "It sends the page's address to a.notes.test." in words
        assert "It has no code that uses: storage, history." in words
        assert not re.search(r"\b(eyes|hands|handoff)\b", words, re.I)
        for title, downloaded in zip(("Chrome or Edge", "Firefox"), shared.downloads, strict=True):
            with page.expect_download() as download:
                page.get_by_role("link", name=f"Download for {title}").click()
            assert hashlib.sha256(download.value.path().read_bytes()).hexdigest() == downloaded["sha256"]
        assert complaints == []


@pytest.mark.browser
def test_it_lasts_thirty_days_on_loopback_and_says_so(shared):
    left = datetime.fromisoformat(shared.made["expires"]) - datetime.now(UTC)
    assert timedelta(days=29) < left <= timedelta(days=30)
    assert "Only someone on this computer" in shared.made["reach"]
    server = server_of(share_folders(shared.folder)[0])
    assert {one.laddr.ip for one in server.net_connections()} == {"127.0.0.1"}
    assert "SOME_SECRET" not in server.environ()


@pytest.mark.browser
def test_a_link_gives_no_way_into_the_api_and_outlives_the_preview(shared):
    url = shared.made["url"]
    with InProcessWorkspace(shared.folder):
        shared("build")
        api = json.loads((shared.folder / ".orchestrator" / "devtools.json").read_text())
        for path in ("/openapi.json", "/console", f"/{api['token']}/console", f"{urlsplit(url).path}openapi.json"):
            assert get(url, path).status == 404
        assert get(url, "/commands/build", "POST").status == 405
        assert get(api["url"], f"/{shared.made['id']}/openapi.json").status in (401, 403)
    assert "still served" in shared("stop").err
    answer = get(url)
    assert not any(secret.encode() in answer.body for secret in (api["token"], "127.0.0.1", str(shared.folder)))
    assert (answer.headers["Referrer-Policy"], answer.headers["Cache-Control"]) == ("no-referrer", "no-store")


@pytest.mark.browser
def test_out_plays_the_manuals_scenario_writes_a_folder_and_serves_nothing(tmp_path):
    workspace = InProcessWorkspace(shutil.copytree(COUNTER, tmp_path / "counter"))
    scenario = re.search(r"```\n(.*?)```", (ROOT / "docs/testing.md").read_text(), re.S)[1]
    (workspace.folder / "clicks.txt").write_text(f"{scenario}preview-screenshot .out/played.png\n")
    site, manifest = tmp_path / "site" / "v1", workspace.folder / "manifest.json"
    manifest.write_text(manifest.read_text().replace("1.0.0", "0.9.0"))
    workspace("share", "--out", "../site/v1", "--engine", "chromium")
    (site / "mine.zip").write_text("")
    manifest.write_text(manifest.read_text().replace("0.9.0", "1.0.0"))
    ran = workspace("share", "--out", "../site/v1", "--engine", "chromium", "--scenario", "clicks.txt")
    assert "PASS in Chromium" in ran.out
    assert list((workspace.folder / ".out").glob("played*.png"))
    assert sorted(path.name for path in site.iterdir()) == ["counter-1.0.0-chromium.zip", "index.html", "mine.zip"]
    assert 'href="counter-1.0.0-chromium.zip"' in (site / "index.html").read_text("utf-8")
    assert ("Nobody can open it until" in ran.out, share_folders(workspace.folder)) == (True, [])
    InProcessWorkspace(workspace.folder, **NO_BROWSER).refused("browser-missing", "share", "--out", site, code=3)


def test_only_a_shares_own_files_are_served(sharing):
    url, other = sharing.put(), sharing.put()
    own = urlsplit(url).path
    assert (get(url).body, get(url, f"{own}a.zip").body, url != other) == (b"report", b"zip", True)
    (sharing.shares.folder / own.strip("/") / "linked").symlink_to(sharing.folder / "manifest.json")
    sharing.rewrite(url, files=["index.html", "linked", "../server.json", str(sharing.folder / "manifest.json")])
    names = [
        "share.json",
        "linked",
        "../server.json",
        "%2e%2e%2fserver.json",
        "..",
        "%00",
        sharing.folder / "manifest.json",
    ]
    for path in ["/", "/server.json", own[:-2] + "/", f"/{'0' * 32}/", *(f"{own}{name}" for name in names)]:
        answer = get(url, path)
        assert (answer.status, answer.body.startswith(b"Nothing is here")) == (404, True), path


def test_revoking_one_link_then_all(sharing):
    first, second, third = sharing.put(), sharing.put(), sharing.put("127.0.0.2")
    servers = list(map(server_of, share_folders(sharing.folder)))
    assert [row["url"] for row in sharing("share", "--list", "--json").json["shares"]] == [first, second, third]
    assert sharing("share", "--revoke", first, "--json").json["revoked"] == [first]
    assert (get(first).status, get(second).status) == (404, 200)
    sharing.refused("no-such-share", "share", "--revoke", first)
    assert "Revoked 2 links" in sharing("share", "--revoke").out
    eventually(lambda: not survivors(servers))
    assert list(sharing.folder.rglob("*.zip")) == []
    assert "no links" in sharing("share", "--revoke").out


def test_an_expired_link_is_gone_and_the_last_takes_the_server_with_it(sharing):
    first, second = sharing.put(), sharing.put()
    record = sharing.rewrite(first, expires=datetime.now(UTC).isoformat())
    assert (get(first).status, get(second).status) == (404, 200)
    eventually(lambda: not record.parent.exists())
    sharing.rewrite(second, expires=datetime.now(UTC).isoformat())
    eventually(lambda: not sharing.shares.is_served)


def test_links_come_back_on_their_port_and_only_at_the_address_asked_for(sharing):
    plain, bound = sharing.put(), sharing.put("127.0.0.2")
    assert get(bound, urlsplit(plain).path).status == 404
    sharing.reboot()
    with socket.create_server(("127.0.0.1", urlsplit(plain).port)):
        sharing.refused("port-unavailable", "share", "--serve")
        sharing.refused("port-unavailable", "share")
    assert "run `share --serve --bind 127.0.0.2`" in sharing("share", "--serve").out
    assert (get(plain).body, sharing.shares.is_served) == (b"report", False)
    sharing("share", "--serve", "--bind", "127.0.0.2")
    assert get(bound).body == b"report"


def test_a_newer_store_is_refused_and_left_alone(sharing):
    record = sharing.rewrite(sharing.put(), format=2)
    for flags in (["--list"], ["--revoke"], []):
        sharing.refused("newer-format", "share", *flags)
    assert record.exists()


@pytest.mark.parametrize(
    "words",
    [
        ["--bind", "example"],
        ["--bind", "127.0.0.1:70000"],
        ["--list", "--revoke"],
        ["folder"],
        ["--out", "x", "--bind", "::1"],
    ],
)
def test_wrong_usage(sharing, words):
    sharing.refused("bad-arguments", "share", *words, code=2)


def test_out_never_replaces_someone_elses_page(sharing):
    (sharing.folder / "index.html").write_text("mine")
    for folder in (".", "manifest.json/site"):
        sharing.refused("cannot-write", "share", "--out", folder, code=2)


def test_what_does_not_build_or_cannot_be_judged_is_not_shared(sharing):
    sharing.refused("browser-missing", "share", code=3)
    write_extension(sharing.folder, manifest={"background": {"service_worker": "absent.js"}})
    sharing.refused("missing-file", "share")
    assert [(shares.shares(), shares.is_served) for shares in share_folders(sharing.folder)] == [([], False)]


@pytest.mark.browser
def test_a_package_that_was_not_judged_is_not_shared(sharing, monkeypatch):
    verify_all = freeze.verify_all

    async def after_an_edit(*arguments, **options):
        (sharing.folder / "late.js").write_text("void 0;")
        return await verify_all(*arguments, **options)

    monkeypatch.setattr(freeze, "verify_all", after_an_edit)
    reply = asyncio.run(
        dispatch(commands()["share"], {"engine": "chromium"}, context_for(sharing.folder, environment()))
    )
    assert reply.data["error"]["code"] == "not-verified"


@pytest.mark.parametrize(
    ("arguments", "code"),
    [({}, "needs-confirmation"), ({"bind": "127.0.0.1"}, "not-allowed"), ({"out": "../site"}, "not-allowed")],
)
def test_who_may(sharing, arguments, code):
    reply = asyncio.run(dispatch(commands()["share"], arguments, context_for(sharing.folder, {}, "agent")))
    assert reply.data["error"]["code"] == code


def test_a_link_for_every_network_names_an_address_that_others_can_use(monkeypatch):
    cards = {name: [SimpleNamespace(family=socket.AF_INET, address=name)] for name in ("127.0.0.1", "192.0.2.7")}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: cards)
    everywhere = Binding.parse("0.0.0.0:8080")
    assert (everywhere.origin, everywhere.reach.startswith("Anyone who has the link")) == (
        "http://192.0.2.7:8080",
        True,
    )
    assert Binding.parse("[::1]:80") == Binding(ip_address("::1"), 80)
