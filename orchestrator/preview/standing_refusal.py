"""Gecko's last refusal of the workspace's build, on disk, so that it can be read without asking a browser.

Reading it does not count as using the preview, and it outlasts the preview.
"""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from orchestrator.build.source import read_source
from orchestrator.errors import Refusal
from orchestrator.workspace.state import make_state_folder, state_folder, write_private

_FILE = "gecko-refusal.json"
_FORMAT = 1


@dataclass(frozen=True)
class StandingRefusal:
    build: str
    sentence: str

    def is_about(self, workspace: Path) -> bool:
        """Whether the files are still those that Gecko refused."""
        try:
            return read_source(workspace, "firefox").digest == self.build
        except Refusal:
            return False


def last_refusal(workspace: Path) -> StandingRefusal | None:
    """None once Gecko has taken a build. A file that cannot be read is no loss, since Gecko can be asked again."""
    with suppress(Refusal, OSError, ValueError, KeyError, TypeError):
        stored = json.loads((state_folder(workspace) / _FILE).read_bytes())
        if stored["format"] == _FORMAT:
            return StandingRefusal(str(stored["build"]), str(stored["sentence"]))
    return None


def record_answer(workspace: Path, build: str, sentence: str | None) -> None:
    """`sentence` is None when Gecko took the build."""
    refusal = StandingRefusal(build, sentence) if sentence else None
    if refusal == last_refusal(workspace):
        return
    with suppress(OSError):
        if refusal:
            write_private(make_state_folder(workspace) / _FILE, {"format": _FORMAT, **asdict(refusal)})
        else:
            (state_folder(workspace) / _FILE).unlink()
