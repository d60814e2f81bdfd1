"""The command as a user runs it. Only the tests in `TestVerified` start a browser."""

import asyncio
import hashlib
import json

import pexpect
import pytest

from orchestrator.commands.dispatch import dispatch
from orchestrator.frontends.catalog import commands
from orchestrator.publish.account import CREDENTIALS
from tests.in_process import InProcessWorkspace, context_for
from tests.publish.author import GECKO, LISTING, extension
from tests.publish.fake_amo import SECRET, unzipped
from tests.publish.fake_chrome import ITEM
from tests.support import PROGRAM, ROOT, environment

# A review costs a further start of the browser, so only its own tests have one.
FIREFOX, CHROME = (("publish", "--no-review", "--store", store) for store in ("firefox", "chrome"))
TRIALS = ROOT / "tests" / "trials" / "release"


@pytest.fixture
def folder(tmp_path):
    return extension(tmp_path / "tally")


@pytest.fixture
def variables(amo, chrome, edge):
    return {**amo.variables, **chrome.variables, **edge.variables}


@pytest.fixture
def no_browser(variables):
    """A refusal that came after the verdict would be `not-verified` here."""
    return {**variables, "ORCHESTRATOR_FIREFOX": "/absent/firefox", "ORCHESTRATOR_CHROMIUM": "/absent/chromium"}


def call(folder, variables, caller="user", confirm=None, progress=lambda _: None, **arguments):
    context = context_for(folder, environment(**variables), caller, progress=progress, confirm=confirm)
    return asyncio.run(dispatch(commands()["publish"], {"no_review": True, **arguments}, context))


@pytest.mark.parametrize(
    ("arguments", "changed", "code", "words"),
    [
        ({"store": "firefox"}, {"AMO_SECRET": ""}, "no-credentials", "Set ORCHESTRATOR_AMO_SECRET in"),
        ({"store": "firefox"}, {"AMO_SECRET": f'"{SECRET}"'}, "bad-setting", "a quote"),
        ({"store": "firefox", "yes": False}, {}, "needs-confirmation", "--yes"),
        ({"store": "firefox", "metadata": "absent.json"}, {}, "no-such-path", "absent.json"),
        ({"store": "firefox", "wait": float("nan")}, {}, "bad-setting", "--wait"),
        ({"store": "firefox", "path": "absent"}, {}, "no-such-path", "absent"),
        ({"store": "chrome"}, {"CWS_CLIENT_ID": "", "CWS_ITEM_ID": ""}, "no-credentials", "ORCHESTRATOR_CWS_ITEM_ID"),
        ({"store": "chrome"}, {"CWS_ITEM_ID": ""}, "no-item", "cannot create an item"),
        ({"store": "chrome"}, {"CWS_ITEM_ID": "../other"}, "bad-setting", "32 letters"),
        ({"store": "chrome", "channel": "unlisted"}, {}, "usage", "--store firefox"),
        ({"store": "chrome", "notes": "No login."}, {}, "usage", "--store edge"),
        ({"store": "edge"}, {"EDGE_API_KEY": ""}, "no-credentials", "Set ORCHESTRATOR_EDGE_API_KEY in"),
        ({"store": "edge"}, {"EDGE_PRODUCT_ID": ""}, "no-item", "cannot create a product"),
        ({"store": "edge"}, {"EDGE_PRODUCT_ID": ITEM}, "bad-setting", "GUID"),
        ({"store": "edge"}, {"EDGE_URL": "ftp://127.0.0.1"}, "bad-setting", "https"),
        ({"store": "edge", "cancel_review": True}, {}, "usage", "--store chrome"),
    ],
)
def test_cheap_refusals_come_before_any_browser(folder, no_browser, amo, chrome, arguments, changed, code, words):
    variables = no_browser | {f"ORCHESTRATOR_{name}": value for name, value in changed.items()}
    error = call(folder, variables, **{"yes": True, **arguments}).data["error"]
    assert error["code"] == code and words in error["message"] and SECRET not in error["message"]
    assert amo.requests == chrome.requests == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{\n"a": }', "amo.json:2"),
        ("[]", "one JSON object"),
        ('{"license": "MIT"}', "move it"),
        ('{"version": {"upload": "x"}}', "upload"),
    ],
)
def test_bad_metadata(folder, no_browser, text, words):
    (folder / "amo.json").write_text(text)
    error = call(folder, no_browser, store="firefox", yes=True, metadata="amo.json").data["error"]
    assert error["code"] == "bad-metadata" and words in error["message"]


