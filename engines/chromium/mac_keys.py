"""What a key press needs on macOS, where Chromium leaves shortcuts and editing keys to the system."""

from engines.keyboard import Key

# The system's virtual key codes, as Chromium's dom_code_data.inc has them.
_LETTERS = (0, 11, 8, 2, 14, 3, 5, 4, 34, 38, 40, 37, 46, 45, 31, 35, 12, 15, 1, 17, 32, 9, 13, 7, 16, 6)
_DIGITS = (29, 18, 19, 20, 21, 23, 22, 26, 28, 25)
_FUNCTION_KEYS = (122, 120, 99, 118, 96, 97, 98, 100, 101, 109, 103, 111)
_CODES = {
    **{f"Key{chr(ord('A') + index)}": code for index, code in enumerate(_LETTERS)},
    **{f"Digit{digit}": code for digit, code in enumerate(_DIGITS)},
    **{f"F{number}": code for number, code in enumerate(_FUNCTION_KEYS, 1)},
    "Enter": 36, "Escape": 53, "Backspace": 51, "Tab": 48, "Space": 49, "Minus": 27, "Equal": 24, "BracketLeft": 33,
    "BracketRight": 30, "Backslash": 42, "Semicolon": 41, "Quote": 39, "Backquote": 50, "Comma": 43, "Period": 47,
    "Slash": 44, "Insert": 114, "Home": 115, "PageUp": 116, "Delete": 117, "End": 119, "PageDown": 121,
    "ArrowLeft": 123, "ArrowRight": 124, "ArrowDown": 125, "ArrowUp": 126,
}  # fmt: skip
# Chromium takes 0 for no code, and the system's event keeps only the low 16 bits. So this is how to say A.
_ZERO = 1 << 16
_EDITING = {
    "Meta+KeyA": "selectAll",
    "Meta+KeyC": "copy",
    "Meta+KeyV": "paste",
    "Meta+KeyX": "cut",
    "Meta+KeyZ": "undo",
    "Meta+Shift+KeyZ": "redo",
}


def mac_fields(key: Key) -> dict[str, object]:
    """For `Input.dispatchKeyEvent`."""
    if command := _EDITING.get("+".join((*key.modifiers, key.code))):
        return {"commands": [command]}
    # With a native code, a key that the page leaves alone goes on to the system's menus. Only a shortcut needs that.
    if set(key.modifiers) - {"Shift"} and key.code in _CODES:
        return {"nativeVirtualKeyCode": _CODES[key.code] or _ZERO}
    return {}
