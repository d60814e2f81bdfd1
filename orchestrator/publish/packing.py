"""The bytes that go to a store, fixed in memory before they are judged."""

import io
import zipfile
import zlib
from collections.abc import Mapping

from manifest_adapters.parse import parse_manifest
from manifest_adapters.records import MANIFEST_FILE, ManifestError
from orchestrator.build.limits import MAX_BYTES
from orchestrator.build.package import Build
from orchestrator.errors import Refusal
from orchestrator.publish.account import SECRETS, value_of
from orchestrator.release.names import zip_name
from orchestrator.release.project import SourceFiles
from orchestrator.release.secrets import refuse_secrets, secrets_in_package, secrets_in_source
from orchestrator.release.zips import Zip, make_zip
from orchestrator.text import shown

# No store issues a shorter one, and ordinary text could hold it by chance.
_SHORTEST_SECRET = 12
_ADDED_BY_SIGNING = ("META-INF/", "mozilla-recommendation.json")


def is_repacked(ours: Zip, other: bytes) -> bool:
    """A store may zip the files afresh, sign them, and lay the manifest out in its own way."""
    try:
        return _comparable(other) == _comparable(ours.content)
    except (zipfile.BadZipFile, zlib.error, ManifestError):
        return False


def pack(build: Build, env: Mapping[str, str]) -> Zip:
    """The same zip as `download` writes, refused if it holds a credential."""
    archive = _without_store_secrets(build, build.family, build.files, env)
    refuse_secrets(secrets_in_package(build))
    return archive


def pack_source(build: Build, source: SourceFiles, env: Mapping[str, str]) -> Zip:
    archive = _without_store_secrets(build, "source", source.files, env)
    refuse_secrets(secrets_in_source(source))
    return archive


def _without_store_secrets(build: Build, kind: str, files: Mapping[str, bytes], env: Mapping[str, str]) -> Zip:
    archive = make_zip(zip_name(build.name, version_of(build), kind), files)
    held = archive.files
    for variable in SECRETS:
        secret = value_of(env, variable).encode(errors="replace")
        if len(secret) >= _SHORTEST_SECRET and (name := next((n for n in held if secret in held[n]), None)):
            raise Refusal(
                "credential-in-package",
                f"{shown(name)} holds the value of {variable}, and would be uploaded: move it out of the workspace.",
            )
    return archive


def version_of(build: Build) -> str:
    version = build.manifest.get("version")
    if not isinstance(version, str) or not version:
        raise Refusal("invalid-manifest", f"No version can be read from {MANIFEST_FILE}: run `lint` to see why.")
    return version


def _comparable(content: bytes) -> dict[str, object]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        entries = [e for e in archive.infolist() if not e.is_dir() and not e.filename.startswith(_ADDED_BY_SIGNING)]
        if sum(entry.file_size for entry in entries) > MAX_BYTES:
            return {}
        files = {entry.filename: archive.read(entry) for entry in entries}
    return {**files, MANIFEST_FILE: parse_manifest(files.get(MANIFEST_FILE, b"")).data}
