"""A virtual screen for browsers with windows, and the keyboard and mouse that answer the system's dialogs on it."""

import subprocess
import time
from contextlib import contextmanager

from tests.support import environment, eventually

_NO_DESKTOP = {"WAYLAND_DISPLAY": "", "DBUS_SESSION_BUS_ADDRESS": "disabled:", "GSETTINGS_BACKEND": "memory"}


@contextmanager
def virtual_screen():
    """The variables that put a program's windows there, and its dialogs too, not on the desktop of whoever runs us."""
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1400x1000x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield {"DISPLAY": f":{server.stdout.readline().strip()}", **_NO_DESKTOP}
        finally:
            server.terminate()


def choose_in_file_dialog(screen, title, path, open_dialog):
    """With no window manager, a click or the focus can go astray, so each part is repeated until it shows."""

    def xdotool(*words):
        command = ["xdotool", *map(str, words)]
        return subprocess.run(command, env=environment(**screen), capture_output=True, text=True).stdout.split()

    def dialogs():
        return xdotool("search", "--onlyvisible", "--name", title)

    def opened():
        open_dialog()
        return soon(dialogs)

    def is_closed():
        """Clicks Open, in the corner, since Enter cancels Chromium's dialog. A first click may only close a list."""
        xdotool("mousemove", "--window", dialog, width - 40, height - 22, "click", 1, "sleep", 0.5)
        return dialog not in dialogs()

    def is_answered():
        xdotool(
            "mousemove", "--window", dialog, 400, 10, "windowfocus", dialog, "key", "ctrl+l", "ctrl+a", "type", path
        )
        return soon(is_closed)

    dialog = eventually(opened, 180)[0]
    geometry = dict(line.split("=") for line in xdotool("getwindowgeometry", "--shell", dialog))
    width, height = int(geometry["WIDTH"]), int(geometry["HEIGHT"])
    eventually(is_answered, 180)


def soon(check):
    """Its first true value, or a false one when it is time to try again."""
    end = time.monotonic() + 15
    while not (found := check()) and time.monotonic() < end:
        time.sleep(0.1)
    return found
