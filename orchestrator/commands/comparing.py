"""Commands that take the same steps twice: with two versions of the extension, or on two recordings of a site."""

from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager, closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from engines.families import Family
from orchestrator.commands import options
from orchestrator.commands.groups import SITES, VERDICTS
from orchestrator.commands.options import WHAT_A_PATH_IS, locate
from orchestrator.commands.own_build import after_own_builds
from orchestrator.commands.registry import CommandContext, command
from orchestrator.errors import BuildError, CannotJudge, UsageError
from orchestrator.harness.network.rules import NO_NETWORK_OPTIONS, Network, NetworkOptions, existing_file
from orchestrator.parameters import Param
from orchestrator.reply import Reply
from orchestrator.workspace.settings import Settings

if TYPE_CHECKING:
    from orchestrator.build.builder import Builder
    from orchestrator.reports.files import ReportFiles
    from orchestrator.verify.changes.accepted import Accepted
    from orchestrator.verify.changes.change import Comparison
    from orchestrator.verify.changes.run import Job


@dataclass(frozen=True)
class ComparingOptions:
    engine: options.Engine = None
    adapt: options.Adapt = None
    open: options.Open = None
    settle: options.Settle = None
    budget: Annotated[float | None, Param("How long to explore the old one. Default: 30.", metavar="SECONDS")] = None
    scenario: options.Scenario = None
    build: options.OwnBuild = False
    accept: Annotated[
        str | None, Param("The changes in this file do not fail.", metavar="FILE", path_in=str, user_only=True)
    ] = None
    update_accepted: Annotated[bool, Param("Write the changes that this run finds to that file.", user_only=True)] = (
        False
    )
    html: Annotated[str | None, Param("Also write a page with both screenshots.", metavar="FILE", path_in=str)] = None
    headed: options.Headed = False

    def settings(self, context: CommandContext) -> Settings:
        if self.update_accepted and self.accept is None:
            raise UsageError("bad-arguments", "--update-accepted needs the file: add --accept FILE.")
        chosen = {"engine": self.engine, "adapt": self.adapt, "open": self.open, "settle": self.settle}
        return context.settings(**chosen, budget=self.budget, explore=True)


_NO_OPTIONS = ComparingOptions()


@command(VERDICTS)
async def compare(
    context: CommandContext,
    old: Annotated[
        str,
        Param(
            "The last release: a folder, an archive, or a folder of archives.",
            positional=True,
            metavar="OLD",
            path_in=str,
        ),
    ],
    new: Annotated[str, Param(WHAT_A_PATH_IS, positional=True, metavar="[NEW]", path_in=str)] = ".",
    given: ComparingOptions = _NO_OPTIONS,
    network: NetworkOptions = NO_NETWORK_OPTIONS,
) -> Reply:
    """Take the same steps in two versions, and list what has changed for users."""
    from orchestrator.verify.changes.accepted import Accepted
    from orchestrator.verify.changes.change import Comparison
    from orchestrator.verify.changes.run import compare_versions
    from orchestrator.verify.update.old_versions import old_versions

    settings = given.settings(context)
    older, path = old_versions([(old, locate(context, old))], settings.families, "OLD"), locate(context, new)
    rules = network.read(context.workspace)
    outputs = _outputs(context, given, [path, *older.values()], rules)
    projects = [one for one in older.values() if (one / "package.json").is_file()]
    async with _job(context, given, settings, rules, (new, path), projects) as job:
        with ExitStack() as builders:
            by_path = {
                one: builders.enter_context(closing(_builder(context, one, job.plan.settings)))
                for one in older.values()
            }
            by_family = {family: by_path[one] for family, one in older.items()}
            since, *_ = [await _version_of(one, old, settings, family) for family, one in by_family.items()]
            if job.accepted.entries and job.accepted.since != since:
                was = f"{given.accept} lists changes since version {job.accepted.since or '(none)'}"
                context.progress(f"{was}, and {old} is version {since}, so none of them is accepted.")
                job = replace(job, accepted=Accepted())
            job = replace(job, accepted=replace(job.accepted, since=since))
            comparison = Comparison("versions", old, new, await compare_versions(job, by_family))
    return _delivered(context, given, job.accepted, comparison, outputs, new)


@command(SITES)
async def site_compare(
    context: CommandContext,
    old: Annotated[
        str, Param("A recording that the extension works on.", positional=True, metavar="OLD.har", path_in=str)
    ],
    new: Annotated[str, Param("A later recording of the same pages.", positional=True, metavar="NEW.har", path_in=str)],
    path: options.Extension = ".",
    given: ComparingOptions = _NO_OPTIONS,
    network: NetworkOptions = NO_NETWORK_OPTIONS,
) -> Reply:
    """Name each selector that matched on the old recording and does not on the new, and each effect that has gone."""
    from orchestrator.harness.network.recordings.replay import Replay
    from orchestrator.verify.changes.change import Comparison
    from orchestrator.verify.changes.run import compare_recordings

    settings, located, rules = given.settings(context), locate(context, path), network.read(context.workspace)
    if rules.page or rules.pages:
        raise UsageError("bad-arguments", "--page would be shown in place of both recordings: leave it out.")
    files = existing_file(context.workspace, old, "OLD.har"), existing_file(context.workspace, new, "NEW.har")
    # Further recordings, such as that of an API, are the same on both sides. The suite's pages would hide the two.
    suite = replace(rules.suite, pages=())
    before, after = (replace(rules, har=(file, *rules.har), suite=suite) for file in files)
    recordings = [one.load_recordings()[0] for one in (before, after)]
    pages = {url: Replay(recordings[1:]).find(url.partition("#")[0]) is not None for url in recordings[0].pages}
    if not any(pages.values()):
        lacks = f"{new} has none of the pages of {old}, such as {next(iter(pages))}" if pages else f"{old} has no page"
        raise UsageError("bad-recording", f"{lacks}. Record the same addresses in both.")
    outputs = _outputs(context, given, [located, *files], rules)
    async with _job(context, given, settings, after, (path, located)) as job:
        runs = await compare_recordings(job, replace(job.surroundings, network=before), pages)
    return _delivered(context, given, job.accepted, Comparison("recordings", old, new, runs), outputs, path)


