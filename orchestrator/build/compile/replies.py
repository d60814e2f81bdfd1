"""Reads the sidecar's answer: names each file as the author knows it, and refuses any from outside the project."""

import os
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from manifest_adapters.records import Finding
from orchestrator.build.blobs import Blob
from orchestrator.build.compile.jobs import Bundle, Job, with_others
from orchestrator.build.compile.packages import reason_against, stamps_of
from orchestrator.build.compile.project import Project
from orchestrator.build.compile.recipe import is_package_name, package_of
from orchestrator.build.source_maps import SourceMap
from orchestrator.errors import BuildError
from orchestrator.text import shown
from orchestrator.workspace import exclusions

NEEDS_NODE = "is part of Node.js, which browsers do not have"

_UNRESOLVED = re.compile(r'Could not resolve "(.*)"', re.DOTALL)
_NO_LOADER = re.compile(r'No loader is configured for "(.*?)" files')
_NODE_BUILT_IN = re.compile(r"node:.*|(fs|path|os|child_process|crypto|https?|net|stream|url|util|zlib)(/.*)?")
_TAILWIND = re.compile(rb"@(tailwind|apply)\s")
_MOST_DIAGNOSTICS = 50


def unresolved_in(reply: Mapping[str, Any]) -> list[str]:
    return [found[1] for error in reply["errors"] if (found := _UNRESOLVED.match(error["text"]))]


