"""How an extension exports its data and imports it again, by what exploring has seen."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from engines.page_controls import PageControl
from orchestrator.harness.actions.expecting_effects import ExpectDownload
from orchestrator.harness.actions.interacting import Click, Press, Select, Upload
from orchestrator.harness.actions.showing import Open
from orchestrator.verify.checks.saving.controls import is_button, words_of
from orchestrator.verify.checks.saving.views import WAIT, View, clicked_in
from orchestrator.verify.checks.support.ways import ESCAPE
from orchestrator.verify.record.offers import PageControls
from orchestrator.verify.record.trace import Actions, Trace

COPY, PASTE = Press(("Ctrl+c",)), Press(("Ctrl+v",))
SETTINGS = re.compile(r"\b(settings?|options|config\w*|pref\w*|back ?up|all|everything)\b")

_EXPORTS = re.compile(r"\b(export\w*|back ?up|download)\b|导出|экспорт")
_IMPORTS = re.compile(r"\b(import\w*|restore|load|upload)\b|导入|импорт")
_RESETS = re.compile(r"\b(defaults?|reset|factory)\b")
_SAY_NOTHING = re.compile(
    r"\b(to|from|as|an?|the|my|file|json|text|data|save|copy|paste|clipboard|choose|btn|button)\b"
)
_NEAR = 2
_READ_ONLY = "textarea[readonly]"

Medium = Literal["file", "text"]


@dataclass(frozen=True)
class Transfer:
    """`exporting` is done in `view`. `importing` starts by opening its page."""

    view: View
    exporting: Actions
    importing: Actions


@dataclass(frozen=True)
class _End:
    view: View
    control: PageControl
    medium: Medium
    actions: Actions

    @property
    def words(self) -> str:
        return words_of(self.control.label or self.control.hint)


def subject_of(words: str) -> set[str]:
    """What an export's or an import's label says that it is for."""
    for pattern in (SETTINGS, _EXPORTS, _IMPORTS, _SAY_NOTHING):
        words = pattern.sub("", words)
    return set(words.split())


def transfers_in(traces: Sequence[Trace], views: Sequence[View]) -> list[Transfer]:
    """Each export with the import that is for the same thing. That of the settings comes first."""
    imports = [end for view in views for end in _imports_in(view)]
    transfers = []
    for export in sorted(_exports_in(traces, views), key=lambda one: not SETTINGS.search(one.words)):
        fitting = [one for one in imports if one.medium == export.medium and _is_for_the_same(export, one)]
        if fitting:
            chosen = min(fitting, key=lambda one: _distance(export, one))
            imports.remove(chosen)
            transfers.append(Transfer(export.view, export.actions, (*chosen.view.way, WAIT, *chosen.actions)))
    return transfers


def _exports_in(traces: Sequence[Trace], views: Sequence[View]) -> Iterator[_End]:
    """A button that made a download or a text, or one that is named so and that exploring had no time for."""
    made: dict[tuple[str, str], tuple[Medium, Actions] | None] = {}
    for key, outcome in (row for trace in traces for row in _clicks_in(trace)):
        made[key] = made.get(key) or outcome
    download: tuple[Medium, Actions] = "file", (ExpectDownload("*"),)
    has_downloads = download in made.values() or any(
        step.seen.effects.get("downloads") for trace in traces for step in trace.steps
    )
    for view in views:
        for control in (one for one in view.controls if is_button(one) and one.selector):
            key, words = (view.page, control.path), words_of(control.hint)
            is_named = _EXPORTS.search(words) and not _IMPORTS.search(words)
            outcome = made.get(key)
            if is_named and not outcome:
                is_file = has_downloads or key not in made
                outcome = download if is_file else ("text", (Select(_READ_ONLY), COPY))
            if outcome and (is_named or (outcome == download and not _IMPORTS.search(words))):
                yield _End(view, control, outcome[0], (Click(control.selector), WAIT, *outcome[1]))


def _clicks_in(trace: Trace) -> Iterator[tuple[tuple[str, str], tuple[Medium, Actions] | None]]:
    """Each click's page and control, with what it made and the actions that then take hold of that."""
    page: PageControls | None = None
    key, downloads, clipboard = None, "", ""
    for step in (one for one in trace.steps if one.is_exploring and one.is_done):
        if page and (clicked := clicked_in(page, step)):
            yield (key := (page.name, clicked.path)), None
        elif not isinstance(step.action, type(WAIT)):
            key = None
        if not step.seen.offers:
            continue
        now, effects = step.seen.offers.page, step.seen.effects
        before = {(one.path, one.value) for one in page.controls} if page else set()
        filled = [one for one in (now.controls if now else ()) if one.kind == "textarea" and one.value and one.selector]
        filled = [one for one in filled if (one.path, one.value) not in before]
        if key and effects.get("downloads", "") != downloads:
            yield key, ("file", (ExpectDownload("*"),))
        elif key and effects.get("clipboard", "") != clipboard:
            yield key, ("text", ())
        elif key and filled:
            yield key, ("text", (Select(filled[0].selector), COPY))
        page, downloads, clipboard = now, effects.get("downloads", ""), effects.get("clipboard", "")


