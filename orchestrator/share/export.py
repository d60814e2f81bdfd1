"""A frozen report as a folder for any static host."""

import hashlib
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from orchestrator.errors import UsageError
from orchestrator.share.store import PAGE
from orchestrator.workspace.out import replacing

_OUR_PAGE = b'<meta name="generator" content="orchestrator'


class Export:
    """Made before a run, which an unwritable folder would waste."""

    def __init__(self, workspace: Path, written: str) -> None:
        self.written = written
        self.folder = (workspace / written).resolve()
        with self._writing():
            page = self.folder / PAGE
            if os.path.lexists(page) and not (page.is_file() and _OUR_PAGE in page.read_bytes()):
                raise UsageError("cannot-write", f"{written} has an {PAGE} that is not a report: name another folder.")
            nearest = next(folder for folder in (self.folder, *self.folder.parents) if folder.exists())
            tempfile.TemporaryFile(dir=nearest).close()

    def write(self, files: Mapping[str, bytes]) -> None:
        with self._writing():
            self.folder.mkdir(parents=True, exist_ok=True)
            earlier = list(self._earlier_packages())
            for name, content in files.items():
                with replacing(self.folder / name) as file:
                    file.write(content)
            for package in earlier:
                if package.name not in files:
                    package.unlink()

    def _earlier_packages(self) -> Iterator[Path]:
        """Those whose hash is on the page that is about to be replaced, so no zip of the user's own."""
        page = (self.folder / PAGE).read_bytes() if (self.folder / PAGE).is_file() else b""
        for package in self.folder.glob("*.zip") if page else ():
            is_linked = package.is_file() and os.fsencode(f'href="{package.name}"') in page
            if is_linked and hashlib.sha256(package.read_bytes()).hexdigest().encode() in page:
                yield package

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            advice = "Name another folder."
            raise UsageError("cannot-write", f"--out names {self.written}: {error.strerror}. {advice}") from None