def _outputs(context: CommandContext, given: ComparingOptions, inputs: Sequence[Path], rules: Network) -> "ReportFiles":
    from orchestrator.build.source import root_of
    from orchestrator.reports.files import ReportFiles

    if (
        given.html
        and given.accept
        and len({(context.workspace / one).resolve() for one in (given.html, given.accept)}) == 1
    ):
        raise UsageError("bad-arguments", "--html and --accept name the same file: give each its own.")
    return ReportFiles(
        context.workspace,
        {"--html": given.html},
        [*(root_of(one) if one.is_dir() else one for one in inputs), *rules.files],
    )


@asynccontextmanager
async def _job(
    context: CommandContext,
    given: ComparingOptions,
    settings: Settings,
    rules: Network,
    extension: tuple[str, Path],
    other_projects: Sequence[Path] = (),
) -> AsyncIterator["Job"]:
    """Whatever is wrong with the arguments or the extension's files is refused here, before a browser starts."""
    from orchestrator.commands.scenario_file import read_scenarios, stored_steps
    from orchestrator.harness.process import Surroundings
    from orchestrator.reports.progress import verdict_progress
    from orchestrator.verify.changes.accepted import Accepted
    from orchestrator.verify.changes.run import Job
    from orchestrator.verify.plan import Plan

    if rules.online:
        raise UsageError(
            "bad-arguments", "Comparing presses every button, so it is refused with --online. Use --route."
        )
    accepted = Accepted()
    if given.accept is not None:
        accepted = Accepted.read(context.workspace / given.accept, given.accept, updating=given.update_accepted)
    scenarios, (written, path) = read_scenarios(context, given.scenario), extension
    async with after_own_builds(context, given.build, [path, *other_projects], settings.families) as context:
        settings = replace(settings, built=context.built)
        with closing(_builder(context, path, settings)) as builder:
            await _version_of(builder, written, settings, *settings.families)
            with verdict_progress(context, 1) as progress:
                is_suite = any(one.is_from_suite for one in scenarios)
                plan = Plan(settings, builder, on_stage=progress.on_stage, replays_the_suite=is_suite)
                surroundings = Surroundings(context.workspace, context.env, rules, given.headed)
                yield Job(plan, surroundings, scenarios, accepted, partial(stored_steps, context))


def _builder(context: CommandContext, path: Path, settings: Settings) -> "Builder":
    from orchestrator.build.builder import Builder

    return Builder(path, context.env, context.progress, settings.disable_rules, lambda: settings.built)


async def _version_of(builder: "Builder", written: str, settings: Settings, *families: Family) -> str:
    """Exit 1 says that something has changed, so a build that fails must not give it."""
    import asyncio

    try:
        builds = [await asyncio.to_thread(builder.build, family, settings.adapt) for family in families]
    except BuildError as error:
        raise CannotJudge(error.code, f"{written} does not build: {error.sentence}") from None
    return str(builds[0].manifest.get("version", ""))


def _delivered(
    context: CommandContext,
    given: ComparingOptions,
    accepted: "Accepted",
    comparison: "Comparison",
    outputs: "ReportFiles",
    path: str,
) -> Reply:
    from orchestrator.reports.changes import comparison_annotations, comparison_reply, comparison_summary
    from orchestrator.reports.github.telling import tell_github
    from orchestrator.reports.html.changes import comparison_page
    from orchestrator.text import counted

    comparison = replace(comparison, is_accepted=accepted.has)
    reply = comparison_reply(comparison)
    if given.accept is not None and given.update_accepted:
        updated = accepted.updated(comparison)
        try:
            updated.write(context.workspace / given.accept)
        except OSError as error:
            raise UsageError("cannot-write", f"--accept names {given.accept}: {error.strerror}.", reply.text) from None
        # The text still lists what is newly accepted, since that is what the author has to read.
        listing, comparison = reply.text.rpartition("\n")[0], replace(comparison, is_accepted=updated.has)
        reply = comparison_reply(comparison)
        notice = f"Wrote {counted(len(updated.entries), 'accepted change')} to {given.accept}."
        reply = replace(reply, text=f"{listing}\n{reply.text.rpartition(chr(10))[2]}", notices=(notice,))
    reply = outputs.deliver(reply, lambda _: comparison_page(comparison))
    return tell_github(
        context, reply, partial(comparison_annotations, comparison, path), partial(comparison_summary, comparison)
    )
