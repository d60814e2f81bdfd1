"""The moves that the controls of a page offer."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from engines.page_controls import WHOLE_PAGE, PageControl
from orchestrator.harness.actions.interacting import Click, Drag, Hover, Press, Scroll, Select, Type
from orchestrator.verify.explore.inputs import fitting_value
from orchestrator.verify.explore.moves import AFTER_THE_OTHERS, AGAIN, FIRST, Move, Place, Steps

_NOT_TYPED_INTO = ("button", "link", "select", "other", "checkbox", "radio", "file")
_PRESSES = {"click", "mousedown", "mouseup", "pointerdown", "pointerup"}
_HOVERS = {"mouseover", "mouseenter", "mousemove", "pointerover", "pointerenter", "pointermove"}
_KEYS = {"keydown", "keyup", "keypress"}
_UNDOES = re.compile(
    r"\b(delete|remove|clear|reset|close|cancel|stop|disable|log ?out|uninstall|back|exit)|[\xd7\u2715]", re.I
)
_VARYING = re.compile(r"[0-9a-f-]{8,}|\d+")
_CHOICES_AT_ONCE = 3
_FIELDS_FILLED_AGAIN = 3


@dataclass(frozen=True)
class ShownPage:
    """`name` is a packaged page's file, or a site. `is_own`: it is one of the extension's."""

    name: str
    is_own: bool
    controls: tuple[PageControl, ...]

    def offer(self, control: PageControl) -> Hashable:
        # A page that changes its views may put another button in the same place.
        label = _VARYING.sub("", control.label) if control.kind in ("button", "link") else ""
        return self.name, (control.path, control.in_frame, label)

    def steps_of(self, move: Move) -> Steps:
        """With the target that its control has now."""
        now = next((one for one in self.controls if self.offer(one) == move.needs), None)
        return with_target(move.steps, move.control, target_of(now)) if now and move.control else move.steps

    @property
    def fields(self) -> list[PageControl]:
        return [one for one in self.controls if one.kind not in _NOT_TYPED_INTO]


def target_of(control: PageControl) -> str:
    if control.selector:
        return control.selector
    return f"text={control.label}" if control.kind in _NOT_TYPED_INTO else "role=textbox"


def with_target(steps: Steps, control: PageControl, new: str) -> Steps:
    old = target_of(control)

    def changed(step: Any) -> Any:
        return replace(step, **{name: new for name in ("target", "start") if getattr(step, name, None) == old})

    return tuple(map(changed, steps))


def shape_of(control: PageControl) -> tuple[str, str]:
    """Its path and its label, without what tells one row of a list from the next."""
    return _VARYING.sub("", control.path), _VARYING.sub("", control.hint)


def moves_in(page: ShownPage, place: Place, keys: Sequence[str]) -> Iterator[Move]:
    """Fields and choices come first, so that the buttons meet a form that has been filled."""
    usable = [one for one in page.controls if one.selector or one.label or one.kind not in _NOT_TYPED_INTO]
    for control in sorted(
        usable, key=lambda one: (one.kind in ("button", "link", "other"), one.selector == WHOLE_PAGE)
    ):
        delay = AFTER_THE_OTHERS * undoes(control)
        for steps, round_, twice in _uses_of(control, page, keys):
            offer = page.offer(control)
            key = offer, with_target(steps, control, "*")
            yield Move(key, steps, place, round_ + delay, offer, twice, control)


def undoes(control: PageControl) -> bool:
    """Whether it may take away what other controls work on."""
    return control.kind not in ("checkbox", "radio") and _UNDOES.search(control.hint) is not None


def refilling(page: ShownPage) -> Steps:
    """For fields that an earlier button has emptied."""
    empty = [one for one in page.fields if not one.value and one.selector]
    return tuple(map(_filling, empty)) if len(empty) <= _FIELDS_FILLED_AGAIN else ()


def emptying(page: ShownPage) -> Steps:
    filled = [one for one in page.fields if one.value and one.selector and one.kind not in ("range", "color")]
    return tuple(Type(one.selector, "") for one in filled[:_FIELDS_FILLED_AGAIN])


def _filling(field: PageControl) -> Type:
    return Type(target_of(field), fitting_value(field))


def _uses_of(control: PageControl, page: ShownPage, keys: Sequence[str]) -> Iterator[tuple[Steps, float, bool]]:
    target, events = target_of(control), set(control.events)
    if control.selector == WHOLE_PAGE:
        yield from ((steps, FIRST, False) for steps in _uses_of_whole_page(events, page, keys))
        return
    if control.kind == "select":
        for number, choice in enumerate(control.choices):
            yield (Type(target, choice),), FIRST + (number >= _CHOICES_AT_ONCE), False
    elif control.kind not in _NOT_TYPED_INTO:
        yield from _uses_of_field(control, keys)
    elif control.kind == "checkbox":
        yield (Click(target),), FIRST, False
    elif _is_worth_a_click(control, page):
        yield (Click(target),), FIRST, control.kind in ("button", "other")
    if "dblclick" in events:
        yield (Click(target, double=True),), FIRST, False
    if "contextmenu" in events:
        yield (Click(target, right=True),), FIRST, False
    if events & _HOVERS:
        yield (Hover(target),), FIRST, False
    if "scroll" in events:
        yield (Scroll(target, by=2000),), FIRST, False
    if "dragstart" in events and (goal := next((one for one in page.controls if "drop" in one.events), None)):
        yield (Drag(target, target_of(goal)),), FIRST, False
    if events & _KEYS and control.kind == "other":
        yield from (((Click(target), Press((key,))), AFTER_THE_OTHERS, False) for key in keys)


def _uses_of_field(field: PageControl, keys: Sequence[str]) -> Iterator[tuple[Steps, float, bool]]:
    filling, events = _filling(field), set(field.events)
    is_picker = field.kind in ("range", "color")
    leaves = not is_picker and events & {"change", "blur", "focusout"}
    yield (filling, *[Press(("Tab",))] * bool(leaves)), FIRST, False
    if is_picker:
        return
    pressed = keys if events & _KEYS else ["Enter"] * (field.kind not in ("textarea", "editable") and not leaves)
    yield from (((filling, Press((key,))), AFTER_THE_OTHERS, False) for key in pressed)
    if events:
        yield (Type(filling.target, ""), Press(("Enter" if events & _KEYS else "Tab",))), AGAIN, False


def _is_worth_a_click(control: PageControl, page: ShownPage) -> bool:
    has_listener = bool(_PRESSES.intersection(control.events))
    if control.kind == "link":
        # Any other scheme would ask for a program of the user's.
        is_web = control.href.startswith("http")
        return has_listener if is_web else bool(re.match(r"\w+-extension:|javascript:", control.href))
    return control.kind != "file" and (control.kind != "other" or has_listener)


def _uses_of_whole_page(events: set[str], page: ShownPage, keys: Sequence[str]) -> Iterator[Steps]:
    text = WHOLE_PAGE if page.is_own else "h1"
    if events & _KEYS:
        yield from ((Press((key,)),) for key in keys)
    if events & {"scroll", "wheel"}:
        yield (Scroll(),)
    if page.is_own:
        return
    if events & _HOVERS:
        yield (Hover(text), Hover("a"))
    if events & _PRESSES:
        yield (Click(text),)
    if events & {"mouseup", "pointerup", "selectionchange", "selectstart", "copy"}:
        yield (Select("p"), *[Press(("Ctrl+c",))] * ("copy" in events))
    if "dblclick" in events:
        yield (Click(text, double=True),)
    if "contextmenu" in events:
        yield (Click(text, right=True),)
    if events & {"input", "change", "focusin", "focus", "submit", *_KEYS}:
        yield (Type("input, textarea", "example"), Press(("Enter" if "submit" in events else "Tab",)))
