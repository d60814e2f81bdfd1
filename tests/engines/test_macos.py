"""What is sent and read on macOS, against the browsers' sources. None of this shows that a browser there accepts it."""

import asyncio
import sys

import pytest

from engines.chromium.keys import press
from engines.cpu import runs_firefox_scripts
from engines.keyboard import parse_key, suggested_shortcut


class Recorder(list):
    async def send(self, _method, **event):
        self.append(event)


@pytest.mark.parametrize(
    ("platform", "written", "native", "commands"),
    [
        ("linux", "Alt+Shift+K", 75, None),
        ("darwin", "Alt+Shift+K", 0x28, None),
        ("darwin", "Cmd+Shift+0", 0x1D, None),
        ("darwin", "Alt+A", 0x10000, None),
        ("darwin", "Enter", None, None),
        ("darwin", "Cmd+C", None, ["copy"]),
    ],
)
def test_a_key_has_its_systems_own_code(monkeypatch, platform, written, native, commands):
    sent, key = Recorder(), parse_key(written)

    async def pressing():
        with monkeypatch.context() as patched:
            patched.setattr(sys, "platform", platform)
            await press(sent, key)

    asyncio.run(pressing())
    down, up = (event for event in sent if event["code"] == key.code)
    assert (down.get("nativeVirtualKeyCode"), down.get("commands"), up.get("commands")) == (native, commands, None)
    assert down["windowsVirtualKeyCode"] == key.key_code


@pytest.mark.parametrize(
    ("suggested", "on_linux", "on_mac"),
    [
        ("Ctrl+Shift+Y", "Control+Shift+KeyY", "Meta+Shift+KeyY"),
        ({"default": "Ctrl + Comma", "mac": "MacCtrl+Up"}, "Control+Comma", "Control+ArrowUp"),
        ({"linux": "Alt+1", "mac": "Command+Period"}, "Alt+Digit1", "Meta+Period"),
    ],
)
def test_a_shortcut_is_read_from_the_manifest(suggested, on_linux, on_mac):
    keys = (parse_key(suggested_shortcut({"suggested_key": suggested}, system)) for system in ("linux", "darwin"))
    assert ["+".join((*key.modifiers, key.code)) for key in keys] == [on_linux, on_mac]


def test_firefoxs_children_on_macos():
    start = "/Applications/Firefox.app/Contents/MacOS/plugin-container.app/Contents/MacOS/plugin-container"
    assert runs_firefox_scripts(f"{start} -isForBrowser -profile /a b org.mozilla.machname.17 6 tab")
    assert not runs_firefox_scripts(f"{start} -profile /a tab org.mozilla.machname.18 2 socket")
