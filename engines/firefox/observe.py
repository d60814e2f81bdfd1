"""Turn the events of `js/observe.js` into the journal's rows."""

import codecs
import json
import re
from contextlib import suppress
from typing import Any

from engines.base import Package, file_of
from engines.coverage import spans_in_utf16, utf16_length
from engines.events import (
    BACKGROUND,
    GUEST,
    HOST,
    Call,
    Dialog,
    Journal,
    LogRow,
    Place,
    Problem,
    ProblemKind,
    remote_script_notice,
)
from engines.failed_requests import FailedRequest

_SCRIPT_CATEGORY = re.compile(r"javascript$|^Web Worker$", re.IGNORECASE)
_CHROMES_NAMESPACES = {"browserAction": "action", "menus": "contextMenus", "menusInternal": "contextMenus"}
_UNLOADED = (
    "Loading failed for the",
    "Unable to load script",
    "was blocked because of a disallowed MIME type",
)
_REMOTE_UNLOADED = re.compile(r"Loading (?:failed for the [^“]*|module from )“(https?://[^”]*)”")
# Firefox remarks on answers that arrive after a page has gone, which is no fault of the page's.
_AFTER_UNLOAD = re.compile(r"after context unloaded|while context is inactive|destroyed before query")


# Firefox logs these as if they had been thrown, and the call returns as usual.
_ONLY_LOGGED = re.compile(r"(Error: )?(Unknown localization message|Warning processing) ")


class Observer:
    def __init__(self, journal: Journal) -> None:
        self.package: Package | None = None
        self.opened: str | None = None
        self._journal = journal

    def on_event(self, event: dict[str, Any]) -> None:
        when = event.get("time", 0) / 1000
        match event["type"]:
            case "installed":
                self._journal.clear()
                self._journal.began = when
            case "dialog":
                self._journal.dialogs.append(Dialog(event["kind"], event["message"]))
            case "overflow":
                self._journal.logs_seen += event.get("log", 0)
                self._journal.dropped["uncaught"] += event.get("error", 0)
            case "log":
                self._journal.add_log(LogRow(when, self._place(event), event["level"], event["text"]))
            case "host-error":
                self._journal.add_host_error(event["message"])
            case "logged-error":
                self._journal.add_logged_error(LogRow(when, self._place(event), "error", event["text"]))
            case "call":
                name, seconds = f"chrome.{event['name']}", event["took"] / 1000
                call = Call(when, self._place(event), name, seconds, event.get("error"), event["emulated"])
                self._journal.add_call(call)
            case "asked":
                self._journal.add_files_asked([file_of(event["file"])], self._place(event))
            case "selectors":
                self._journal.add_selector_rows(json.loads(event["rows"]))
            case "injected":
                self._journal.ran.expect_injection(event["text"])
            case "late-listener":
                self._journal.late_listeners[_chromes_name(event["name"])] = self._place(event)
            case "late-reply":
                self._journal.add_late_reply(when, self._place(event))
            case "heard":
                self._journal.events_heard[_chromes_name(event["name"])] += 1
            case "handled":
                self._journal.retract_rejection(self._place(event).source, event["reason"])
            case "error" if remote := _REMOTE_UNLOADED.match(event["message"]):
                self._journal.add_problem(Problem(when, self._place(event), "notice", remote_script_notice(remote[1])))
            case "error":
                if kind := _kind_of(event):
                    self._journal.add_problem(Problem(when, self._place(event), kind, event["message"].strip()))

    def on_failed_request(self, failed: FailedRequest) -> None:
        made_at = {"url": failed.script, "line": failed.line, "column": failed.column}
        self._journal.add_failed_request(failed, self._place({"view": failed.view, "page": failed.page, **made_at}))

    def on_coverage(self, script: dict[str, Any]) -> None:
        ran, spans = self._journal.ran, [(start, end) for start, end in script["spans"]]
        # Firefox hides the name of a file that runs in the page's own world, so its length has to tell.
        for file in (file_of(url) for url in ([script["url"]] if script["url"] else script["files"]) if url):
            with suppress(OSError):
                data = self.package.read(file).removeprefix(codecs.BOM_UTF8) if self.package else b""
                # SpiderMonkey counts in the units that it was given. A page with no charset reads its scripts wrongly.
                misread = data.decode("cp1252", "replace").replace("\ufffd", "\x81").encode()
                if given := next((one for one in (data, misread) if len(one) == script["length"]), None):
                    return ran.add_in_file(file, spans_in_utf16(given, spans))
                if utf16_length(data.decode(errors="replace")) == script["length"] or script["url"]:
                    return ran.add_in_file(file, spans)
        return ran.add_unnamed(script["firstEnd"], spans)

    def _place(self, event: dict[str, Any]) -> Place:
        view, page = event["view"], event.get("page")
        if view in (BACKGROUND, GUEST, HOST):
            source = view
        else:
            source = self.package.surface_at(page or "", self.opened) if self.package else "page"
        file = file_of(event["url"]) if event.get("url") else None
        if file == "_generated_background_page.html":
            file = None
        line, column = (event.get("line") or None, event.get("column") or None) if file else (None, None)
        return Place(source, file, line, column, page if source == GUEST else None)


def _chromes_name(event: str) -> str:
    namespace, _, name = event.partition(".")
    return f"{_CHROMES_NAMESPACES.get(namespace, namespace)}.{name}"


def _kind_of(event: dict[str, Any]) -> ProblemKind | None:
    message, category = event["message"], event["category"]
    if any(sign in message for sign in _UNLOADED):
        return "load"
    if event["warning"] or _AFTER_UNLOAD.search(message):
        return None
    if _ONLY_LOGGED.match(message):
        return "notice"
    if message.startswith("Unchecked lastError"):
        return "last-error"
    if category.startswith("CSP"):
        # A blocked eval also throws, and libraries probe for it inside `try`. Uncaught, it is reported as such.
        return "notice" if "Eval" in category or "ReportOnly" in category else "csp"
    if category.startswith("CORS"):
        return None
    return "uncaught" if _SCRIPT_CATEGORY.search(category) or not category else "notice"
