"""A frozen report as a folder for any static host."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from orchestrator.errors import UsageError
from orchestrator.share.store import PAGE
from orchestrator.workspace.out import OUT, replacing

_OUR_PAGE = b'<meta name="generator" content="orchestrator'


class Export:
    """Made before a run, which an unwritable folder would waste."""

    def __init__(self, workspace: Path, written: str) -> None:
        self.written = written
        self.folder = (workspace / written).resolve()
        self._workspace = workspace
        with self._writing():
            page = self.folder / PAGE
            if os.path.lexists(page) and not (page.is_file() and _OUR_PAGE in page.read_bytes()):
                raise UsageError("cannot-write", f"{written} has an {PAGE} that is not a report: name another folder.")
            nearest = next(folder for folder in (self.folder, *self.folder.parents) if folder.exists())
            tempfile.TemporaryFile(dir=nearest).close()

    @property
    def is_among_sources(self) -> bool:
        return self.folder.is_relative_to(self._workspace) and not self.folder.is_relative_to(self._workspace / OUT)

    def write(self, files: Mapping[str, bytes]) -> None:
        with self._writing():
            self.folder.mkdir(parents=True, exist_ok=True)
            for name, content in files.items():
                with replacing(self.folder / name) as file:
                    file.write(content)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            advice = "Name another folder."
            raise UsageError("cannot-write", f"--out names {self.written}: {error.strerror}. {advice}") from None
