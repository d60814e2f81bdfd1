"""What addons.mozilla.org needs from the author. None of it is ever made up."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from manifest_adapters.commented_json import MAX_MANIFEST_BYTES, read_object
from manifest_adapters.parse import parse_manifest, resolve_prefixes
from manifest_adapters.records import MANIFEST_FILE, ManifestError
from manifest_adapters.shapes import as_object, strings_at
from orchestrator.build.package import Build
from orchestrator.errors import Refusal, UsageError
from orchestrator.workspace.given_files import record_given_file

METADATA_ADVICE = (
    'Give --metadata FILE, a JSON object with your own "summary": {"en-US": TEXT}, '
    '"categories": {"firefox": [SLUG]} and "version": {"license": SLUG}.'
)


DATA_COLLECTION_ADVICE = (
    "A new add-on needs browser_specific_settings.gecko.data_collection_permissions in the manifest: "
    'its "required" lists the kinds of data that the add-on collects, or is ["none"]. Only you can say which.'
)


def own_gecko_id(build: Build) -> str:
    """From the manifest as it was before adaptation, which derives an id where there is none."""
    written = parse_manifest(build.compiled.files[MANIFEST_FILE]).data
    if build.adapting:
        written = resolve_prefixes(written, "firefox")
    holders = (as_object(written.get(key)) for key in ("applications", "browser_specific_settings"))
    gecko = {key: value for holder in holders for key, value in as_object(holder.get("gecko")).items()}
    identifier = gecko.get("id")
    if not isinstance(identifier, str) or not identifier.strip():
        raise Refusal(
            "no-gecko-id",
            "Set browser_specific_settings.gecko.id in the manifest, in the form name@your-domain. It names the "
            "add-on for good, so the id that is derived for testing is never published."
            + f" {DATA_COLLECTION_ADVICE}"
            * lacks_data_collection(build),
        )
    return identifier


def lacks_data_collection(build: Build) -> bool:
    """The store asks that of a new extension only: not of a theme, nor of an add-on that it had before it asked."""
    holders = ("applications", "browser_specific_settings")
    declared = [strings_at(build.manifest, f"{key}.gecko.data_collection_permissions.required.[]") for key in holders]
    return not any(map(list, declared)) and build.manifest.keys().isdisjoint(("theme", "dictionaries", "langpack_id"))


def read_metadata(workspace: Path, written: str | None) -> dict[str, Any]:
    if written is None:
        return {}
    path = workspace / written
    if not path.is_file():
        raise UsageError("no-such-path", f"--metadata names {written}, which is not a file.")
    record_given_file(workspace, path)
    if path.stat().st_size > MAX_MANIFEST_BYTES:
        raise UsageError("limit-exceeded", f"{written} is larger than the limit of 1 MB.")
    try:
        metadata, _ = read_object(path.read_bytes(), written)
    except ManifestError as error:
        raise UsageError("bad-metadata", f"{written}:{error.line or 1}: {error.message}") from None
    version = metadata.get("version", {})
    if not isinstance(version, dict) or "upload" in version:
        raise UsageError("bad-metadata", f'"version" in {written} must be an object, with no "upload" in it.')
    if "license" in metadata:
        raise UsageError("bad-metadata", f'The store would ignore "license" in {written}: move it into "version".')
    return metadata


def lacking_for_a_listing(metadata: Mapping[str, Any], has_summary: bool) -> list[str]:
    version = metadata.get("version", {})
    given = {
        "summary": has_summary or metadata.get("summary"),
        "categories": metadata.get("categories"),
        "version.license": version.get("license") or version.get("custom_license"),
    }
    return [name for name, value in given.items() if not value]
