"""Adds the update's findings to the new version's verdict."""

import asyncio
import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from engines.errors import EngineError
from manifest_adapters.records import Family
from orchestrator.browsers import Browser
from orchestrator.build.builder import Builder
from orchestrator.build.package import Build
from orchestrator.errors import BuildError, Refusal
from orchestrator.harness.actions.expecting import Expectation, ExpectStorage
from orchestrator.harness.actions.showing import Open
from orchestrator.harness.updating import Consent, changed_id, declared_gecko_id, gecko_id
from orchestrator.json_values import quoted
from orchestrator.notes import Note
from orchestrator.verify.explore.moves import AFTER_THE_OTHERS, AGAIN, Move, Steps
from orchestrator.verify.explore.page_moves import undoes
from orchestrator.verify.explore.run import can_be_explored, walked
from orchestrator.verify.explore.side import Side
from orchestrator.verify.explore.trail import storing_steps
from orchestrator.verify.explore.walk import Walk
from orchestrator.verify.judge import Judge
from orchestrator.verify.result import ExtensionResult, Run
from orchestrator.verify.rungs.step import Plan
from orchestrator.verify.update.choices import LostChoice, lost_choices
from orchestrator.verify.update.side import UpdatedSide

_MOST_LOSSES = 10
_CHECK_THE_OLD = "So the update was not judged. Give --from a version that runs there."
_UNTIL_AGREED = {"chromium": "disables the extension", "firefox": "holds the update back"}


async def with_update(
    result: ExtensionResult,
    plan: Plan,
    older: Mapping[Family, Path],
    judges: Mapping[Browser, Judge],
    builder_for: Callable[[Path], Builder],
) -> ExtensionResult:
    async def judged(run: Run) -> Run:
        if not can_be_explored(run):
            return run
        try:
            with closing(builder_for(older[run.browser.family])) as old:
                return await _judged(run, result.path, plan, old, judges[run.browser])
        except BuildError as error:
            return _unjudged(run, f"The old version does not build: {error.sentence}")
        except (EngineError, Refusal) as error:
            return run.with_notes(
                [Note(f"Judging the update was cut short: {error}", "handoff", doubt="Run it again.")]
            )

    plan.on_stage("updating from the old version")
    return replace(result, runs=tuple(await asyncio.gather(*map(judged, result.runs))))


async def _judged(run: Run, path: str, plan: Plan, old_builder: Builder, judge: Judge) -> Run:
    family, settings = run.browser.family, plan.settings
    new = await asyncio.to_thread(plan.builder.build, family, settings.adapt)
    # A store's archive of the old version needs the same changes as the new one's folder.
    old_settings = replace(settings, adapt=new.adapting or settings.adapt)
    old_plan = Plan(old_settings, old_builder, on_stage=plan.on_stage)
    old = await asyncio.to_thread(old_builder.build, family, old_settings.adapt)
    first = await judge.run(old_plan)
    if first.install != "applied" or first.hung:
        said = first.refusal or (first.stopped_by.sentence if first.stopped_by else "It does not answer.")
        return _unjudged(run, f"{run.browser.title} does not run the old version: {said}")
    version = str(old.manifest.get("version"))
    run = replace(run, updated_from=version).with_notes(_version_faults(old, new), _lost_id(old, new))
    if sentence := changed_id(old, new):
        return run.with_notes([Note(f"{sentence} Users of the old version would get no update.", "handoff")])

    played = tuple(line.action for line in plan.scenario.lines_for(run.browser)) if plan.scenario else ()
    side = UpdatedSide(judge, old_plan, plan, (*played, *await _explored_use(judge, old_plan)), path)
    # The scenario's expectations are of a new installation, so on the old data only its actions are done.
    again = tuple(step for step in played if not isinstance(step, Expectation))
    before = set(run.errors)
    wanted = (lambda _: True) if settings.explore else _needs_no_exploring
    found = await walked(
        ExtensionResult(path, (run,)), plan, {side: run}, wanted, [Move("scenario", again, round=AGAIN)] * bool(again)
    )
    after = f"It came after the update from {version}."
    errors = (
        one if one in before else replace(one, explanation=one.explanation or after) for one in found.runs[0].errors
    )
    defaults = run.storage if not played else (await judge.run(replace(plan, scenario=None))).storage
    losses = lost_choices(first.storage, side.used, defaults, side.updated)[:_MOST_LOSSES]
    run = replace(found.runs[0], errors=(*errors, *(_loss(one, side) for one in losses)))
    asked = [*_prompts(side.consent.prompts, old, new, run.browser), *_withheld_hosts(side.consent, new)]
    return run.with_notes(**{"errors" if settings.strict else "warnings": asked})


