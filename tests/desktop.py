"""A virtual screen for browsers with windows, and the keyboard that answers the system's dialogs on it."""

import subprocess
from contextlib import contextmanager

from tests.support import environment, eventually


@contextmanager
def virtual_screen():
    """The variables that put a program's windows there, and its dialogs too, not on the desktop of whoever runs us."""
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1400x1000x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            display = f":{server.stdout.readline().strip()}"
            yield {"DISPLAY": display, "WAYLAND_DISPLAY": "", "DBUS_SESSION_BUS_ADDRESS": "disabled:"}
        finally:
            server.terminate()


def choose_in_file_dialog(screen, title, path):
    def xdotool(*words):
        return subprocess.run(["xdotool", *words], env=environment(**screen), capture_output=True, text=True).stdout

    def dialogs():
        return xdotool("search", "--onlyvisible", "--name", title).split()

    def is_focused():
        xdotool("mousemove", "--window", dialog, "400", "10", "windowfocus", dialog)
        return xdotool("getwindowfocus").strip() == dialog

    def is_closed():
        """GTK ignores Enter until it has looked the path up."""
        if is_open := dialogs():
            xdotool("key", "Return", "sleep", "0.5")
        return not is_open

    [dialog] = eventually(dialogs, 120)
    eventually(is_focused, 120)
    xdotool("key", "ctrl+l", "type", str(path))
    eventually(is_closed, 120)
