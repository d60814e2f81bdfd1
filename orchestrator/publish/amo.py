"""Publishing on addons.mozilla.org: upload, validation, version, source, and the signed file."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from orchestrator.browsers import FIREFOX
from orchestrator.build.package import Build
from orchestrator.errors import Refusal
from orchestrator.publish.account import AMO_KEY, AMO_SECRET, AMO_URL, read_address, unset, value_of
from orchestrator.publish.amo_api import Addon, AmoApi, Version
from orchestrator.publish.amo_listing import (
    DATA_COLLECTION_ADVICE,
    METADATA_ADVICE,
    lacking_for_a_listing,
    lacks_data_collection,
    own_gecko_id,
)
from orchestrator.publish.amo_upload import Uploader
from orchestrator.publish.answers import GO_ON
from orchestrator.publish.journal import Journal
from orchestrator.publish.packing import pack, pack_source, version_of
from orchestrator.publish.store import Outcome, Shipment
from orchestrator.publish.wire import Wire
from orchestrator.release.project import project_files, project_of
from orchestrator.release.zips import Zip
from orchestrator.text import shown
from orchestrator.workspace.out import OUT, out_folder, replacing

LARGEST_UPLOAD = 200_000_000
_KEYS_PAGE = "They are the JWT issuer and secret from https://addons.mozilla.org/developers/addon/api/key/"


class Amo:
    title = "addons.mozilla.org"
    browser = FIREFOX

    def __init__(self, workspace: Path, env: Mapping[str, str], channel: str, metadata: Mapping[str, Any]) -> None:
        self.address = read_address(env, AMO_URL, "https://addons.mozilla.org")
        self.lacking = unset(env, (AMO_KEY, AMO_SECRET), "no-credentials", _KEYS_PAGE)
        self._workspace = workspace
        self._env = env
        self._channel = channel
        self._metadata = metadata
        self._has_description = False
        self._lacks_data_collection = False

    def prepare(self, build: Build) -> Shipment:
        version, guid = version_of(build), own_gecko_id(build)
        self._has_description = bool(build.manifest.get("description"))
        package = _within_limit(pack(build, self._env))
        source = None
        notices: tuple[str, ...] = ()
        steps = [
            "Upload the package, and wait for the store's validation",
            f"Submit it as a new {self._channel} version",
        ]
        if self._metadata:
            steps[-1] += f", with the metadata {', '.join(self._metadata)}"
        project = project_of(build)
        if project and not build.is_compiled and not project.is_relative_to(self._workspace):
            notices = (f"No source is attached, since {shown(project)} is outside the workspace: publish from there.",)
        elif project:
            sources = project_files(project)
            source, notices = _within_limit(pack_source(build, sources, self._env)), sources.notices
            steps.append(f"Attach the source, from {shown(project)}, for Mozilla's reviewers")
        self._lacks_data_collection = lacks_data_collection(build)
        notices += (DATA_COLLECTION_ADVICE,) * self._lacks_data_collection
        if self._channel == "unlisted":
            steps.append(f"Wait for the signed file, and save it in {OUT}/")
        elif lacking := lacking_for_a_listing(self._metadata, self._has_description):
            notices += (f"If this is the first listed version, it also needs {', '.join(lacking)} in --metadata.",)
        return Shipment(guid, build.name or guid, version, package, (*steps,), source, self._channel, notices)

    async def send(self, shipment: Shipment, wire: Wire, journal: Journal) -> Outcome:
        api = AmoApi(wire, self.address, value_of(self._env, AMO_KEY), value_of(self._env, AMO_SECRET), shipment.id)
        uploader = Uploader(api, journal, shipment, self._channel)
        addon = await api.addon()
        if addon is None and self._lacks_data_collection:
            raise Refusal("no-data-collection", f"Nothing was uploaded. {DATA_COLLECTION_ADVICE}")
        version = await api.version(shipment.version) if addon else None
        if version is None:
            self._check_listing(addon)
            upload = await uploader.validated()
            wire.tell(f"Submitting version {shipment.version}.")
            version = await wire.once(lambda: api.submit(upload, self._metadata), lambda: api.version(shipment.version))
        await uploader.check_is_ours(version)
        if shipment.source and not version.source:
            await _attach(api, version, shipment.version, shipment.source)
        if self._channel == "unlisted":
            version = await wire.until("signing the add-on", lambda: _decided(api, shipment.version))
        state = version.file.status
        if state == "disabled":
            raise Refusal(
                "version-rejected", f"The store has rejected or disabled this version: see {version.edit_url}"
            )
        if self._channel == "unlisted":
            signed = self._save_signed(shipment.package, version, await api.download(version))
            return Outcome(state, "is signed", version.edit_url, uploader.uploaded, uploader.warnings, signed)
        addon = await api.addon()
        sentence = "is published" if state == "public" else "awaits review, and is public once approved"
        return Outcome(state, sentence, addon.url if addon else version.edit_url, uploader.uploaded, uploader.warnings)

    def _check_listing(self, addon: Addon | None) -> None:
        """An add-on with categories has been listed before, and a new version inherits its licence."""
        if self._channel == "unlisted" or (addon and addon.categories):
            return
        if lacking := lacking_for_a_listing(self._metadata, bool(addon.summary) if addon else self._has_description):
            raise Refusal(
                "no-metadata",
                f"The first listed version needs {', '.join(lacking)}, so nothing was uploaded. {METADATA_ADVICE} "
                "--channel unlisted needs none.",
            )

    def _save_signed(self, package: Zip, version: Version, content: bytes) -> str:
        if version.file.hash != f"sha256:{hashlib.sha256(content).hexdigest()}":
            raise Refusal("download-failed", f"The signed file does not have the hash that the store gives. {GO_ON}")
        name = f"{package.name.removesuffix('.zip')}-signed.xpi"
        with out_folder(self._workspace) as out, replacing(out / name) as file:
            file.write(content)
        return f"{OUT}/{name}"


def _within_limit(archive: Zip) -> Zip:
    if (size := len(archive.content)) > LARGEST_UPLOAD:
        raise Refusal(
            "limit-exceeded", f"{archive.name} has {size:,} bytes, and {Amo.title} takes 200 MB: leave large files out."
        )
    return archive


async def _attach(api: AmoApi, version: Version, number: str, source: Zip) -> None:
    async def attached() -> Version | None:
        found = await api.version(number)
        return found if found and found.source else None

    api.wire.tell(f"Attaching {source.name}.")
    await api.wire.once(lambda: api.attach(version, source), attached)


async def _decided(api: AmoApi, number: str) -> Version | None:
    version = await api.version(number)
    return version if version and version.file.status in ("public", "disabled") else None
