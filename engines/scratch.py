"""A temporary folder and the processes that work in it, both gone when we are."""

import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from engines import posix, reaper

SCRATCH_PREFIX = "orchestrator-"


class Scratch:
    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX)).resolve()
        self._children: list[subprocess.Popen[bytes]] = []
        self._reaper = subprocess.Popen(
            [sys.executable, "-I", "-S", reaper.__file__, str(self.folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            **posix.OWN_GROUP,
        )

    def adopt(self, process_group: int) -> None:
        assert self._reaper.stdin is not None
        self._reaper.stdin.write(b"%d\n" % process_group)

    def spawn(self, command: Sequence[str | Path], env: Mapping[str, str], log: Path) -> subprocess.Popen[bytes]:
        with log.open("ab") as output:
            child = subprocess.Popen(
                command, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **posix.OWN_GROUP
            )
        self.adopt(child.pid)
        self._children.append(child)
        return child

    def close(self) -> None:
        if self._reaper.returncode is None:
            self._reaper.communicate()
        for child in self._children:
            child.kill()
            child.wait()
