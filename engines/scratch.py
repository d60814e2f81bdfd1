"""A temporary folder and the processes that work in it, both gone when we are."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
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
        self._tell("add", -process_group)

    def end_group(self, process_group: int) -> None:
        """Now, and not at the end, when its id may have become another's."""
        posix.kill_group(process_group)
        self._tell("drop", -process_group)

    @contextmanager
    def launching_through(self, launcher: int | None) -> Iterator[Path]:
        """For a program that another process starts, whose id we learn too late for a kill or Ctrl-C meanwhile.

        The program must first make a file in the given folder, named for its group. Adopt that before the block ends.
        """
        groups = self.folder / reaper.GROUPS
        groups.mkdir(exist_ok=True)
        self._tell("add", launcher)
        yield groups
        self._tell("drop", launcher)
        shutil.rmtree(groups)

    def _tell(self, verb: str, target: int | None) -> None:
        assert self._reaper.stdin is not None
        if target:
            self._reaper.stdin.write(f"{verb} {target}\n".encode())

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
