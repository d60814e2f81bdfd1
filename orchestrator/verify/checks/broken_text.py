"""`undefined`, `NaN` and their like, in what the extension shows or sends."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from urllib.parse import unquote_plus, urlsplit

from engines.base import file_of, is_own_address
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.expecting import Expectation, ExpectText
from orchestrator.harness.actions.expecting_effects import (
    ExpectBadge,
    ExpectClipboard,
    ExpectDownload,
    ExpectNotification,
    ExpectRequest,
    ExpectTab,
)
from orchestrator.harness.actions.expecting_elements import ExpectCount
from orchestrator.harness.actions.interacting import Upload
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.harness.actions.showing import AddRoute, Navigate, Open, UseTabs
from orchestrator.json_values import quoted
from orchestrator.notes import Note
from orchestrator.verify.checks.check import Check, Finding, Level, Runs
from orchestrator.verify.record.observer import WRITES
from orchestrator.verify.record.own_actions import LastWait
from orchestrator.verify.record.own_text import MESSAGE_PREFIX, words_in
from orchestrator.verify.record.trace import Conditions, Look, Step, Trace
from orchestrator.verify.record.words import Outlet, Sighting, Words
from orchestrator.workspace.settings import OPENABLE, Settings

NAME = "broken-text"

# What a timer replaces within this time, nobody has read.
_MOMENT_SECONDS = 0.5
# An error that the extension has caught and passed on is in the browser's words.
_ERROR_BEFORE = re.compile(r"(properties|property \S+) of $|can't access .*|(Type|Reference|Syntax)Error: .*")
_PASSES_IT_ON = re.compile(rf"{WRITES}|\.sendMessage$")
_ADVICE = {
    "undefined": "A missing value was put into a text. Mend its name, or give it a default.",
    "NaN": "A sum was made with something that is no number. Check the value first, or give it a default.",
    "[object Promise]": "A promise was put into a text. Await it first.",
    "[object": "An object was put into a text. Use one of its properties, or JSON.stringify.",
    "Invalid Date": "A date was made from a missing or unreadable value. Store and send dates as numbers.",
    MESSAGE_PREFIX: "Browsers replace such a name only in the manifest and in CSS. Use chrome.i18n.getMessage.",
}


@dataclass(frozen=True)
class _Use:
    """What the steps so far have done that may have brought a broken word about."""

    given: frozenset[str] = frozenset()
    direct_page: str | None = None
    """The page on show, if it was opened with no parameters."""
    needs_parameters: bool = False
    doubt: str | None = None

    def after(self, step: Step) -> "_Use":
        use, action = self, step.action
        if step.is_use and not isinstance(action, Expectation | LastWait):
            use = replace(use, given=use.given | {one.word for one in words_in(unquote_plus(action.line))})
        if isinstance(action, Open | Navigate | UseTabs) and step.is_done:
            is_direct = isinstance(action, Open) and action.surface not in OPENABLE and not {*"?#"} & {*action.surface}
            page = step.seen.opened_directly
            use = replace(
                use,
                direct_page=action.surface if isinstance(action, Open) and is_direct else None,
                needs_parameters=bool(page and (page.reads_its_address or not page.is_named)),
            )
        if isinstance(action, Upload):
            return replace(use, doubt="It may come from the file that was chosen.")
        if use.direct_page and any(map(_PASSES_IT_ON.search, step.seen.calls)):
            return replace(use, doubt=_opened_directly(use.direct_page))
        return use


def findings(runs: Runs) -> Iterator[Finding]:
    for trace in runs.first_traces:
        if trace.conditions != Conditions(trace.conditions.is_old_version):
            continue
        levels: dict[frozenset[object], Level] = {}
        for found in _in_trace(trace):
            if levels.get(found.keys) not in (Level.ERROR, found.level):
                levels[found.keys] = found.level
                yield found


def _in_trace(trace: Trace) -> Iterator[Finding]:
    use = _Use()
    for length, step in enumerate(trace.steps, 1):
        if step.is_exploring and isinstance(step.action, AddRoute):
            return
        use, words = use.after(step), step.seen.words
        if not (words and step.is_use) or use.needs_parameters:
            continue
        for one in words.broken:
            is_given = one.found.word in use.given or _ERROR_BEFORE.search(one.found.before)
            is_passing = one.outlet is Outlet.PAGE and _is_about_to_change(step)
            if not (is_given or is_passing or _may_come_from_a_placeholder(one, words, step)):
                yield _finding(one, trace, length, _doubt(one, use))


def _may_come_from_a_placeholder(one: Sighting, words: Words, step: Step) -> bool:
    """Our page lacks whatever the extension looks for in its real site."""
    is_content_scripts = one.is_on_host or (one.outlet is not Outlet.PAGE and not step.seen.surface)
    has_read = words.has_read_placeholder or (words.is_on_placeholder and is_content_scripts)
    return has_read and not one.found.word.startswith(MESSAGE_PREFIX)


def _is_about_to_change(step: Step) -> bool:
    if isinstance(step.action, PassTime | LastWait):
        return False
    timers = (one for one in step.seen.timers if one.age is None)
    return step.seen.has_work_left or any(max(one.delay or 0, one.due_in or 0) <= _MOMENT_SECONDS for one in timers)


def _doubt(one: Sighting, use: _Use) -> str | None:
    if one.follows_request and not one.found.word.startswith(MESSAGE_PREFIX):
        return f"It follows a request to {one.follows_request}, so it may come from the answer, or the lack of one."
    return _opened_directly(use.direct_page) if use.direct_page else use.doubt


def _opened_directly(page: str) -> str:
    return f"{page} was opened directly, with no parameters, which may be the cause."


def _finding(one: Sighting, trace: Trace, length: int, doubt: str | None) -> Finding:
    step, found = trace.steps[length - 1], one.found
    kind = next(start for start in _ADVICE if found.word.startswith(start))
    # The rest of an address, a header or a body may be a secret.
    line = (found.before.rpartition("\n")[2] + found.word + found.after.partition("\n")[0]).strip()
    reads = None if found.part != "text" and one.outlet is not Outlet.PAGE else _reading(one, " ".join(line.split()))
    is_on_surface = one.outlet is Outlet.PAGE and not one.is_on_host and step.seen.surface in OPENABLE
    note = Note(
        _message(one),
        "hands",
        surface=step.seen.surface if is_on_surface else None,
        explanation=trace.passwords.hide(" ".join(filter(None, [reads, _ADVICE[kind], doubt]))),
        kind=NAME,
    )
    return Finding(
        note,
        (trace.up_to(length) if step.is_exploring else trace,),
        length,
        frozenset([(one.outlet, _name_of(one), kind)]),
        Level.WARNING if doubt else Level.ERROR,
        runs_needed=1,
        last_line=_expectation(one, step),
    )


def _name_of(one: Sighting) -> str:
    if one.outlet is Outlet.PAGE:
        return one.place
    return file_of(one.place) if is_own_address(one.place) else urlsplit(one.place).netloc


def _message(one: Sighting) -> str:
    name, word = _name_of(one), quoted(one.found.word)
    seen = {
        Outlet.PAGE: f"The extension shows {word} in {name}",
        Outlet.BADGE: f"The badge shows {word}",
        Outlet.CLIPBOARD: f"The extension copies {word} to the clipboard",
        Outlet.DOWNLOAD: f"A download has {word} in its name",
        Outlet.TAB: f"The extension opens a tab at {name} with {word} in its {one.found.part}",
        Outlet.REQUEST: f"A request to {name} has {word} in its {one.found.part}",
    }.get(one.outlet, f"A {one.outlet.value} shows {word}")
    return f"{seen}, where {'a message' if word[1:].startswith(MESSAGE_PREFIX) else 'a value'} was expected."


def _reading(one: Sighting, line: str) -> str:
    part, element = one.found.part, one.found.element
    where = "It" if not element else f"The {part}" if part == "document title" else f"The {part} of {element}"
    return f"{where} reads {quoted(line)}."


def _expectation(one: Sighting, step: Step) -> Action[Outcome] | None:
    """This check judges a scenario too, so where no expectation fits, the steps fail once their timers have run."""
    found, on_host = one.found, one.is_on_host and step.seen.surface is not None
    whole_word = re.split(r"\W", found.before)[-1] + found.word + re.split(r"\W", found.after)[0]
    encoded = re.sub(r"\W", "*", found.word).strip("*")
    site = "*" if is_own_address(one.place) else f"{urlsplit(one.place).netloc}/*"
    address = f"{site}{'' if encoded.split('*')[0] in urlsplit(one.place).path else '?*'}{encoded}*"
    match one.outlet, found.part.split():
        case Outlet.PAGE, ["text"]:
            return ExpectText(text=whole_word, host=on_host, absent=True, timeout=0)
        case Outlet.PAGE, [attribute] if attribute != "value":
            return ExpectCount(f'[{attribute}*="{found.word}"]', 0, frames=one.is_framed, host=on_host, timeout=0)
        case Outlet.BADGE, _:
            return ExpectBadge(f"*{found.word}*", absent=True, timeout=0)
        case Outlet.NOTIFICATION, _:
            return ExpectNotification(whole_word, absent=True, timeout=0)
        case Outlet.CLIPBOARD, _:
            return ExpectClipboard(whole_word, absent=True, timeout=0)
        case Outlet.DOWNLOAD, _:
            return ExpectDownload(f"*{found.word}*", absent=True, timeout=0)
        case Outlet.TAB, ["address"]:
            return ExpectTab(address, absent=True, timeout=0)
        case Outlet.REQUEST, ["address"]:
            return ExpectRequest(address, absent=True, timeout=0)
        case Outlet.REQUEST, ["body"]:
            return ExpectRequest(site, body=found.word, absent=True, timeout=0)
        case Outlet.REQUEST, ["header", name]:
            return ExpectRequest(site, header=(f"{name}=*{found.word}*",), absent=True, timeout=0)
    return PassTime(Settings().settle) if isinstance(step.action, PassTime | LastWait) else None


CHECK = Check(
    NAME,
    findings,
    finds={Level.ERROR: "It shows or sends undefined, NaN, [object Object], Invalid Date or __MSG_x__."},
    each_step=Look.WORDS,
    judges_all_use=True,
)
