"""The moves that the controls of a page offer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from engines.base import is_own_address
from engines.page_controls import WHOLE_PAGE, PageControl
from orchestrator.harness.actions.interacting import Click, Drag, Hover, Press, Scroll, Select, Type
from orchestrator.verify.explore.inputs import fitting_value
from orchestrator.verify.explore.moves import AFTER_THE_OTHERS, AGAIN, AHEAD, FIRST, Location, Move, Variation
from orchestrator.verify.record.offers import PageControls
from orchestrator.verify.record.trace import Actions

_NOT_TYPED_INTO = ("button", "link", "select", "other", "checkbox", "radio", "file")
_PRESSES = {"click", "mousedown", "mouseup", "pointerdown", "pointerup"}
_HOVERS = {"mouseover", "mouseenter", "mousemove", "pointerover", "pointerenter", "pointermove"}
_KEYS = {"keydown", "keyup", "keypress"}
_UNDOES = re.compile(
    r"\b(delete|remove|clear|reset|close|cancel|stop|disable|log ?out|uninstall|back|exit)|[\xd7\u2715]", re.I
)
_SHOWS_MORE = re.compile(
    r"^(?!.*(save|export|import|restore)).*(advanced|more|show (all|full)|menu|settings|expand|new|add(?!ress|ition))",
    re.I,
)
_CONTROLS_OF_A_SMALL_PAGE = 15
_KEYS_IN_A_MODE = (("e", "ArrowDown", "Enter"), ("s", "w", "y"))
_CHOICES_AT_ONCE = 3
_FIELDS_FILLED_AGAIN = 3


def is_field(control: PageControl) -> bool:
    return control.kind not in _NOT_TYPED_INTO


def actions_now(move: Move, page: PageControls | None) -> Actions:
    """With the target that its control has now."""
    now = page.usable.get(move.needs) if page else None
    return with_target(move.actions, move.control, target_of(now)) if now and move.control else move.actions


def target_of(control: PageControl) -> str:
    if control.selector:
        return control.selector
    return f"text={control.label}" if control.kind in _NOT_TYPED_INTO else "role=textbox"


def with_target(actions: Actions, control: PageControl, new: str) -> Actions:
    old = target_of(control)

    def changed(action: Any) -> Any:
        return replace(action, **{name: new for name in ("target", "start") if getattr(action, name, None) == old})

    return tuple(map(changed, actions))


def moves_in(
    page: PageControls, controls: Sequence[PageControl], location: Location, keys: Sequence[str]
) -> Iterator[Move]:
    """Fields and choices come first, so that the buttons meet a form that has been filled."""
    named = [one for one in controls if one.selector or one.label or is_field(one)]
    for control in sorted(named, key=lambda one: (one.kind in ("button", "link", "other"), one.selector == WHOLE_PAGE)):
        is_tried_elsewhere = control.selector == WHOLE_PAGE and not page.is_own and "/" in page.name
        delay, needs = AFTER_THE_OTHERS * undoes(control) + is_tried_elsewhere, page.key_of(control)
        for actions, round_, twice in _uses_of(control, page, keys):
            # Each page of a set may have the same links to the others.
            is_only_a_link = (
                control.kind == "link"
                and not control.events
                and "#" not in control.href
                and is_own_address(control.href)
            )
            key = control.href.split("/", 3)[-1] if is_only_a_link else needs, with_target(actions, control, "*")
            yield Move(key, actions, location, round_ + delay, needs, 2 if twice else 1, control)
        if len(page.controls) > _CONTROLS_OF_A_SMALL_PAGE and _may_show_more(control):
            yield Move((AHEAD, needs), (Click(target_of(control)),), location, AHEAD, needs, control=control)


def _may_show_more(control: PageControl) -> bool:
    """On a large page it is also pressed before the fields are filled, which may take all the time."""
    is_button = control.kind in ("button", "other") and control.role != "tab" and control.selector != WHOLE_PAGE
    return is_button and not undoes(control) and _SHOWS_MORE.search(control.hint) is not None


def shortcut_moves(page: PageControls, location: Location, shortcuts: Sequence[str]) -> Iterator[Move]:
    """For a web page with a listener for keys. Escape leaves whatever mode a shortcut has entered."""
    whole = next((one for one in page.usable.values() if one.selector == WHOLE_PAGE), None)
    if whole is None or page.is_own or not _KEYS.intersection(whole.events):
        return
    for keys in shortcuts:
        actions = Press((keys,)), Press(("Escape",))
        # On a page with a video they may do other things than on the first.
        yield Move((keys, page.name.endswith("/media")), actions, location, FIRST, page.key_of(whole))


def continued(move: Move) -> Iterator[Move]:
    """A shortcut that ends with Escape, with more keys before that."""
    if len(move.actions) == 2 and isinstance(move.actions[0], Press) and move.actions[1] == Press(("Escape",)):
        for keys in _KEYS_IN_A_MODE:
            actions = (move.actions[0], *(Press((key,)) for key in keys), move.actions[1])
            yield replace(move, key=(Variation.CONTINUED, move.key, keys), actions=actions)


def undoes(control: PageControl) -> bool:
    """Whether it may take away what other controls work on."""
    return control.kind not in ("checkbox", "radio") and _UNDOES.search(control.hint) is not None


def refilling(page: PageControls) -> Actions:
    """For fields that an earlier button has emptied."""
    empty = [one for one in page.usable.values() if is_field(one) and not one.value and one.selector]
    return tuple(map(_filling, empty)) if len(empty) <= _FIELDS_FILLED_AGAIN else ()


def emptying(page: PageControls) -> Actions:
    filled = [
        one
        for one in page.usable.values()
        if is_field(one) and one.value and one.selector and one.kind not in ("range", "color")
    ]
    return tuple(Type(one.selector, "") for one in filled[:_FIELDS_FILLED_AGAIN])


def _filling(field: PageControl) -> Type:
    return Type(target_of(field), fitting_value(field))


def _uses_of(control: PageControl, page: PageControls, keys: Sequence[str]) -> Iterator[tuple[Actions, float, bool]]:
    target, events = target_of(control), set(control.events)
    if control.selector == WHOLE_PAGE:
        yield from ((actions, FIRST, False) for actions in _uses_of_whole_page(events, page, keys))
        return
    if control.kind == "select":
        for number, choice in enumerate(control.choices):
            yield (Type(target, choice),), FIRST + (number >= _CHOICES_AT_ONCE), False
    elif is_field(control):
        yield from _uses_of_field(control, keys)
    elif control.kind == "checkbox":
        yield (Click(target),), FIRST, False
    elif control.role == "tab":
        # What the other tabs hold is known early, and the checks can use it even if exploring has no time to.
        yield (Click(target),), AHEAD, False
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
    if "dragstart" in events and (goal := next((one for one in page.usable.values() if "drop" in one.events), None)):
        yield (Drag(target, target_of(goal)),), FIRST, False
    if events & _KEYS and control.kind == "other":
        yield from (((Click(target), Press((key,))), AFTER_THE_OTHERS, False) for key in keys)


def _uses_of_field(field: PageControl, keys: Sequence[str]) -> Iterator[tuple[Actions, float, bool]]:
    filling, events = _filling(field), set(field.events)
    is_picker = field.kind in ("range", "color")
    leaves = not is_picker and events & {"change", "blur", "focusout"}
    filled = (filling, *[Press(("Tab",))] * bool(leaves))
    yield filled, FIRST, False
    if is_picker:
        return
    pressed = keys if events & _KEYS else ["Enter"] * (field.kind not in ("textarea", "editable") and not leaves)
    yield from (((filling, Press((key,))), AFTER_THE_OTHERS, False) for key in pressed)
    if events:
        # Its page may have been opened anew, and emptying an empty field fires no event.
        yield (*filled, Type(filling.target, ""), Press(("Enter" if events & _KEYS else "Tab",))), AGAIN, False


def _is_worth_a_click(control: PageControl, page: PageControls) -> bool:
    has_listener = bool(_PRESSES.intersection(control.events))
    if control.kind == "link":
        # Any other scheme would ask for a program of the user's.
        is_web = control.href.startswith("http")
        return has_listener if is_web else bool(re.match(r"\w+-extension:|javascript:", control.href))
    return control.kind != "file" and (control.kind != "other" or has_listener)


def _uses_of_whole_page(events: set[str], page: PageControls, keys: Sequence[str]) -> Iterator[Actions]:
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
