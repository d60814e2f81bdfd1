"""A package that does nothing, for a run that shows how the host pages are without the extension."""

import json
from dataclasses import replace

from manifest_adapters.records import MANIFEST_FILE
from manifest_adapters.shapes import objects_at
from orchestrator.build.package import Build

_EMPTY_SCRIPT = "orchestrator-empty.js"
_KEPT = ("manifest_version", "version", "default_locale", "host_permissions")
_WHERE = ("matches", "exclude_matches", "include_globs", "exclude_globs")


def inert(build: Build) -> Build:
    """Its content scripts are empty and keep their addresses, so that each step shows the same page as before."""
    scripts = [
        {"js": [_EMPTY_SCRIPT], **{key: entry[key] for key in _WHERE if key in entry}}
        for _, entry in objects_at(build.manifest, "content_scripts.[]")
    ]
    kept = {key: build.manifest[key] for key in _KEPT if key in build.manifest}
    manifest = {"name": "Nothing", **kept, **({"content_scripts": scripts} if scripts else {})}
    added = {MANIFEST_FILE: json.dumps(manifest).encode(), _EMPTY_SCRIPT: b";"}
    return replace(build, manifest=manifest, added_files={**build.added_files, **added})
