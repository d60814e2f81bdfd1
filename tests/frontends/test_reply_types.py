"""The OpenAPI document's types, held against real replies: each field is declared, and each required one is there."""

import json
import shutil

import httpx2
import pytest
from jsonschema import Draft202012Validator

from orchestrator.commands.replies.table import REPLY_TYPES
from orchestrator.frontends.catalog import commands, routes
from orchestrator.frontends.openapi import openapi_document
from tests.in_process import InProcessWorkspace, run_in_process
from tests.support import page, write_extension

BACKGROUND = """
chrome.runtime.onInstalled.addListener(() => chrome.contextMenus.create({ id: "item", title: "Item" }));
for (const event of [chrome.contextMenus.onClicked, chrome.commands.onCommand, chrome.alarms.onAlarm,
  chrome.omnibox.onInputEntered, chrome.notifications.onClicked, chrome.bookmarks.onCreated])
  event.addListener(() => console.log("heard"));
chrome.alarms.create("hourly", { periodInMinutes: 60 });
fetch("https://api.test/start").catch(() => {});
chrome.storage.sync.set({ sites: ["a"] });
"""
POPUP = """
console.error("a warning");
fail.onclick = () => missing();
notify.onclick = () => chrome.notifications.create({ type: "basic", iconUrl: "data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==", title: "T", message: "M" });
"""
BODY = '<h1>Title</h1><input id="name"><input type="file" id="file"><button id="notify">Notify</button><button id="fail">Fail</button>'
MANIFEST = {
    "permissions": ["storage", "contextMenus", "alarms", "notifications", "bookmarks"],
    "commands": {"go": {"description": "Go"}},
    "omnibox": {"keyword": "go"},
    "minimum_chrome_version": "120",
    "browser_specific_settings": {"gecko": {"id": "types@example.test"}},
}
EXCHANGE = {
    "request": {"method": "GET", "url": "https://site.test/", "headers": []},
    "response": {"status": 200, "headers": [], "content": {"mimeType": "text/html", "text": "<h1>Site</h1>"}},
}
# In an order in which each can be done.
CALLS = [
    ("preview-navigate", {"fixture": "list"}),
    ("preview-navigate", {"fixture": "article"}),
    ("preview-open", {"surface": "popup"}),
    ("preview-describe", {}),
    ("preview-text", {}),
    ("preview-screenshot", {}),
    ("preview-type", {"target": "#name", "text": "Tea"}),
    ("preview-press", {"keys": "a"}),
    ("preview-hover", {"target": "h1"}),
    ("preview-scroll", {"target": "h1"}),
    ("preview-select", {"target": "h1"}),
    ("preview-drag", {"start": "h1", "end": "#name"}),
    ("preview-upload", {"target": "#file", "file": "popup.js"}),
    ("preview-eval", {"expression": "[1, null]"}),
    ("preview-click", {"target": "#notify"}),
    ("expect-text", {"target": "Title"}),
    ("/dom", {"depth": 0}),
    ("/dom", {}),
    ("/eval", {"expression": "1"}),
    ("/fill", {"selector": "#name", "value": "Milk"}),
    ("/click", {"selector": "#fail"}),
    ("/reload", {}),
    ("/console", {}),
    ("/network", {}),
    ("/pages", {}),
    ("/navigate", {"url": "article"}),
    ("preview-notification", {"event": "click"}),
    ("preview-cookie", {"name": "theme", "value": "dark"}),
    ("preview-cookies", {}),
    ("preview-dialogs", {"answer": "accept"}),
    ("preview-tab", {"what": "list"}),
    ("preview-route", {"url": "https://api.test/*", "body": "1"}),
    ("preview-command", {"name": "go"}),
    ("preview-menu", {"id": "item"}),
    ("preview-alarm", {"name": "hourly"}),
    ("preview-omnibox", {"text": "tea"}),
    ("preview-change", {"data": "bookmark", "how": "add"}),
    ("preview-wait", {"seconds": 1}),
    ("preview-burst", {"events": "requests", "count": 2}),
    ("preview-fill-sync", {"key": "sites"}),
    ("preview-action", {}),
    *((f"preview-{name}", {}) for name in ("errors", "logs", "network", "trace", "storage", "verify", "firefox")),
    *((f"preview-{name}", {}) for name in ("suspend", "restart", "reset")),
    ("preview-update", {"path": "e2e/next"}),
    ("checkpoint", {"message": "first"}),
    ("restore", {"id": "1"}),
    *((name, {}) for name in ("build", "loop-trace", "checks", "adapt", "lint", "template", "download", "usage")),
    *((name, {}) for name in ("run-in-chrome", "checkpoints", "branches", "changes", "doctor")),
    ("adapt", {"diff": True}),
    ("download", {"list": True}),
    ("download", {"kind": "source"}),
    ("verify", {"explore": True, "budget": 3, "step": "expect-text --timeout 0 Never"}),
    ("review", {"budget": 1}),
    ("compare", {"old": "e2e/next", "budget": 1}),
    ("site-import", {"export": "e2e/export.har", "out": "e2e/site.har"}),
    ("firefox", {"shard": "2/2"}),
]
# Over HTTP these are refused.
FROM_A_SHELL = [
    ("expect-screenshot", "e2e/page.png", "--update-screenshots", "--engine", "chromium"),
    ("share", "--engine", "chromium"),
    ("share", "--list"),
    ("share", "--revoke"),
    ("publish", "--store", "firefox", "--channel", "unlisted", "--dry-run", "--no-review"),
    ("stop",),
]


