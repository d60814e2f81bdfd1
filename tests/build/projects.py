"""Pieces of projects that need compiling."""

import json

import pytest

from orchestrator.errors import BuildError

REACT = {"react": "19.1.0", "react-dom": "19.1.0"}
PREACT = {"preact": "10.26.9"}
POPUP = {"action": {"default_popup": "popup.html"}}
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>'
NO_NODE = {"ORCHESTRATOR_NODE": "/absent/node"}


def worker(name, **keys):
    return {"manifest": {"background": {"service_worker": name, **keys}}}


def content(*names, **keys):
    return {"content_scripts": [{"matches": ["*://example.com/*"], "js": list(names), **keys}]}


def module_page(*scripts):
    tags = "".join(f'<script type="module" src="{script}"></script>\n' for script in scripts)
    return f'<!doctype html>\n<head><meta charset="utf-8"><title>Page</title></head>\n<div id="root"></div>\n{tags}'


def package_json(dependencies=None, **keys):
    return json.dumps({"dependencies": dependencies or {}, **keys}, indent=2)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def failure(builder):
    with pytest.raises(BuildError) as raised:
        builder.build("chromium", None)
    return raised.value


def place_of(build, packaged, text):
    """Where the author wrote the first `text` of a packaged file."""
    before = build.files[packaged].decode().partition(text)[0].split("\n")
    return build.source_place(packaged, len(before), len(before[-1]) + 1)
