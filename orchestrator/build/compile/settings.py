"""What a project's package.json and tsconfig mean for esbuild."""

import json
import posixpath
import re

from orchestrator.build.compile.project import PACKAGE_FILE, Project

_FIRST_REFERENCE = re.compile(rb'"references"\s*:\s*\[\s*\{\s*"path"\s*:\s*"([^"]+\.json)"')
_NO_FILES = re.compile(rb'"files"\s*:\s*\[\s*\]')
_FACTORY = re.compile(rb'^(?:(?!//).)*"jsxFactory"', re.MULTILINE)
_IMPORT_SOURCE = re.compile(rb'^(?:(?!//).)*"jsxImportSource"', re.MULTILINE)
_BEFORE_AUTOMATIC_JSX = re.compile(r"[\^~=]?(0|1[0-5]|16\.(\d|1[0-3]))\.")


def jsx_defaults(project: Project) -> dict[str, str]:
    """A tsconfig's own JSX settings win over these."""
    configs = [
        project.blob(folder + name) for folder in ("", project.top) for name in ("tsconfig.json", "jsconfig.json")
    ]
    text = b"\n".join(blob.read() for blob in configs if blob)
    react = project.declared.get("react")
    library = "preact" if "preact" in project.declared and react is None else "react"
    has_runtime = library in project.declared and not _BEFORE_AUTOMATIC_JSX.match(react or "")
    is_automatic = _IMPORT_SOURCE.search(text) or (has_runtime and not _FACTORY.search(text))
    return {"jsx": "automatic" if is_automatic else "transform", "jsxImportSource": library}


def for_esbuild(path: str, content: bytes) -> bytes:
    """A settings file as esbuild should see it, with every line in its place."""
    if posixpath.basename(path) == PACKAGE_FILE:
        # Meant for Node and for the package's users, these would turn classic scripts into modules, and drop imports.
        return re.sub(rb'"(type"\s*:\s*"module"|sideEffects")', rb'"_\1', content)
    if _NO_FILES.search(content) and b'"extends"' not in content and (app := _FIRST_REFERENCE.search(content)):
        # esbuild follows no references, and such a file leaves all its settings to the first.
        extends = json.dumps("./" + app[1].decode(errors="replace")).encode()
        content = _NO_FILES.sub(lambda files: b'"extends": ' + extends + b", " + files[0], content, count=1)
    # React's production build has no development runtime.
    return content.replace(b'"react-jsxdev"', b'"react-jsx"')