async def _explored_use(judge: Judge, old: Plan) -> Steps:
    """The steps by which exploring makes choices in the old version. It takes none of them back."""
    if not old.settings.explore:
        return ()
    side = Side(judge, old, compares=False)

    def is_a_choice(move: Move) -> bool:
        is_on_a_fixture = move.place.site is not None and move.place.page is None and not move.needs
        return move.round < AGAIN and not is_on_a_fixture and not (move.control and undoes(move.control))

    walk = Walk([side], old, {side: set()}, set(), is_a_choice, repeats=False)
    await walk.run(old.settings.budget / 2)
    await side.finish()
    return storing_steps(walk.trail_of(side))


def _needs_no_exploring(move: Move) -> bool:
    """What content scripts put on the page that was left open, the browser's events, and opening each surface."""
    is_in_own_page = move.place.page is not None and (move.needs is not None or not isinstance(move.place.page, Open))
    is_at_hand = move.round < AFTER_THE_OTHERS and move.place.site is None and not is_in_own_page
    return is_at_hand or move.key == "scenario"


def _version_faults(old: Build, new: Build) -> Iterator[Note]:
    def numbers(build: Build) -> list[int]:
        found = [int(part[:9]) for part in re.findall(r"\d+", str(build.manifest.get("version")))]
        return [*found, 0, 0, 0, 0][:4]

    if numbers(new) <= numbers(old):
        versions = f"{new.manifest.get('version')} is not above the old {old.manifest.get('version')}"
        yield Note(
            f"The version did not rise: {versions}, so no browser would update.",
            "handoff",
            file=new.source_file("manifest.json"),
        )


def _loss(lost: LostChoice, side: UpdatedSide) -> Note:
    area, key = lost.path[0], ".".join(lost.path[1:])
    expected = ExpectStorage(area, key, json.dumps(lost.chosen, ensure_ascii=False))
    return Note(
        f"The update reset a choice: storage.{area}.{key} was {quoted(lost.chosen)}, and is now {quoted(lost.now)}.",
        realm="background",
        explanation="onInstalled runs at every update too. Write a default only where nothing is stored.",
        kind="lost-state",
        steps=(*side.lines_before, expected.line),
    )


def _prompts(prompts: tuple[str, ...], old: Build, new: Build, browser: Browser) -> list[Note]:
    if not prompts:
        return []
    keys = ("permissions", "host_permissions")
    added = [str(one) for key in keys for one in new.manifest.get(key, []) if one not in old.manifest.get(key, [])]
    said = ", ".join(map(quoted, prompts))
    effect = f"{browser.title} {_UNTIL_AGREED[browser.family]}"
    message = f"The update asks for more, and {effect} until each user agrees to {said}."
    advice = f"It adds {', '.join(added)}. An optional permission needs no prompt at the update." if added else None
    return [Note(message, "handoff", explanation=advice)]


def _withheld_hosts(consent: Consent, new: Build) -> Iterator[Note]:
    if consent.about_hosts:
        advice = (
            "No prompt shows, and content scripts do not run there until each user allows it. "
            "Check with permissions.contains, and ask with permissions.request after a click."
        )
        yield Note(consent.about_hosts, "handoff", file=new.source_file("manifest.json"), explanation=advice)


def _lost_id(old: Build, new: Build) -> Iterator[Note]:
    """The update is judged under the old id, but a package with the derived one would be another add-on."""
    before, after = declared_gecko_id(old), gecko_id(new.manifest)
    if new.family == "firefox" and before and after and before != after and not declared_gecko_id(new):
        yield Note(
            f"The old version has the Gecko id {before}, and the new one declares none, so its package gets {after}.",
            "handoff",
            file=new.source_file("manifest.json"),
            explanation="The update was judged under the old id. Put that in browser_specific_settings.gecko.id.",
        )


def _unjudged(run: Run, message: str) -> Run:
    return run.with_notes([Note(message, "handoff", doubt=_CHECK_THE_OLD)])