def closed(schema, is_part=False):
    """The document lets a later release add fields. Here one that it does not declare is a fault."""
    if isinstance(schema, list):
        return [closed(one, is_part) for one in schema]
    if not isinstance(schema, dict):
        return schema
    inner = {key: closed(value, key == "allOf" or (is_part and key == "anyOf")) for key, value in schema.items()}
    return {**inner, "unevaluatedProperties": False} if schema.keys() & {"$ref", "allOf"} and not is_part else inner


def faults(document, path, reply):
    (operation,) = document["paths"][path].values()
    schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
    validator = Draft202012Validator(closed({**schema, "components": document["components"]}))
    found, pending = [], list(validator.iter_errors(reply))
    while pending:
        pending += (fault := pending.pop()).context
        found.append(f"{path} {fault.json_path}: {fault.message[:200]}")
    return found


def test_the_comparison_notices_a_field_that_is_missing_wrong_or_not_declared():
    document = openapi_document(1)
    tab = {"number": 1, "url": "", "title": "", "chosen": True}

    def faults_of(one):
        printed = {"schema": 1, "output": "", "notices": [], "exit_code": 0}
        return faults(document, "/commands/preview-tab", {**printed, "engines": {"firefox": {"tabs": [one]}}})

    assert not faults_of(tab)
    assert all(map(faults_of, [{**tab, "number": "1"}, {**tab, "pinned": True}, {"number": 1}]))
    assert REPLY_TYPES.keys() <= {*commands(), *(route.name for route in routes())}


@pytest.mark.browser
def test_real_replies_have_the_declared_types(tmp_path):
    files = {"popup.html": page("popup.js", BODY)}
    folder = write_extension(tmp_path / "types", BACKGROUND, popup=POPUP, files=files, **MANIFEST)
    shutil.copytree(shutil.copytree(folder, tmp_path / "next"), folder / "e2e" / "next")
    (folder / "e2e" / "next" / "background.js").write_text("chrome.storage.local.set({ other: 1 });")
    (folder / "e2e" / "export.har").write_text(json.dumps({"log": {"version": "1.2", "entries": [EXCHANGE]}}))
    by_path = {route.traits.route[1]: route for route in routes()}
    found, tried = [], set()
    with InProcessWorkspace(folder) as workspace:
        workspace("build")
        url = json.loads((folder / ".orchestrator" / "devtools.json").read_text())["url"]
        with httpx2.Client(base_url=url, trust_env=False, timeout=None) as http:
            document = http.get("/openapi.json").json()
            for name, given in CALLS:
                command = by_path.get(name) or commands()[name]
                method, path = command.traits.route or ("POST", f"/commands/{name}")
                takes_engine = any(parameter.name == "engine" for parameter in command.parameters)
                engine = {"engine": "chromium"} if takes_engine else {}
                answer = http.request(method, path, json={**given, **engine})
                assert answer.status_code == 200, (name, answer.text)
                found += faults(document, path, answer.json())
                tried.add(command.name)
        for name, *words in FROM_A_SHELL:
            reply = workspace(name, *words, "--json").json
            found += faults(document, f"/commands/{name}", {**reply, "output": "", "notices": [], "exit_code": 0})
            tried.add(name)
    (empty := tmp_path / "empty").mkdir()
    started = run_in_process("-C", empty, "template", "counter", "--json").json
    found += faults(document, "/commands/template", {**started, "output": "", "notices": [], "exit_code": 0})
    assert not found, "\n".join(["Bring orchestrator/commands/replies/ up to date:", *found])
    assert {*REPLY_TYPES.values()} - {*map(REPLY_TYPES.get, tried)} == set()