@pytest.mark.parametrize(
    ("store", "keys", "words"),
    [
        ("firefox", {"name": "Firefox Tally"}, "[store-name]"),
        (
            "firefox",
            {
                "icons": {"48": "a.png"},
                "files": {"a.png": (TRIALS / "store-would-reject-it/ext/icon.png").read_bytes()},
            },
            "[ICON_NOT_SQUARE]",
        ),
        ("chrome", {"files": {"demo/manifest.json": "{}"}}, "[store-second-manifest]"),
        ("chrome", {"files": {"_old.js": ""}}, "[refused-by-chromium]"),
    ],
)
def test_what_the_store_would_refuse_stops_even_a_dry_run(folder, no_browser, amo, chrome, store, keys, words):
    extension(folder, **keys)
    error = call(folder, no_browser, store=store, dry_run=True).data["error"]
    assert (error["code"], words in error["message"]) == ("validation-failed", True), error
    assert not amo.requests and not chrome.requests


def test_the_derived_id_is_refused_before_any_browser(folder, no_browser):
    extension(folder, gecko={})
    ran = InProcessWorkspace(folder, **no_browser).refused("no-gecko-id", *FIREFOX, "--dry-run")
    assert "data_collection_permissions" in ran.err


def test_a_workspace_cannot_name_the_store_or_give_credentials(folder, no_browser, elsewhere):
    (folder / ".env").write_text(f"ORCHESTRATOR_AMO_URL={elsewhere.url}\nORCHESTRATOR_AMO_KEY=user:1:1\n")
    reply = call(folder, no_browser | {"ORCHESTRATOR_AMO_KEY": ""}, store="firefox", yes=True)
    assert reply.data["error"]["code"] == "no-credentials"
    (folder / "orchestrator.toml").write_text(f'amo_url = "{elsewhere.url}"')
    assert "cannot set 'amo_url'" in call(folder, no_browser, store="firefox", yes=True).data["error"]["message"]


@pytest.mark.parametrize("caller", ["agent", "mcp", "http"])
def test_only_the_user_can_agree(folder, no_browser, caller):
    assert call(folder, no_browser, caller, store="chrome", yes=True).data["error"]["code"] == "not-allowed"
    assert call(folder, no_browser, caller, store="chrome").data["error"]["code"] == "needs-confirmation"


def test_an_unjudged_build_is_not_sent_and_the_browser_gets_no_credentials(folder, variables, amo, tmp_path):
    browser = tmp_path / "firefox"
    browser.write_text(
        f'#!/bin/sh\n[ "$1" = --version ] && echo Mozilla Firefox 150.0 && exit\nenv >> {tmp_path}/env\nexit 1\n'
    )
    browser.chmod(0o755)
    reply = call(
        folder,
        variables | {"ORCHESTRATOR_FIREFOX": browser, "ORCHESTRATOR_CACHE": tmp_path / "cache"},
        store="firefox",
        yes=True,
        no_review=False,
    )
    assert (reply.exit_code, reply.data["error"]["code"], amo.requests) == (3, "not-verified", [])
    seen = (tmp_path / "env").read_text()
    assert "ORCHESTRATOR_AMO_URL" in seen and not [name for name in CREDENTIALS if name in seen]


