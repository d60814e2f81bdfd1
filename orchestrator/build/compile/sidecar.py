"""The Node process that holds esbuild, with the folder that it works in. Both go when we do."""

import json
import select
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from engines import posix
from engines.errors import SetupFailed
from engines.scratch import Scratch
from orchestrator.build.compile import snippets
from orchestrator.build.compile.mirror import Mirror

TIMEOUT = 120


class SidecarDied(Exception):
    pass


class Sidecar:
    def __init__(self, node: Path, env: Mapping[str, str]) -> None:
        self._scratch = Scratch()
        self.folder = self._scratch.folder
        self.mirror = Mirror(self.folder)
        self._log = self.folder / "log"
        try:
            with self._log.open("wb") as log:
                self._process = subprocess.Popen(
                    [node, snippets.FOLDER / "sidecar.js"],
                    cwd=self.folder,
                    env={name: value for name, value in env.items() if name != "ESBUILD_BINARY_PATH"},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    **posix.OWN_GROUP,
                )
        except OSError as error:
            self._scratch.close()
            raise SetupFailed(f"{node} cannot be started ({error.strerror}): run `orchestrator doctor`.") from error
        self._scratch.adopt(self._process.pid)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None and self._log.exists()

    def ask(self, request: Mapping[str, object]) -> Any:
        """Raises SidecarDied or TimeoutError."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None and replies is not None
        with suppress(BrokenPipeError):
            requests.write(json.dumps(request).encode() + b"\n")
            requests.flush()
        waiting = select.poll()
        waiting.register(replies, select.POLLIN)
        if not waiting.poll(TIMEOUT * 1000):
            raise TimeoutError
        try:
            return json.loads(replies.readline())
        except ValueError:
            lines = self._log.read_text(errors="replace").splitlines()
            raise SidecarDied(next((line.strip() for line in lines if "Error" in line), "it gave no reason")) from None

    def close(self) -> None:
        self._scratch.close()
        self._process.kill()
        with suppress(BrokenPipeError), self._process:
            pass
