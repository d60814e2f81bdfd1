"""A scenario's steps in one engine, up to the first that fails."""

from dataclasses import dataclass, field
from typing import Any

from orchestrator.build.package import Build
from orchestrator.commands.registry import Reply
from orchestrator.scenarios.script import Scenario, Step
from orchestrator.scenarios.stage import Stage
from orchestrator.verify.lane import Lane
from orchestrator.verify.result import Note
from orchestrator.verify.settle import Settler
from orchestrator.workspace.settings import Settings

_READ_AS = {"preview-text": "text", "preview-eval": "result"}


@dataclass
class Played:
    """`readings` holds what each line read from the page, to be compared between the engines."""

    errors: list[Note] = field(default_factory=list)
    readings: dict[str, Any] = field(default_factory=dict)
    forced_open: set[str] = field(default_factory=set)


async def play(scenario: Scenario, lane: Lane, build: Build, settings: Settings, host_url: str) -> Played:
    stage = Stage(scenario.workspace, scenario.env, lane, build, settings)
    played = Played(forced_open=stage.live.forced_open)
    fixture = lane.proxy.site.fixture
    await stage.show_host(host_url)
    for step in scenario.steps:
        if step.arguments.get("engine") not in (None, "both", lane.name):
            continue
        reply = await stage.run(step.command, step.arguments, "scenario")
        if reply.exit_code:
            played.errors.append(_failure(scenario, step, reply))
            break
        if key := _READ_AS.get(step.command.name):
            played.readings[f"line {step.line}"] = reply.data["engines"][lane.name][key]
    # The last action's timers may yet throw, and would go with the page.
    await Settler(lane.engine, settings.settle).settle()
    await stage.live.close_surface()
    lane.proxy.site.fixture = fixture
    return played


def _failure(scenario: Scenario, step: Step, reply: Reply) -> Note:
    reason = reply.data["error"]["message"] if "error" in reply.data else reply.text
    message = f"The scenario failed at line {step.line}, {step.command.name}. {reason}"
    return Note(message, "hands", file=scenario.name, line=step.line, kind="scenario")