@pytest.mark.browser
class TestVerified:
    def test_a_compiled_extension_reaches_mozilla_as_download_writes_it(self, tmp_path, variables, amo):
        folder = tmp_path / "my tally é"
        worker = {"background": {"service_worker": "main.ts"}}
        extension(folder / "src", None, files={"main.ts": "const n: number = 1;\nconsole.log(n);"}, manifest=worker)
        (folder / "amo.json").write_text(json.dumps(LISTING, indent=1, ensure_ascii=False), "utf-8-sig", newline="\r\n")
        amo.looks = 0
        ran = InProcessWorkspace(folder, **variables)(*FIREFOX, "--yes", "--metadata", "amo.json", "--json")
        [written] = InProcessWorkspace(folder)("download", "--engine", "firefox", "--json").json["files"]
        version = amo.versions["1.0"]
        assert version.upload.content == (folder / written["path"]).read_bytes()
        assert "src/main.ts" in unzipped(version.source)
        assert amo.listing["summary"] == LISTING["summary"]
        assert {key: ran.json[key] for key in ("verdict", "id", "channel", "state", "uploaded", "link")} == {
            "verdict": "PASS",
            "id": GECKO["id"],
            "channel": "listed",
            "state": "unreviewed",
            "uploaded": True,
            "link": f"{amo.url}/firefox/addon/the-slug/",
        }
        assert ran.json["package"]["sha256"] == written["sha256"]
        assert SECRET not in ran.out + ran.err

    def test_a_terminal_is_asked_and_an_edit_meanwhile_is_not_sent(self, folder, variables, chrome):
        words = [*PROGRAM[1:], "-C", str(folder), *CHROME]
        with pexpect.spawn(PROGRAM[0], words, env=environment(**variables), encoding="utf-8", timeout=300) as child:
            child.expect("sha256 (\\w{64})")
            announced = child.match[1]
            child.expect_exact("[y/N]")
            assert not chrome.requests
            extension(folder, "throw new Error('unjudged edit')")
            child.sendline("y")
            assert child.read().split()[-1] == f"https://chromewebstore.google.com/detail/{ITEM}"
        assert child.exitstatus == 0
        assert hashlib.sha256(chrome.draft).hexdigest() == announced
        assert unzipped(chrome.draft)["background.js"] == b"console.log('up')"

    def test_edge_gets_the_chromium_package_that_a_dry_run_announced(self, folder, variables, edge):
        plan = call(folder, variables | {"ORCHESTRATOR_EDGE_API_KEY": ""}, store="edge", dry_run=True).data
        assert "Set ORCHESTRATOR_EDGE_API_KEY" in plan["warnings"][-1] and not edge.requests
        ran = InProcessWorkspace(folder, **variables)(
            "publish", "--no-review", "--store", "edge", "--yes", "--notes", "No login."
        )
        assert "Tally 1.0 awaits review" in ran.out and plan["package"]["name"] == "tally-1.0-chromium.zip"
        assert [hashlib.sha256(one).hexdigest() for one in edge.submitted] == [plan["package"]["sha256"]]
        assert edge.seen("submit")[0].body == b"No login."

    def test_an_error_of_the_review_stops_it_and_a_warning_is_shown(self, folder, variables, chrome):
        workspace, words = (
            InProcessWorkspace(folder, **variables),
            ("publish", "--store", "chrome", "--yes", "--online"),
        )
        extension(folder, permissions=["history"])
        ran = workspace(*words, code=1)
        assert '"history"' in ran.out and "review-failed" in ran.err and not chrome.requests
        extension(folder, optional_permissions=["history"])
        ran = workspace(*words, "--json")
        assert ran.json["uploaded"] and ran.json["review"]["counts"]["warning"] == 1 and '"history"' in ran.err

    def test_no_sends_nothing(self, folder, variables, chrome):
        async def decline(question):
            assert question == "Send Tally 1.0 to the Chrome Web Store?"
            return False

        assert call(folder, variables, confirm=decline, store="chrome").data["error"]["code"] == "not-confirmed"
        assert not chrome.requests

    def test_a_failing_build_is_not_sent(self, folder, variables, chrome):
        extension(folder, "throw new Error('broken at start')")
        ran = InProcessWorkspace(folder, **variables)(*CHROME, "--yes", code=1)
        assert "broken at start" in ran.out and "not-verified: The build fails in Chromium" in ran.err
        assert not chrome.requests

    def test_a_pass_for_other_files_does_not_count(self, folder, variables, chrome):
        extension(folder, "throw new Error('broken at start')")
        reply = call(folder, variables, progress=lambda _: extension(folder), store="chrome", yes=True)
        assert (reply.exit_code, chrome.requests) == (3, [])
        assert "The files changed" in reply.data["error"]["message"]

    def test_a_dry_run_takes_routes_and_needs_no_credentials(self, folder, variables, chrome):
        script = "fetch('https://api.test/n').then((answer) => answer.json())"
        extension(folder, script, files={"n.json": "1"}, host_permissions=["https://api.test/*"])
        workspace = InProcessWorkspace(folder, **variables | {"ORCHESTRATOR_CWS_REFRESH_TOKEN": ""})
        ran = workspace(*CHROME, "--dry-run", "--route", "https://api.test/n=n.json")
        assert "tally-1.0-chromium.zip: 2 files" in ran.out and ran.last_line == "Dry run: nothing was sent."
        assert "Set ORCHESTRATOR_CWS_REFRESH_TOKEN" in ran.err
        assert not chrome.requests and not (folder / ".orchestrator" / "publish.json").exists()
