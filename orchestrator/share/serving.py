"""Starts a shelf's server, which outlives the command."""

import os
import subprocess
import sys
import time

from engines import posix
from orchestrator.errors import Refusal
from orchestrator.share.binding import Binding
from orchestrator.share.store import Shelf

_END_SECONDS = 5


def check_servable(shelf: Shelf, asked: Binding) -> None:
    """Refuses now what `serve` would refuse after a run in the browsers."""
    with shelf.changing():
        if wanted := _binding_to_start(shelf, asked):
            wanted.listen().close()


def serve(shelf: Shelf, asked: Binding) -> None:
    """The caller holds `shelf.changing`, and leaves a share on the shelf."""
    wanted = _binding_to_start(shelf, asked)
    if wanted is None:
        return
    # The server inherits the lock and the socket, so whatever can go wrong with them goes wrong here.
    with posix.locked(shelf.life_lock) as life, wanted.listen() as listener:
        pid = _spawn(shelf, listener.fileno(), life)
        shelf.record_server(listener.getsockname()[1], pid)


def await_end(shelf: Shelf) -> None:
    """A server notices for itself that its last share has gone."""
    end = time.monotonic() + _END_SECONDS
    while shelf.is_served and not shelf.shares() and time.monotonic() < end:
        time.sleep(0.05)


def _binding_to_start(shelf: Shelf, asked: Binding) -> Binding | None:
    kept, has_links = shelf.binding, bool(shelf.shares())
    if not shelf.is_served:
        return kept if has_links and not asked.port else asked
    if asked.port not in (0, kept.port):
        advice = f"use that port, or first run `share --revoke --bind {shelf.address}`"
        raise Refusal("port-unavailable", f"Links at {shelf.address} are served on port {kept.port}: {advice}.")
    return None


def _spawn(shelf: Shelf, listener: int, life: int) -> int:
    log = shelf.folder / "server.log"
    log.unlink(missing_ok=True)
    with log.open("xb") as errors:
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", "orchestrator.share.server", shelf.folder, str(listener)],
            cwd="/",
            # It may face a network, and needs none of the user's credentials.
            env={name: value for name, value in os.environ.items() if name.startswith(("PYTHON", "LD_", "HOME"))},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            pass_fds=(listener, life),
            **posix.OWN_GROUP,
        )
    assert server.stdout is not None
    with server.stdout:
        if not server.stdout.readline():
            raise Refusal("share-failed", f"The server for links did not start. See {log}.")
    return server.pid
