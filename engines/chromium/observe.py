"""Turn DevTools events into the journal's rows, keeping those that are the extension's."""

import json
import re
import time
from collections import OrderedDict, deque
from collections.abc import Iterator
from dataclasses import replace

from engines.base import Package, file_of
from engines.chromium.cdp import Json, Target
from engines.chromium.instrument import MARKER, PRELUDE_FILE, SELECTORS_MARKER
from engines.chromium.menu_items import note_menu_call
from engines.controls import Notification
from engines.events import (
    BACKGROUND,
    GUEST,
    HOST,
    PERMISSION_PROMPT,
    PROBLEMS_KEPT,
    UNATTRIBUTED,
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

Frame = tuple[str, int | None, int | None]

_STACK_FRAME = re.compile(r"^\s+at (?:.*\()?(?:async )?([\w-]+://\S+?):(\d+):(\d+)\)?$", re.MULTILINE)
_LEVELS = {"warning": "warn", "assert": "error", "error": "error", "info": "info", "debug": "debug"}
_THROWN_IN_CALLBACK = ("Error in event handler", "Error handling response", "Error in response to")
_NOTIFICATIONS_KEPT = 100
_PROMISE = "Uncaught (in promise)"
_FATAL = ("Uncaught", "Unchecked runtime.lastError", "An unknown error occurred when fetching", *_THROWN_IN_CALLBACK)


class Observer:
    def __init__(
        self, journal: Journal, package: Package, extension_id: str, first_line_shifts: dict[str, int]
    ) -> None:
        self.extension_id = extension_id
        self.origin = f"chrome-extension://{extension_id}"
        self.package = package
        self.opened: str | None = None
        self.journal = journal
        self.notifications: dict[str, Notification] = {}
        self.menu_items: dict[str, Json] = {}
        """The properties that the extension has given each. Chromium has no call that lists them."""
        self.first_line_shifts = first_line_shifts
        self._rejections: OrderedDict[tuple[str, int], Problem] = OrderedDict()
        self._retracted: deque[str] = deque(maxlen=PROBLEMS_KEPT)

    @property
    def _can_inject(self) -> bool:
        """Into the page's own world, where an error with no address may as well be the page's."""
        manifest = self.package.manifest
        in_main_world = any(script.get("world") == "MAIN" for script in manifest.get("content_scripts", []))
        return in_main_world or bool(
            {"scripting", "userScripts"}.intersection(map(str, manifest.get("permissions", [])))
        )

    def owns(self, url: str) -> bool:
        return url == self.origin or url.startswith(self.origin + "/")

    def shows_extension(self, target: Target) -> bool:
        """An override page keeps its chrome:// address, so its context has to tell."""
        own_document = (
            self.owns(context["origin"]) and context.get("auxData", {}).get("isDefault")
            for context in target.contexts.values()
        )
        return self.owns(target.url.removeprefix("blob:")) or any(own_document)

    def source_of(self, target: Target, context_id: int | None) -> str | None:
        """None for the host page's own world, where only a row's stack can tell whose it is."""
        if self.shows_extension(target):
            if target.info["type"] == "service_worker":
                return BACKGROUND
            if not self.owns(target.url):
                return self.opened or "newtab"
            offscreen = target.info["type"] == "background_page"
            return "offscreen" if offscreen else self.package.surface_at(target.url, self.opened)
        return GUEST if self.owns(target.contexts.get(context_id or 0, {}).get("origin", "")) else None

    def on_event(self, target: Target, method: str, params: Json) -> None:
        match method:
            case "Runtime.consoleAPICalled":
                self._on_console(target, params)
            case "Runtime.exceptionThrown":
                self._on_exception(target, params["timestamp"] / 1000, params["exceptionDetails"])
            case "Runtime.exceptionRevoked":
                if problem := self._rejections.pop((target.id, params["exceptionId"]), None):
                    self.journal.retract_rejection(problem.place.source, problem.message)
                    self._retracted.append(problem.message)
            case "Network.requestWillBeSent" if self.owns(url := params["request"]["url"]):
                self.journal.add_files_asked(
                    [file_of(url)], self._place(target, self.source_of(target, None) or GUEST, [])
                )
            case "Log.entryAdded":
                self._on_log_entry(target, params["entry"])

    def on_failed_request(self, failed: FailedRequest) -> None:
        is_own = self.owns(failed.page.removeprefix("blob:"))
        source = failed.view or (self.package.surface_at(failed.page, self.opened) if is_own else GUEST)
        place = self._place(None, source, [(failed.script, failed.line, failed.column)])
        self.journal.add_failed_request(failed, place if is_own else replace(place, page=failed.page))

    def add_missed_errors(self, errors: list[Json]) -> None:
        """Take from chrome://extensions what a page or worker threw and then vanished with, before we reached it."""
        seen = {problem.message for problem in self.journal.problems}.union(self._retracted) if errors else set()
        for error in errors:
            message = _headline(error["message"])
            if message in seen or not message.startswith(_FATAL) or any(_same_error(message, other) for other in seen):
                continue
            context = error["contextUrl"]
            source = self.package.surface_at(context, self.opened) if self.owns(context) or not context else GUEST
            frames = [(frame["url"], frame["lineNumber"], frame["columnNumber"]) for frame in error["stackTrace"]]
            place = self._place(None, BACKGROUND if error.get("isServiceWorker") else source, frames)
            self._add(time.time(), place, "uncaught", message)

    def _on_console(self, target: Target, params: Json) -> None:
        source = self.source_of(target, params["executionContextId"])
        arguments = params["args"]
        if len(arguments) == 2 and arguments[0].get("value") == MARKER:
            for row in json.loads(arguments[1]["value"]):
                self._on_prelude_row(target, source or GUEST, row)
            return
        if len(arguments) == 2 and arguments[0].get("value") == SELECTORS_MARKER:
            self.journal.add_selector_rows(json.loads(arguments[1]["value"]))
            return
        frames = list(_call_frames(params))
        if source is None and not any(self.owns(url) for url, _, _ in frames):
            if not target.url.startswith("http"):
                return
            # Code with no address was injected or evaluated, by the extension or by the page.
            source = HOST if any(url for url, _, _ in frames) else UNATTRIBUTED
        text = _formatted(arguments)
        level = _LEVELS.get(params["type"], "log")
        place = self._place(target, source or GUEST, frames)
        row = LogRow(params["timestamp"] / 1000, place, level, text)
        self.journal.add_log(row)
        for stack in (one.get("description", "") for one in arguments if one.get("subtype") == "error"):
            raised_at = self._place(target, place.source, list(_text_frames(stack)))
            self.journal.add_logged_error(replace(row, place=raised_at, text=_headline(stack)))

    def _on_prelude_row(self, target: Target, source: str, row: Json) -> None:
        place = self._place(target, source, list(_text_frames(row.get("stack") or "")))
        if "name" in row:
            seconds = (row["ended"] - row["started"]) / 1000
            call = Call(row["started"] / 1000, place, row["name"], seconds, row.get("error"), "emulated" in row)
            self.journal.add_call(call)
        elif "held" in row:
            self.journal.logs_seen += row["skipped"]
            for held in row["held"]:
                self.journal.add_log(LogRow(held["time"] / 1000, place, held["level"], held["text"]))
        elif "prompt" in row:
            self.journal.dialogs.append(Dialog(PERMISSION_PROMPT, row["prompt"]))
        elif "notification" in row:
            self._note_notification(row["notification"])
        elif "menu" in row:
            note_menu_call(self.menu_items, row)
        elif "injected" in row:
            self.journal.ran.expect_injection(row["injected"])
        elif "lateListener" in row:
            self.journal.late_listeners[row["lateListener"]] = place
        elif "lateReply" in row:
            self.journal.add_late_reply(row["lateReply"] / 1000, place)
        elif "heard" in row:
            self.journal.events_heard[row["heard"]] += 1
        elif "unchecked" in row:
            self._add(time.time(), place, "last-error", f"Unchecked runtime.lastError: {row['unchecked']}")
        elif self.owns(row["unloaded"]):
            page = replace(place, file=None if source == GUEST else file_of(target.url))
            self._add(time.time(), page, "load", f"The script {file_of(row['unloaded'])} did not load.")
        elif source != GUEST and row["unloaded"].startswith("http"):
            page = replace(place, file=file_of(target.url))
            self._add(time.time(), page, "notice", remote_script_notice(row["unloaded"]))

    def _note_notification(self, given: Json) -> None:
        """An update gives only the parts that change."""
        before = self.notifications.pop(given["id"], Notification(given["id"], "", ""))
        self.notifications[given["id"]] = replace(before, **given)
        if len(self.notifications) > _NOTIFICATIONS_KEPT:
            del self.notifications[next(iter(self.notifications))]

    def _on_exception(self, target: Target, when: float, details: Json) -> None:
        source = self.source_of(target, details.get("executionContextId"))
        thrown = details.get("exception", {})
        reported: Frame = (details.get("url", ""), details["lineNumber"] + 1, details["columnNumber"] + 1)
        frames = [*_text_frames(thrown.get("description", "")), *_call_frames(details), reported]
        # A function injected into the page's own world has no address at all.
        if source is None and any(url for url, _, _ in frames) and not any(self.owns(url) for url, _, _ in frames):
            if any(url.startswith("http") for url, _, _ in frames):
                self.journal.add_host_error(_shown(thrown) if thrown else details["text"])
            return
        if source is None and not any(url for url, _, _ in frames) and not self._can_inject:
            return
        if details["text"].startswith(_PROMISE) and not details.get("stackTrace") and reported[1:] == (1, 1):
            frames.pop()
        lead = details["text"] if details["text"] in ("Uncaught", _PROMISE) else None
        message = f"{lead} {_shown(thrown)}" if lead else details["text"]
        problem = Problem(when, self._place(target, source or GUEST, frames), "uncaught", _headline(message))
        self.journal.add_problem(problem)
        self._rejections[target.id, details["exceptionId"]] = problem
        if len(self._rejections) > PROBLEMS_KEPT:
            self._rejections.popitem(last=False)

    def _on_log_entry(self, target: Target, entry: Json) -> None:
        text, url = entry["text"], entry.get("url", "")
        line = entry["lineNumber"] + 1 if "lineNumber" in entry else None
        frames = [*_text_frames(text), *_call_frames(entry), (url, line, None)]
        source = self.source_of(target, None)
        kind = _kind_of(entry)
        named = any(self.owns(url) for url, _, _ in frames) or self.origin in text
        if kind is None or not (source or named or kind in ("last-error", "uncaught")):
            return
        if entry["source"] == "network":
            if not self.owns(url) or url.endswith("/favicon.ico"):
                return
            text, frames = f"{text} ({file_of(url)})", []
            self.journal.add_files_asked([file_of(url)], self._place(target, source or GUEST, []))
        if kind == "last-error":
            frames = []
        self._add(entry["timestamp"] / 1000, self._place(target, source or GUEST, frames), kind, _headline(text))

    def _add(self, when: float, place: Place, kind: ProblemKind, message: str) -> None:
        self.journal.add_problem(Problem(when, place, kind, message))

    def _place(self, target: Target | None, source: str, frames: list[Frame]) -> Place:
        page = target.url if target and source == GUEST else None
        for url, line, column in frames:
            if self.owns(url) and (file := file_of(url)) != PRELUDE_FILE:
                # A new popup or Web Worker may report before it has an address. No content script runs in either.
                if source == GUEST and target and (target.is_web_worker or not target.url):
                    source, page = self.package.surface_at(url, self.opened), None
                if line == 1 and column:
                    column = max(column - self.first_line_shifts.get(file, 0), 1)
                return Place(source, file, line, column, page)
        return Place(source, page=page)


def _kind_of(entry: Json) -> ProblemKind | None:
    text = entry["text"]
    if entry["level"] != "error" or "report-only" in text.lower():
        return None
    if text.startswith("Unchecked runtime.lastError"):
        return "last-error"
    if text.startswith(("Uncaught", *_THROWN_IN_CALLBACK)):
        return "uncaught"
    if "Content Security Policy" in text and re.search("violates|Refused", text):
        return "csp"
    return "notice"


def _same_error(listed: str, reported: str) -> bool:
    """The two sources print a thrown object differently, and only an error or a string alike."""
    return listed == reported or (
        reported.startswith("Uncaught") and re.search(r"#<\w+>$|\[object \w+]$", listed) is not None
    )


def _call_frames(holder: Json) -> Iterator[Frame]:
    for frame in holder.get("stackTrace", {}).get("callFrames", []):
        yield frame["url"], frame["lineNumber"] + 1, frame["columnNumber"] + 1


def _text_frames(stack: str) -> Iterator[Frame]:
    for url, line, column in _STACK_FRAME.findall(stack):
        yield url, int(line), int(column)


def _headline(message: str) -> str:
    return message.split("\n    at ")[0].strip()


def _formatted(arguments: list[Json]) -> str:
    words = deque(map(_shown, arguments))

    def substitute(found: re.Match[str]) -> str:
        word = words.popleft() if words else found[0]
        return "" if found[0] == "%c" else word

    if len(words) > 1 and arguments[0]["type"] == "string":
        words.appendleft(re.sub("%[sdifoOc]", substitute, words.popleft()))
    return " ".join(words)


def _shown(value: Json) -> str:
    """A console argument as one line, much as DevTools folds it."""
    if "value" in value:
        return value["value"] if isinstance(value["value"], str) else json.dumps(value["value"])
    preview = value.get("preview")
    if not preview or value.get("subtype") not in (None, "array"):
        return _headline(value.get("description") or value["type"])
    is_array = value.get("subtype") == "array"
    items = [
        ("" if is_array else f"{item['name']}: ")
        + (json.dumps(item["value"], ensure_ascii=False) if item["type"] == "string" else item.get("value", ""))
        for item in preview["properties"]
    ]
    inside = ", ".join([*items, "…"] if preview["overflow"] else items)
    return f"[{inside}]" if is_array else f"{{{inside}}}"
