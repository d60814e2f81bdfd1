"""Trusted key presses."""

import sys

from engines.chromium.cdp import Target
from engines.chromium.mac_keys import mac_fields
from engines.keyboard import Key, parse_key

_MODIFIER_BITS = {"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}
_MODIFIER_CODES = {"Alt": 18, "Control": 17, "Meta": 91, "Shift": 16}


async def type_text(target: Target, text: str) -> None:
    if not text:
        await _tap(target, parse_key("Backspace"))
    for letter in text:
        if letter == "\n":
            await _tap(target, parse_key("Enter"))
        elif letter.isascii() and letter.isprintable():
            await _tap(target, parse_key(letter))
        else:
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
    await _tap(target, key, **(mac_fields(key) if sys.platform == "darwin" else {"nativeVirtualKeyCode": key.key_code}))
    for count, modifier in reversed(list(enumerate(held))):
        await target.send("Input.dispatchKeyEvent", type="keyUp", modifiers=_bits(key.modifiers[:count]), **modifier)


async def _tap(target: Target, key: Key, **extra: object) -> None:
    event = {"key": key.key, "code": key.code, "windowsVirtualKeyCode": key.key_code, "modifiers": _bits(key.modifiers)}
    text = "\r" if key.key == "Enter" else key.key
    if len(text) == 1 and set(key.modifiers) <= {"Shift"}:
        await target.send("Input.dispatchKeyEvent", type="keyDown", text=text, **event, **extra)
    else:
        await target.send("Input.dispatchKeyEvent", type="rawKeyDown", **event, **extra)
    extra.pop("commands", None)
    await target.send("Input.dispatchKeyEvent", type="keyUp", **event, **extra)


def _bits(modifiers: tuple[str, ...]) -> int:
    return sum(_MODIFIER_BITS[name] for name in modifiers)
