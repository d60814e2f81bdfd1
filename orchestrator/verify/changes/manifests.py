"""What two manifests show of a change with no browser: access, and keyboard shortcuts."""

from collections.abc import Iterator

from manifest_adapters.records import Manifest
from manifest_adapters.shapes import as_object, strings_at
from orchestrator.verify.changes.change import Change

# A host moves from `permissions` to `host_permissions` with Manifest V3, which changes nothing for a user.
_ACCESS = {
    "required": ("permissions.[]", "host_permissions.[]"),
    "optional": ("optional_permissions.[]", "optional_host_permissions.[]"),
    "content scripts": ("content_scripts.[].matches.[]",),
    "data collection": ("browser_specific_settings.gecko.data_collection_permissions.*.[]",),
}


def manifest_changes(old: Manifest, new: Manifest) -> Iterator[Change]:
    for where, paths in _ACCESS.items():
        before, after = ({text for path in paths for _, text in strings_at(one, path)} for one in (old, new))
        yield from (Change("permission", where, "", name) for name in sorted(after - before))
        yield from (Change("permission", where, name, "") for name in sorted(before - after))
    was, now = _shortcuts(old), _shortcuts(new)
    for name in sorted(was.keys() | now.keys()):
        if was.get(name) != now.get(name):
            yield Change("control", "the browser", was.get(name, ""), now.get(name, ""))


def _shortcuts(manifest: Manifest) -> dict[str, str]:
    described = {}
    for written, command in as_object(manifest.get("commands")).items():
        name = "_execute_action" if written == "_execute_browser_action" else written
        keys = [
            text for path in ("suggested_key", "suggested_key.*") for _, text in strings_at(as_object(command), path)
        ]
        described[name] = f"shortcut {name}, {' or '.join(sorted(set(keys))) or 'with no key'}"
    return described
