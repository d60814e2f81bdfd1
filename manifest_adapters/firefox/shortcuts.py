"""Keyboard commands. One shortcut that Firefox does not know makes it refuse the whole extension."""

import re
from collections.abc import Iterator
from typing import Any

from manifest_adapters.draft import Change, Draft
from manifest_adapters.shapes import as_object, objects_at, spell

_CHECKED_PLATFORMS = ("default", "linux", "mac", "windows")
_MODIFIERS = {"Alt": "alt", "Command": "accel", "Ctrl": "accel", "MacCtrl": "control", "Shift": "shift"}
_MEDIA_KEY = re.compile(r"Media(NextTrack|PlayPause|PrevTrack|Stop)")
_FUNCTION_KEY = re.compile(r"F([1-9]|1[0-2])")
_ORDINARY_KEY = re.compile(r"[A-Z0-9]|Comma|Period|Home|End|PageUp|PageDown|Space|Insert|Delete|Up|Down|Left|Right")


def fit_commands(draft: Draft) -> Iterator[Change]:
    for path, command in objects_at(draft.manifest, "commands.*"):
        name = spell(path)
        if command.get("global") is True:
            del command["global"]
            yield Change(f"Dropped {name}.global: the shortcut works only while Firefox has the focus.", "reduced")
        elif "global" in command:
            del command["global"]
            yield Change(f"Dropped {name}.global: no shortcut is global in Firefox.")
        if isinstance(command.get("suggested_key"), str):
            command["suggested_key"] = {"default": command["suggested_key"]}
            yield Change(f"{name}.suggested_key became an object: Firefox refuses a string there.")
        yield from _fit_shortcuts(name, as_object(command.get("suggested_key")))


def _fit_shortcuts(command: str, shortcuts: dict[str, Any]) -> Iterator[Change]:
    for platform in _CHECKED_PLATFORMS:
        written = shortcuts.get(platform)
        if not isinstance(written, str) or _firefox_accepts(written):
            continue
        where = f"{command}.suggested_key.{platform}"
        if _firefox_accepts(respelt := _respell(written)):
            shortcuts[platform] = respelt
            yield Change(f'{where} "{written}" became "{respelt}", as Firefox spells those keys.')
        else:
            del shortcuts[platform]
            yield Change(
                f'Dropped {where}: Firefox refuses "{written}", so users must choose a shortcut themselves.',
                "reduced" if written else "same",
            )


def _respell(shortcut: str) -> str:
    *modifiers, key = (part.strip() for part in shortcut.split("+"))
    modifiers = ["Alt" if name == "Option" else name for name in modifiers]
    return "+".join([*dict.fromkeys(modifiers), key])


def _firefox_accepts(shortcut: str) -> bool:
    *names, key = (part.strip() for part in shortcut.split("+"))
    modifiers = {_MODIFIERS.get(name) for name in names}
    if None in modifiers or len(modifiers) != len(names) or len(modifiers) > 2:
        return False
    if _MEDIA_KEY.fullmatch(key):
        return not modifiers
    return bool(_FUNCTION_KEY.fullmatch(key) or (_ORDINARY_KEY.fullmatch(key) and modifiers - {"shift"}))
