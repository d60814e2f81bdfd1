"""What begins or ends the extension's run: a restart, a new installation, an update and a stop of the background."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from orchestrator.errors import Refusal, UsageError
from orchestrator.harness.actions.action import BROWSER, Action, as_user, done_as_user
from orchestrator.harness.actions.outcomes import Done
from orchestrator.parameters import Param
from orchestrator.workspace.settings import Settings

if TYPE_CHECKING:
    from orchestrator.harness.harness import Harness


@dataclass(frozen=True)
class Restart(Action[Done]):
    """Restart the browser on the same profile: `onStartup` fires, and what the extension stored stays."""

    command = "preview-restart"
    group = BROWSER
    sure_events = ("runtime.onStartup",)

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        harness.require_running()
        await harness.close_surface()
        # No page outlasts it, and a new realm may be given the number of an old one.
        harness.host = None
        harness.evidence.settling.clear()
        async with as_user(harness):
            reason = await harness.engine.restart()
            await harness.background()
        await harness.show_main_page(settings)
        sentence = "Restarted the browser."
        return done_as_user(harness, sentence, {"simulated": bool(reason)}, simulated=reason)


@dataclass(frozen=True)
class Reset(Action[Done]):
    """Install the extension anew, with nothing stored, and forget what `preview-route` has added."""

    command = "preview-reset"
    group = BROWSER

    keep_outputs: Annotated[bool, Param("Keep the downloads and the clipboard, to import what was exported.")] = False
    keep_routes: Annotated[bool, Param("Keep those routes, so that they meet the requests of its start.")] = False

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        if not self.keep_routes:
            harness.site.added_routes.clear()
        await harness.install_anew(settings, keeps_outputs=self.keep_outputs)
        return Done("Installed the extension anew.", {"reset": True})


@dataclass(frozen=True)
class Update(Action[Done]):
    """Update in place to another version, leaving the tabs open."""

    command = "preview-update"
    group = BROWSER

    path: Annotated[str, Param("Its folder or archive.", positional=True, metavar="PATH", path_in=str)]

    def check_files(self, workspace: Path) -> None:
        if not (workspace / self.path).exists():
            raise UsageError("no-such-path", f"{self.command} names {self.path}, which does not exist.")

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        import asyncio

        from orchestrator.build.builder import Builder
        from orchestrator.harness.problems import problems_so_far
        from orchestrator.harness.updating import update

        old, env = harness.build, harness.process.started_in.env if harness.process.started_in else {}
        with closing(Builder(harness.workspace / self.path, env, disabled_rules=settings.disable_rules)) as builder:
            new = await asyncio.to_thread(builder.build, old.family, old.adapting or None)
        await harness.engine.activity()
        earlier = problems_so_far(harness.process, harness.build, harness.evidence)
        consent = await update(harness, new, settings)
        for problem in earlier:
            harness.engine.journal.add_problem(problem)
        versions = {"from": old.manifest.get("version"), "to": new.manifest.get("version")}
        asked = f"Each user must first agree to: {'; '.join(consent.prompts)}." if consent.prompts else None
        lines = ["Updated from {from} to {to}.".format(**versions), asked, consent.about_hosts]
        facts = {**versions, "prompts": list(consent.prompts), "withheld_hosts": list(consent.withheld_hosts)}
        return Done("\n".join(filter(None, lines)), facts)


@dataclass(frozen=True)
class Suspend(Action[Done]):
    """Stop the background, as the browser does when it is idle."""

    command = "preview-suspend"
    group = BROWSER

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        state = await harness.background()
        if state not in ("ready", "stopped"):
            reason = "none is declared" if state == "none" else "it never started; see `preview-errors`"
            raise Refusal("not-declared", f"There is no background to stop: {reason}.")
        if state == "ready":
            await harness.engine.collect_coverage()
            await harness.engine.suspend()
        return Done("Stopped the background. An event will wake it.", {"background": "stopped"})
