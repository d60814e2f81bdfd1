"""One browser for many extensions, none of which sees what an earlier one left."""

from engines.errors import BrowserDied, BrowserUnavailable, EngineError, LaunchFailed, Stalled, UnsupportedBrowser
from manifest_adapters.surfaces import permissions
from orchestrator.browsers import Browser
from orchestrator.build.package import Build
from orchestrator.harness.harness import Harness
from orchestrator.harness.network.site import BlockedRequests, Site
from orchestrator.harness.process import BrowserProcess, Surroundings
from orchestrator.harness.self_check import start_checked

# Longer than the live preview's, where a user is waiting.
PATIENCE_SECONDS = 12
_SLOW_MACHINE_FACTOR = 3

# These read parts of a profile that outlast an uninstall and that no reset clears.
_READS_THE_PROFILE = {
    "bookmarks",
    "clipboardRead",
    "contextualIdentities",
    "downloads",
    "favicon",
    "history",
    "readingList",
    "sessions",
    "topSites",
}


class ReusedBrowser:
    """A caller that has finished with the browser, and left it in working order, sets `reusable`."""

    def __init__(self, browser: Browser) -> None:
        self.process = BrowserProcess(browser, PATIENCE_SECONDS)
        self.reusable = False
        self._cannot_start: BrowserUnavailable | None = None

    async def install(
        self,
        build: Build,
        surroundings: Surroundings,
        *,
        slow_machine: bool = False,
        blocked_requests: BlockedRequests = "fail",
    ) -> Harness:
        """A new installation, with nothing stored. The harness holds the browser's answer, which may be a refusal."""
        if self._cannot_start:
            raise self._cannot_start
        self.process.proxy.site = Site(surroundings.network, blocked_requests=blocked_requests)
        before = self.process.started_in
        self.reusable &= before is not None and before.launch_choices == surroundings.launch_choices
        if not await self._reset_for(build):
            await self._start(surroundings)
        self.process.engine.patience = PATIENCE_SECONDS * (_SLOW_MACHINE_FACTOR if slow_machine else 1)
        harness = Harness(self.process, surroundings.workspace)
        await harness.load(build)
        return harness

    async def _reset_for(self, build: Build) -> bool:
        reusable, self.reusable = self.reusable, False
        if not reusable or permissions(build.manifest) & _READS_THE_PROFILE:
            return False
        try:
            await self.process.engine.reset()
        except EngineError:
            return False
        return True

    async def _start(self, surroundings: Surroundings) -> None:
        """Twice if need be: one launch that was cut short must not leave the whole batch unjudged."""
        try:
            try:
                await start_checked(self.process, surroundings)
            except (BrowserDied, UnsupportedBrowser, LaunchFailed, Stalled):
                await start_checked(self.process, surroundings)
        except BrowserDied as error:
            raise LaunchFailed(str(error)) from error
        except Stalled:
            raise
        except BrowserUnavailable as error:
            self._cannot_start = error
            raise
