"""Trusted key presses."""

import asyncio
import sys
from itertools import groupby

from engines.chromium.cdp import Json, Target
from engines.chromium.mac_keys import mac_fields
from engines.keyboard import Key, parse_key

_MODIFIER_BITS = {"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}
_MODIFIER_CODES = {"Alt": 18, "Control": 17, "Meta": 91, "Shift": 16}


async def type_text(target: Target, text: str) -> None:
    if not text:
        await _send(target, _tap(parse_key("Backspace")))
    for has_keys, letters in groupby(
        text, lambda letter: letter == "\n" or (letter.isascii() and letter.isprintable())
    ):
        if has_keys:
            await _send(target, [event for one in letters for event in _tap(parse_key(one.replace("\n", "Enter")))])
        else:
            for letter in letters:
                await target.send("Input.insertText", text=letter)


async def press(target: Target, key: Key) -> None:
    """With its modifiers' own events, and as a shortcut of the browser's or the extension's if it is one."""
    held = [
        {"key": name, "code": f"{name}Left", "windowsVirtualKeyCode": _MODIFIER_CODES[name]} for name in key.modifiers
    ]
    for count, modifier in enumerate(held, 1):
        await target.send(
            "Input.dispatchKeyEvent", type="rawKeyDown", modifiers=_bits(key.modifiers[:count]), **modifier
        )
    # Only a key with a native code reaches the browser's shortcuts. Linux never reads the code's value.
    for event in _tap(key, **(mac_fields(key) if sys.platform == "darwin" else {"nativeVirtualKeyCode": key.key_code})):
        await _send(target, [event])
    for count, modifier in reversed(list(enumerate(held))):
        await target.send("Input.dispatchKeyEvent", type="keyUp", modifiers=_bits(key.modifiers[:count]), **modifier)


async def _send(target: Target, events: list[Json]) -> None:
    """All at once, as Firefox gets them, so that the page is not drawn again after each."""
    await asyncio.gather(*(target.send("Input.dispatchKeyEvent", **event) for event in events))


def _tap(key: Key, **extra: object) -> list[Json]:
    event = {"key": key.key, "code": key.code, "windowsVirtualKeyCode": key.key_code, "modifiers": _bits(key.modifiers)}
    text = "\r" if key.key == "Enter" else key.key
    types_text = len(text) == 1 and set(key.modifiers) <= {"Shift"}
    down = {"type": "keyDown", "text": text} if types_text else {"type": "rawKeyDown"}
    released = {name: value for name, value in extra.items() if name != "commands"}
    return [{**down, **event, **extra}, {"type": "keyUp", **event, **released}]


def _bits(modifiers: tuple[str, ...]) -> int:
    return sum(_MODIFIER_BITS[name] for name in modifiers)
