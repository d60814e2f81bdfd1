"""Judges the workspace, and gives the report with the very packages that were judged."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

from engines.families import Family
from orchestrator.errors import CannotJudge
from orchestrator.harness.network.rules import Network
from orchestrator.harness.process import Surroundings
from orchestrator.release.builds import building
from orchestrator.release.names import package_name
from orchestrator.release.secrets import refuse_secrets, secrets_in_package
from orchestrator.release.zips import Zip, make_zip
from orchestrator.reports.html.about import About, about
from orchestrator.reports.html.page import Download, report_page
from orchestrator.share.store import PAGE
from orchestrator.share.trial import with_trial
from orchestrator.verify.batch import verify_all
from orchestrator.verify.result import ExtensionResult
from orchestrator.verify.scenario import Scenario
from orchestrator.workspace.context import Context
from orchestrator.workspace.settings import Settings


@dataclass(frozen=True)
class Frozen:
    result: ExtensionResult
    downloads: tuple[Download, ...]
    files: Mapping[str, bytes]


async def freeze(context: Context, settings: Settings, network: Network, scenarios: tuple[Scenario, ...]) -> Frozen:
    packages, described = await asyncio.to_thread(_packages, context, settings)
    context.progress("Judging the build, and taking its screenshots.")
    surroundings = Surroundings(context.workspace, context.env, network)
    [result] = await verify_all(
        [(".", context.workspace)], settings, surroundings, context.progress, scenarios=scenarios, screenshots=True
    )
    for run in result.runs:
        if run.stopped_by:
            raise run.stopped_by
        if run.package != packages[run.browser.family].files.digest:
            raise CannotJudge("not-verified", "The files changed during the run, so nothing was shared: run it again.")
    described = await with_trial(described, result, context, settings, network, scenarios)
    downloads = tuple(Download(family, one.name, len(one.content), one.sha256) for family, one in packages.items())
    zips = {package.name: package.content for package in packages.values()}
    return Frozen(result, downloads, {**zips, PAGE: report_page([result], downloads=downloads, about=described)})


def _packages(context: Context, settings: Settings) -> tuple[dict[Family, Zip], About]:
    with building(context, settings.families, settings.adapt) as builds:
        refuse_secrets(secret for build in builds.values() for secret in secrets_in_package(build))
        zips = {family: make_zip(package_name(build), build.files) for family, build in builds.items()}
        return zips, about(builds.values())
