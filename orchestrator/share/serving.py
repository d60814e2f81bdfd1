"""Starts the server for one address's shares, which outlives the command."""

import os
import subprocess
import sys
import time

from engines import posix
from orchestrator.errors import Refusal
from orchestrator.share.binding import Binding
from orchestrator.share.store import ShareFolder

_END_SECONDS = 5


def check_servable(shares: ShareFolder, asked: Binding) -> None:
    """Refuses now what `serve` would refuse after a run in the browsers."""
    with shares.changing():
        if wanted := _binding_to_start(shares, asked):
            wanted.listen().close()


def serve(shares: ShareFolder, asked: Binding) -> None:
    """The caller holds `shares.changing`, and leaves a share in the folder."""
    wanted = _binding_to_start(shares, asked)
    if wanted is None:
        return
    # The server inherits the lock and the socket, so whatever can go wrong with them goes wrong here.
    with posix.locked(shares.life_lock) as life, wanted.listen() as listener:
        pid = _spawn(shares, listener.fileno(), life)
        shares.record_server(listener.getsockname()[1], pid)


def await_end(shares: ShareFolder) -> None:
    """A server notices for itself that its last share has gone."""
    end = time.monotonic() + _END_SECONDS
    while shares.is_served and not shares.shares() and time.monotonic() < end:
        time.sleep(0.05)


def _binding_to_start(shares: ShareFolder, asked: Binding) -> Binding | None:
    kept, has_links = shares.binding, bool(shares.shares())
    if not shares.is_served:
        return kept if has_links and not asked.port else asked
    if asked.port not in (0, kept.port):
        advice = f"use that port, or first run `share --revoke --bind {shares.address}`"
        raise Refusal("port-unavailable", f"Links at {shares.address} are served on port {kept.port}: {advice}.")
    return None


def _spawn(shares: ShareFolder, listener: int, life: int) -> int:
    log = shares.folder / "server.log"
    log.unlink(missing_ok=True)
    with log.open("xb") as errors:
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", "orchestrator.share.server", shares.folder, str(listener)],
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
