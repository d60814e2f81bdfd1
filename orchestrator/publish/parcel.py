"""The bytes that go to a store, fixed in memory before they are judged."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from manifest_adapters.parse import parse_manifest
from manifest_adapters.records import MANIFEST_FILE, ManifestError
from orchestrator.build.blobs import Blob, Tree
from orchestrator.build.limits import MAX_BYTES
from orchestrator.build.listing import shown
from orchestrator.build.package import Build
from orchestrator.errors import Refusal
from orchestrator.publish.account import SECRETS, value_of
from orchestrator.release.names import zip_name
from orchestrator.release.zips import write_zip

# No store issues a shorter one, and ordinary text could hold it by chance.
_SHORTEST_SECRET = 12
_ADDED_BY_SIGNING = ("META-INF/", "mozilla-recommendation.json")


@dataclass(frozen=True)
class Parcel:
    """A zip, the same as `download` writes. `digest` is that of the files in it."""

    name: str
    content: bytes = field(repr=False)
    entries: int
    digest: str

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    def is_repacked_as(self, other: bytes) -> bool:
        """A store may zip the files afresh, sign them, and lay the manifest out in its own way."""
        try:
            return _essence(other) == _essence(self.content)
        except (zipfile.BadZipFile, zlib.error, ManifestError):
            return False


def pack(build: Build, kind: str, files: Mapping[str, bytes], env: Mapping[str, str]) -> Parcel:
    # Read once, so that what is searched, hashed and zipped is the same whatever happens on the disk.
    held = Tree({name: Blob.of(content) for name, content in files.items()})
    for variable in SECRETS:
        secret = value_of(env, variable).encode(errors="replace")
        if len(secret) >= _SHORTEST_SECRET and (name := next((n for n in held if secret in held[n]), None)):
            raise Refusal(
                "credential-in-package",
                f"{shown(name)} holds the value of {variable}, and would be uploaded: move it out of the workspace.",
            )
    content = io.BytesIO()
    write_zip(held, content)
    return Parcel(zip_name(build.name, version_of(build), kind), content.getvalue(), len(held), held.digest)


def version_of(build: Build) -> str:
    version = build.manifest.get("version")
    if not isinstance(version, str) or not version:
        raise Refusal("invalid-manifest", f"No version can be read from {MANIFEST_FILE}: run `lint` to see why.")
    return version


def _essence(content: bytes) -> dict[str, object]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        entries = [e for e in archive.infolist() if not e.is_dir() and not e.filename.startswith(_ADDED_BY_SIGNING)]
        if sum(entry.file_size for entry in entries) > MAX_BYTES:
            return {}
        files = {entry.filename: archive.read(entry) for entry in entries}
    return {**files, MANIFEST_FILE: parse_manifest(files.get(MANIFEST_FILE, b"")).data}
