"""Run as `hand_over.py SOCKET PROGRAM ARGUMENTS...`, without our packages.

Sends Playwright's DevTools pipe, descriptors 3 and 4, to `Pipe`, and starts Chromium with that socket in their place.
"""

import os
import signal
import socket
import sys

if __name__ == "__main__":
    ours = socket.socket(socket.AF_UNIX)
    ours.connect(sys.argv[1])
    socket.send_fds(ours, [b"\0"], [3, 4])
    for descriptor in (3, 4):
        os.dup2(ours.fileno(), descriptor)
    # Python ignores these, and Chromium would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(sys.argv[2], sys.argv[2:])
