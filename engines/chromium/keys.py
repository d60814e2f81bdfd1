"""Trusted key presses."""

from engines.chromium.cdp import Target

_MODIFIERS = {"Alt": 1, "Ctrl": 2, "Command": 4, "Shift": 8}
_NAMED_KEYS = {
    "Backspace": 8, "Enter": 13, "Space": 32, "Page Up": 33, "Page Down": 34, "End": 35, "Home": 36,
    "Left Arrow": 37, "Up Arrow": 38, "Right Arrow": 39, "Down Arrow": 40, "Ins": 45, "Del": 46,
    "Comma": 188, "Period": 190,
}  # fmt: skip


async def type_text(target: Target, text: str) -> None:
    if not text:
        await _press(target, key="Backspace", windowsVirtualKeyCode=_NAMED_KEYS["Backspace"])
    for letter in text:
        if letter == "\n":
            await _press(target, key="Enter", code="Enter", text="\r", windowsVirtualKeyCode=_NAMED_KEYS["Enter"])
        elif letter.isascii() and letter.isprintable():
            code = ord(letter.upper()) if letter.isalnum() or letter == " " else 0
            await _press(target, key=letter, text=letter, windowsVirtualKeyCode=code)
        else:
            await target.send("Input.insertText", text=letter)


async def press_shortcut(target: Target, shortcut: str) -> bool:
    """Return whether `shortcut`, as `commands.getAll` spells it, is one that can be pressed."""
    *modifiers, key = shortcut.split("+")
    code = ord(key) if len(key) == 1 and key.isascii() and key.isalnum() else _NAMED_KEYS.get(key)
    if not code or not set(modifiers) <= _MODIFIERS.keys():
        return False
    # The browser's own shortcuts listen to the native code.
    held = sum(_MODIFIERS[name] for name in modifiers)
    await _press(target, modifiers=held, windowsVirtualKeyCode=code, nativeVirtualKeyCode=code)
    return True


async def _press(target: Target, **key: object) -> None:
    await target.send("Input.dispatchKeyEvent", type="keyDown" if "text" in key else "rawKeyDown", **key)
    await target.send("Input.dispatchKeyEvent", type="keyUp", **key)
