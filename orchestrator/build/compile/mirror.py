"""A copy of the project for the compilers to read.

They see exactly the bytes that were hashed, however the author edits meanwhile. They see no secret, since the walk
lists none, and nothing of the folders above the project but the packages of its workspace.
"""

import posixpath
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from orchestrator.build.blobs import Blob
from orchestrator.build.compile import snippets
from orchestrator.build.compile.project import Project, is_settings_file
from orchestrator.build.compile.settings import for_esbuild
from orchestrator.build.kinds import SCRIPT_SOURCES, SCRIPTS
from orchestrator.build.links.urls import target_of

_URL_FROM_HERE = re.compile(rb"""(new URL\(\s*(["'`]))([^"'`\n]+)(\2\s*,\s*)import\.meta\.url""")


class Mirror:
    def __init__(self, folder: Path) -> None:
        self.root = folder / "workspace" / "project"
        self._written: Mapping[str, Blob] = {}
        self._links: dict[Path, Path] = {}
        self.root.mkdir(parents=True)
        # Here the search for settings ends, short of the shared temporary folder.
        for name in ("tsconfig.json", "package.json"):
            (folder / name).write_text("{}")

    def update(self, project: Project, packages: Mapping[str, Path], local: Mapping[str, str]) -> None:
        links = {self.root / path: folder for path, folder in packages.items()}
        links |= {self.root.parent / "node_modules" / name: self.root / path for name, path in local.items()}
        if links != self._links:
            for link in self._links:
                link.unlink(missing_ok=True)
        if project.files is not self._written:
            self._copy(project)
        for link, target in links.items():
            if not link.is_symlink():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(target)
        self._links = links

    def _copy(self, project: Project) -> None:
        # Should a read fail midway, the next update starts afresh.
        written, self._written = self._written, {}
        if not written:
            shutil.rmtree(self.root)
            self.root.mkdir()
        for path in written.keys() - project.files.keys():
            (self.root / path).unlink()
        for path, blob in project.files.items():
            known = written.get(path)
            if known is None or known.digest != blob.digest:
                file = self.root / path
                if file.is_dir():
                    shutil.rmtree(file)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(_prepared(project, path, blob.read()))
        self._written = project.files


def _prepared(project: Project, path: str, content: bytes) -> bytes:
    if is_settings_file(path):
        return for_esbuild(path, content)
    if b"import.meta.url" not in content or not path.endswith(SCRIPTS + SCRIPT_SOURCES):
        return content

    def from_root(found: re.Match[bytes]) -> bytes:
        """A bundle is not where its parts were, so their URLs are made to count from the root."""
        url = found[3].decode(errors="replace")
        if target_of(url, path) is None:
            return found[0]
        absolute = posixpath.join("/", posixpath.dirname(project.name_of(path)), url)
        return found[1] + posixpath.normpath(absolute).encode() + b"/" * url.endswith("/") + found[4] + root

    root = snippets.expression("extension-root.js")
    return _URL_FROM_HERE.sub(from_root, content)