def _imports_in(view: View) -> Iterator[_End]:
    usable = [one for one in view.controls if one.selector]
    buttons = [one for one in usable if is_button(one) and _is_named_for_importing(one)]
    saving: Actions = ()
    if view.saves:
        save = Click(view.saves[0].selector, accept=True)
        # A notice of the import may cover the button. In a popup, Escape would close the page.
        saving = (save, WAIT) if Open("popup") in view.way else (save, ESCAPE, save, WAIT)

    def end(control: PageControl, medium: Medium, *actions: Click | Upload | Select | Press) -> _End:
        return _End(view, control, medium, (*actions, WAIT, *saving))

    inputs = [one for one in usable if one.kind == "file"]
    for control in inputs:
        # The page may read the file only when the button beside it is pressed.
        beside = import_buttons_beside(control, usable)
        pressing = [Click(one.selector, accept=True) for one in beside[-1:] if "change" not in control.events]
        if pressing or _is_named_for_importing(control) or len(inputs) == 1:
            named = beside[-1] if pressing and not control.label else control
            yield end(named, "file", Upload(control.selector, accept=True, download="*"), *pressing)
    for button in buttons:
        yield end(button, "file", Upload(button.selector, accept=True, download="*"))
        if areas := [one for one in usable if one.kind == "textarea"]:
            area = min(
                areas, key=lambda one: (not _is_named_for_importing(one), abs(usable.index(one) - usable.index(button)))
            )
            yield end(button, "text", Select(area.selector), PASTE, Click(button.selector, accept=True))


def import_buttons_beside(control: PageControl, controls: Sequence[PageControl]) -> list[PageControl]:
    at = controls.index(control)
    near = controls[max(at - _NEAR, 0) : at + _NEAR + 1]
    return [one for one in near if is_button(one) and _is_named_for_importing(one)]


def _is_named_for_importing(control: PageControl) -> bool:
    words = words_of(control.hint)
    return bool(_IMPORTS.search(words) and not _RESETS.search(words))


def _is_for_the_same(export: _End, imported: _End) -> bool:
    own, other = subject_of(export.words), subject_of(imported.words)
    if own and other:
        return bool(own & other)
    # One of them says no more than "Import". It does not fit a subject beside "Import settings".
    return not (own and SETTINGS.search(imported.words)) and not (other and SETTINGS.search(export.words))


def _distance(export: _End, imported: _End) -> tuple[bool, bool, int]:
    controls = export.view.controls
    apart = (
        abs(controls.index(export.control) - controls.index(imported.control)) if imported.view == export.view else 99
    )
    return subject_of(export.words) != subject_of(imported.words), imported.control.kind != "file", apart
