"""Ships what the manifest names, and makes it name what was shipped."""

from copy import deepcopy
from typing import Any

from manifest_adapters import commented_json
from manifest_adapters.parse import resolve_prefixes
from manifest_adapters.paths import file_path
from manifest_adapters.records import FAMILIES, MANIFEST_FILE, Family, KeyPath, Manifest
from manifest_adapters.references import Reference, references
from manifest_adapters.shapes import as_object, strings_at
from orchestrator.build.blobs import Blob
from orchestrator.build.compile.file_resolver import is_in_package, vendored
from orchestrator.build.compile.outputs import respelled
from orchestrator.build.compile.shipper import Role, Shipper, at_run_time
from orchestrator.build.kinds import STYLES

_WEB_ACCESSIBLE = ("web_accessible_resources.[]", "web_accessible_resources.[].resources.[]")


def ship_manifest(shipper: Shipper, written: Manifest) -> None:
    """For both browsers at once, which therefore share one compile."""
    manifest = deepcopy(written)
    for family in FAMILIES:
        resolved = resolve_prefixes(written, family)
        for reference in references(resolved):
            if not reference.escapes:
                with shipper.noting_faults(MANIFEST_FILE):
                    _ship(shipper, reference, resolved, manifest, family)
        for selector in _WEB_ACCESSIBLE:
            for key_path, pattern in strings_at(resolved, selector):
                if "*" in pattern and is_in_package(file_path(pattern)):
                    shipper.resolver.borrow_matching(file_path(pattern))
                    holder, key = _written_at(manifest, key_path, family)
                    holder[key] = vendored(pattern)
    if manifest != written:
        shipper.outputs.edited[MANIFEST_FILE] = Blob.of(commented_json.write(manifest))


def _ship(shipper: Shipper, reference: Reference, resolved: Manifest, manifest: Manifest, family: Family) -> None:
    section = reference.key_path[0]
    base = reference.path if section == "background" else ""
    source = shipper.resolver.find(reference.path)
    known = shipper.latest.get(source or "") if section == "web_accessible_resources" else None
    shipped = known or shipper.ship(reference.path, _role(reference, resolved), base)
    if shipped is None:
        return
    holder, key = _written_at(manifest, reference.key_path, family)
    if shipped.name != reference.path:
        holder[key] = respelled(
            holder[key], shipped.name, is_url=section != "content_scripts" and reference.kind != "image"
        )
    if shipped.style and section == "content_scripts":
        script, key = _written_at(manifest, (*reference.key_path[:2], "css"), family)
        styles = script.setdefault(key, [])
        if isinstance(styles, list) and shipped.style not in (file_path(str(style)) for style in styles):
            styles.append(shipped.style)


def _role(reference: Reference, manifest: Manifest) -> Role | None:
    match reference.key_path[0], reference.kind:
        case "content_scripts", kind:
            return Role("style" if kind == "style" else "classic", in_web_page=True)
        case "background", "script":
            return Role("module" if as_object(manifest["background"]).get("type") == "module" else "classic")
        case _, "script":
            return at_run_time("classic")
        case "web_accessible_resources", _:
            return at_run_time("style" if reference.path.endswith(STYLES) else "either")
    return None


def _written_at(manifest: Manifest, key_path: KeyPath, family: Family) -> tuple[Any, str | int]:
    """The container and key that this browser reads, where a key may carry its prefix."""
    holder: Any = None
    key: str | int = ""
    for step in key_path:
        holder = manifest if holder is None else holder[key]
        prefixed = [name for name in holder if isinstance(step, str) and name.endswith(f":{step}")]
        key = next((name for name in prefixed if set(name.split(":")[:-1]) == {family}), step)
    return holder, key
