"""Judges the workspace, and gives the report with the very packages that were judged."""

import asyncio
import hashlib
import io
from collections.abc import Mapping
from dataclasses import dataclass

from engines.base import EngineName
from orchestrator.build.blobs import Blob, Tree
from orchestrator.build.package import Build
from orchestrator.commands.registry import Context
from orchestrator.errors import CannotJudge
from orchestrator.preview.network import Network
from orchestrator.release.builds import building
from orchestrator.release.names import zip_name
from orchestrator.release.zips import write_zip
from orchestrator.reports.html.page import Download, report_page
from orchestrator.scenarios.script import Scenario
from orchestrator.share.store import PAGE
from orchestrator.verify.batch import verify_all
from orchestrator.verify.lane import Surroundings
from orchestrator.verify.result import ExtensionResult
from orchestrator.workspace.settings import Settings


@dataclass(frozen=True)
class Frozen:
    result: ExtensionResult
    downloads: tuple[Download, ...]
    files: Mapping[str, bytes]


@dataclass(frozen=True)
class _Package:
    download: Download
    content: bytes
    digest: str


async def freeze(context: Context, settings: Settings, network: Network, scenario: Scenario | None) -> Frozen:
    packages = await asyncio.to_thread(_packages, context, settings)
    context.progress("Judging the build, and taking its screenshots.")
    surroundings = Surroundings(context.env, network, headed=False)
    [result] = await verify_all(
        [(".", context.workspace)], settings, surroundings, context.progress, scenario=scenario, screenshots=True
    )
    for lane in result.engines:
        if lane.stopped_by:
            raise lane.stopped_by
        if lane.package != packages[lane.engine].digest:
            raise CannotJudge("not-verified", "The files changed during the run, so nothing was shared: run it again.")
    downloads = tuple(package.download for package in packages.values())
    zips = {package.download.file: package.content for package in packages.values()}
    return Frozen(result, downloads, {**zips, PAGE: report_page([result], downloads=downloads)})


def _packages(context: Context, settings: Settings) -> dict[EngineName, _Package]:
    with building(context, settings.engines, settings.adapt) as builds:
        return {engine: _package(build) for engine, build in builds.items()}


def _package(build: Build) -> _Package:
    # Read once, so that the digest is that of the bytes in the zip.
    files = Tree({name: Blob.of(content) for name, content in build.files.items()})
    archive = io.BytesIO()
    write_zip(files, archive)
    content = archive.getvalue()
    name = zip_name(build.name, build.manifest.get("version"), build.family)
    download = Download(build.family, name, len(content), hashlib.sha256(content).hexdigest())
    return _Package(download, content, files.digest)