class Replies:
    def __init__(self, project: Project, mirror: Path, packages: Mapping[str, Path]) -> None:
        self._project = project
        self._mirror = str(mirror)
        self._packages = packages
        # The longest first, since a node_modules may lie in the project's real folder.
        places = {str(folder): f"{path}/" for path, folder in packages.items()}
        places |= {str(project.source.root.resolve()): "", self._mirror: ""}
        self._places = {f"{folder}/": places[folder] for folder in sorted(places, key=len, reverse=True)}

    def bundle(self, job: Job, reply: Mapping[str, Any]) -> Bundle:
        if reply["errors"]:
            raise with_others([self._error(job, error) for error in reply["errors"][:_MOST_DIAGNOSTICS]])
        inputs, of_packages = self._checked_inputs(job, reply["inputs"])
        outputs = {name: Path(reply["folder"], name).read_bytes() for name in reply["outputs"]}
        outputs.pop("bundle.css.map", None)
        source_map = outputs.pop("bundle.js.map", None)
        style = self._without_places(outputs.pop("bundle.css", b""))
        code = style if job.format == "style" else self._without_places(outputs.pop("bundle.js"))
        findings = [self._finding(warning) for warning in reply["warnings"][:_MOST_DIAGNOSTICS]]
        if _TAILWIND.search(style):
            message = "Its CSS is written for Tailwind, which is not run: build it first, and import the result."
            findings.append(Finding(message, self._project.name_of(job.entries[0]), None))
        return Bundle(
            Blob.of(code),
            Blob.of(style) if style and job.format != "style" else None,
            {name: Blob.of(content) for name, content in outputs.items()},
            SourceMap(Blob.of(source_map), partial(_source_name, self._places, self._project.top, reply["folder"]))
            if source_map
            else None,
            inputs,
            stamps_of(of_packages),
            tuple(finding for finding in findings if finding),
        )

    def _checked_inputs(self, job: Job, inputs: list[str]) -> tuple[dict[str, bytes], list[str]]:
        own, of_packages = {}, []
        for written in inputs:
            file = self._file(written)
            if _path_of(self._places, file) not in self._project.files and not os.path.lexists(file):
                file = re.sub(r"([?#][^/]*| with \{.*\})$", "", file)
            if _path_of(self._places, file) not in self._project.files:
                file = os.path.realpath(file)  # Sass reports a file by the link that it came through.
            path = _path_of(self._places, file)
            if path is not None and path in self._project.files:
                own[path] = self._project.files[path].digest
                continue
            folder = next((folder for folder in self._packages.values() if file.startswith(f"{folder}/")), None)
            if reason := reason_against(Path(file), folder) if folder else "it is not one of the project's own files":
                message = f"It imports {shown(path or Path(file).name)}, which cannot be packaged because {reason}."
                raise BuildError("unsafe-path", message, *self._place_naming(job, Path(file).stem, inputs))
            of_packages.append(file)
        return own, of_packages

    def _place_naming(self, job: Job, word: str, inputs: list[str]) -> tuple[str, int | None, int | None]:
        for path in filter(self._project.files.__contains__, map(self._path, inputs)):
            for number, line in enumerate(self._project.files[path].read().decode(errors="replace").split("\n"), 1):
                if found := re.search(rf"""["'(][^"'(]*{re.escape(word)}""", line):
                    return self._project.shown(path), number, found.start() + 1
        return self._project.shown(job.entries[0]), None, None

    def _without_places(self, code: bytes) -> bytes:
        """esbuild names each part by its way from the mirror, which would tell where the project and cache lie."""
        for folder, path in self._places.items():
            way = os.path.relpath(folder, self._mirror) + "/"
            if way.startswith(".."):
                for spelling in {way, _escaped(way)}:
                    code = code.replace(os.fsencode(spelling), path.encode())
        return code

    def _path(self, written: str) -> str:
        return _path_of(self._places, self._file(written)) or Path(written).name

    def _file(self, written: str) -> str:
        return os.path.normpath(os.path.join(self._mirror, written))  # noqa: PTH118

    def _finding(self, warning: Mapping[str, Any]) -> Finding | None:
        path = self._path(warning.get("file", ""))
        is_ours = path in self._project.files
        return (
            Finding(self._sentence(warning["text"]), self._project.name_of(path), warning["line"]) if is_ours else None
        )

    def _error(self, job: Job, error: Mapping[str, Any]) -> BuildError:
        if error.get("file") and _path_of(self._places, self._file(error["file"])) is None:
            # The compiler's words would quote that file.
            message = f"It imports {shown(self._path(error['file']))}, which is outside the project: move it inside."
            return BuildError("unsafe-path", message, self._project.shown(job.entries[0]))
        path = self._path(error["file"]) if error.get("file") else job.entries[0]
        code, message = "syntax-error", self._sentence(error["text"])
        if unresolved := _UNRESOLVED.match(error["text"]):
            code, message = (
                "unresolved-import",
                f'"{shown(unresolved[1])}" {self._why_unresolved(unresolved[1], path)}.',
            )
        elif kind := _NO_LOADER.match(error["text"]):
            code = "unresolved-import"
            message = f"{kind[1]} files cannot be imported: add ?raw or ?url, or verify the output of your own bundler."
        elif error["text"].startswith(("No matching export", "Can't find stylesheet")):
            code = "unresolved-import"
        elif error["text"].startswith("Top-level await"):
            message = "Only a module can use await at its top level: wrap it in an async function."
        return BuildError(code, message, self._project.shown(path), error.get("line"), error.get("column"))

    def _why_unresolved(self, specifier: str, importer: str) -> str:
        project, package = self._project, package_of(specifier)
        root = project.source.root.resolve()
        if specifier.startswith("."):
            if os.path.normpath(Path(importer).parent / specifier).startswith("../"):
                return "is outside the project: move it inside, or point at the folder that holds both"
            reasons = filter(None, map(exclusions.reason_for_name, specifier.split("/")))
            target = project.name_of(os.path.normpath(Path(importer).parent / specifier))
            reason = project.source.left_out(target) or next(reasons, None)
            if reason and reason != exclusions.DEPENDENCIES:
                return f"cannot be imported because {reason}"
        elif package in project.declared:
            if not any((folder / package).exists() for folder in self._packages.values()):
                return f"cannot be found, because {package} is not in node_modules: run `npm install`"
            return f"cannot be found in the package {package}: correct the import"
        elif _NODE_BUILT_IN.fullmatch(specifier):
            return f"{NEEDS_NODE}: use a web API or a package made for browsers"
        elif root.name == "src" and (root.parent / "package.json").is_file():
            return f"cannot be found from here: point at {shown(root.parent)}, which holds package.json"
        elif is_package_name(package):
            return f"cannot be found: add {package} to the dependencies in package.json, or correct the import"
        return "cannot be found: add the file or correct the path"

    def _sentence(self, text: str) -> str:
        return shown(self._without_places(text.encode(errors="replace")).decode()).rstrip(".") + "."


def _path_of(places: Mapping[str, str], file: str) -> str | None:
    return next((path + file.removeprefix(folder) for folder, path in places.items() if file.startswith(folder)), None)


def _source_name(places: Mapping[str, str], top: str, folder: str, source: str) -> str:
    path = _path_of(places, os.path.normpath(Path(folder, unquote(source)))) or Path(source).name
    return path.removeprefix(top) if path.startswith(top) else f"../{path}"


def _escaped(text: str) -> str:
    """As esbuild writes it in a string."""
    codes = ((letter, ord(letter)) for letter in text)
    return "".join(
        letter
        if code < 0x7F
        else f"\\x{code:02X}"
        if code < 0x100
        else f"\\u{code:04X}"
        if code < 0x10000
        else f"\\u{{{code:X}}}"
        for letter, code in codes
    )
