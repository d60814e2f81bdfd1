"""A whole review: build, record in each browser while the linters run, rebuild the sources, and judge."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from engines.errors import BrowserUnavailable
from manifest_adapters.records import Family, ManifestError
from orchestrator.build.package import Build
from orchestrator.errors import BuildError, UsageError
from orchestrator.harness.network.rules import Network
from orchestrator.harness.process import Surroundings
from orchestrator.lint.validator import validators_findings
from orchestrator.release.builds import builder_for
from orchestrator.release.project import project_of
from orchestrator.review.code.package import Package
from orchestrator.review.evidence import Evidence
from orchestrator.review.findings import Finding
from orchestrator.review.judge import hosts_in, judged, merged
from orchestrator.review.kinds import sources_differ
from orchestrator.review.linting import lint_for_stores
from orchestrator.review.rebuild import rebuild
from orchestrator.review.record.run import record
from orchestrator.review.result import Review
from orchestrator.verify.plan import Plan
from orchestrator.verify.scenario import Scenario
from orchestrator.workspace.context import Context
from orchestrator.workspace.settings import Settings


@dataclass(frozen=True)
class ReviewOrder:
    """What is to be reviewed. `path` is as the user wrote it, and where it is."""

    path: tuple[str, Path]
    settings: Settings
    network: Network
    scenarios: Sequence[Scenario] = ()
    rebuilds: bool = False
    """It runs the project's own code, so only the user can ask for it."""
    lints: bool = True
    headed: bool = False

    def __post_init__(self) -> None:
        if self.network.online:
            raise UsageError(
                "bad-arguments", "A review presses every button, so it is refused with --online. Use --route or --har."
            )


@dataclass(frozen=True)
class _Part:
    findings: Sequence[Finding] = ()
    gaps: Sequence[str] = ()
    remarks: Sequence[str] = ()


async def review_of(context: Context, order: ReviewOrder, on_stage: Callable[[str], None] = lambda _: None) -> Review:
    """Raises BuildError if there is no package to review."""
    (written, path), settings = order.path, replace(order.settings, built=context.built)
    surroundings = Surroundings(context.workspace, context.env, order.network, order.headed)
    with closing(builder_for(path, context)) as builder:
        builds = {one: await asyncio.to_thread(builder.build, one, settings.adapt) for one in settings.families}
        packages = {family: _package(build) for family, build in builds.items()}
        plan = Plan(settings, builder, on_stage=on_stage)
        runs = (record(one, builds[one.family], plan, surroundings, order.scenarios) for one in settings.browsers)
        linting = asyncio.to_thread(_linted, path, builds if order.lints else {}, context)
        linted, recordings = await asyncio.gather(linting, asyncio.gather(*runs))
    on_stage("reading the packages")
    evidence = [Evidence(packages[one.browser.family], one) for one in recordings]
    found, permissions = await asyncio.to_thread(judged, evidence)
    sources = await asyncio.to_thread(_sources, packages.get("firefox"), order.rebuilds, context)
    first = next(iter(builds.values()))
    return Review(
        written,
        first.name,
        str(first.manifest.get("version", "")),
        merged([*found, *sources.findings, *linted.findings]),
        permissions,
        hosts_in(evidence),
        tuple(recordings),
        (*(gap for one in recordings for gap in one.gaps), *linted.gaps, *sources.gaps),
        tuple(sources.remarks),
        settings.strict,
    )


def offline(network: Network) -> Network:
    """For a review inside another command. The user has not opened the network for pressing every button."""
    return replace(network, online=False, allowed_hosts=())


def _package(build: Build) -> Package:
    try:
        return Package(build)
    except ManifestError as error:
        raise BuildError(error.code, error.message, error.file, error.line, error.column) from None


def _linted(path: Path, builds: Mapping[Family, Build], context: Context) -> _Part:
    """Lint's search for remote code is left out, since ours covers the whole package."""
    found, gaps = lint_for_stores(path, list(builds.values())) if builds else [], []
    if "firefox" in builds:
        try:
            found += validators_findings(builds["firefox"], context)
        except (BrowserUnavailable, BuildError) as error:
            gaps.append(f"Mozilla's validator could not be run: {error}")
    return _Part([Finding(**asdict(one)) for one in found if one.rule != "store-remote-code"], gaps)


def _sources(package: Package | None, is_asked: bool, context: Context) -> _Part:
    project = project_of(package.build) if package else None
    if package is None or project is None:
        return _Part()
    if not is_asked:
        return _Part(remarks=["Mozilla's reviewers will build its sources. Add --build to do that here."])
    rebuilt = rebuild(package.build, project, context.env, context.progress)
    if rebuilt.lacked_the_network:
        return _Part(gaps=[f"The source zip could not be built here. {rebuilt.failure}"])
    found = [replace(one, engines=("firefox",)) for one in sources_differ.findings(package, rebuilt)]
    return _Part(found, remarks=[] if found else ["The source zip builds into the same Firefox package."])
