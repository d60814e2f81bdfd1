"""The files that a name can stand for: the author's own, those in public/, and single files of packages."""

from pathlib import Path

from manifest_adapters.globs import glob_matches
from orchestrator.build.blobs import Blob
from orchestrator.build.compile.packages import NODE_MODULES, Packages, Stamps, own_folders, reason_against, stamps_of
from orchestrator.build.compile.project import Project
from orchestrator.build.folders import reading
from orchestrator.build.kinds import SCRIPT_SOURCES, SOURCES, STYLE_SOURCES, stem_of, suffix_of

# As long as "node_modules", so that renaming moves nothing else on its line.
VENDORED = "npm_packages"

_WRITTEN_AS = {".js": SCRIPT_SOURCES, ".mjs": (".mts",), ".cjs": (".cts",), ".css": STYLE_SOURCES}


def is_in_package(name: str) -> bool:
    return NODE_MODULES in name and NODE_MODULES in name.split("/")[:-1]


def vendored(text: str) -> str:
    return text.replace(f"{NODE_MODULES}/", f"{VENDORED}/")


class FileResolver:
    def __init__(self, project: Project, packages: Packages) -> None:
        self._project = project
        self._packages = packages
        self._own = project.source.files.blobs
        self.borrowed: dict[str, tuple[str, Blob]] = {}
        """The path and content of each file of a package that was asked for."""
        self.stamps: Stamps = {}
        self.uses_public = False

    def find(self, name: str) -> str | None:
        """The name of the file that is shipped or compiled for this one."""
        if name in self._own:
            return name
        if is_in_package(name) or f"{VENDORED}/" in name:
            return self._borrow(name.replace(f"{VENDORED}/", f"{NODE_MODULES}/"))
        for candidate in (name, *(stem_of(name) + suffix for suffix in _WRITTEN_AS.get(suffix_of(name), ()))):
            if candidate in self._own or candidate in self._project.public:
                self.uses_public |= candidate not in self._own
                return candidate if candidate == name or self.is_source(candidate) else None
        return None

    def holds(self, name: str) -> bool:
        return name in self._own or name in self._project.public or name in self.borrowed

    def path_of(self, name: str) -> str:
        if name in self._own:
            return self._project.top + name
        return self.borrowed[name][0] if name in self.borrowed else self._project.public[name]

    def blob(self, name: str) -> Blob:
        found = self.borrowed[name][1] if name in self.borrowed else self._project.blob(self.path_of(name))
        assert found is not None
        return found

    def is_source(self, name: str) -> bool:
        return name.endswith(SOURCES) and not (name.endswith(".ts") and self.blob(name).fact(_is_video_or_xml))

    def borrow_matching(self, pattern: str) -> None:
        """For a glob among the web-accessible resources."""
        fixed = pattern.partition("*")[0].rpartition("/")[0]
        if located := self._locate(f"{fixed}/"):
            _, folder, below = located
            for file in sorted((folder / below).rglob("*")):
                if glob_matches(pattern, name := f"{fixed}/{file.relative_to(folder / below).as_posix()}"):
                    self._borrow(name)

    def _borrow(self, name: str) -> str | None:
        if vendored(name) not in self.borrowed:
            if not (located := self._locate(name)):
                return None
            path, folder, below = located
            with reading(name):
                file = (folder / below).resolve()
                self.stamps |= stamps_of([folder / below])
                if not file.is_relative_to(folder) or not file.is_file() or reason_against(file, folder):
                    return None
                self.borrowed[vendored(name)] = f"{path}/{below}", Blob.of(file.read_bytes())
        return vendored(name)

    def _locate(self, name: str) -> tuple[str, Path, str] | None:
        """The node_modules that a name leads into, as a path and on the disk, and the rest of the name."""
        above, _, below = name.partition(f"{NODE_MODULES}/")
        project = self._project
        paths = [folder + above + NODE_MODULES for folder in (project.top, project.home)]
        folders = own_folders(project)
        if not above and folders.keys().isdisjoint(paths):
            self._packages.add(project, [below])
            if any(below.startswith(f"{package}/") for package in project.declared):
                folders = dict(self._packages.folders(project))
        return next(((path, folders[path], below) for path in paths if path in folders), None)


def _is_video_or_xml(content: bytes) -> bool:
    """MPEG streams and Qt's translations end in .ts too."""
    return content.startswith((b"<?xml", b"<!DOCTYPE")) or (content[:1] == b"G" and b"\0" in content[:1024])
