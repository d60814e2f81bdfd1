"""One browser for many extensions, none of which sees what an earlier one left."""

import re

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
_CALLS_THAT_READ_IT = re.compile(
    r"\.(bookmarks\.(get|search)|contextualIdentities|downloads\.search|history\.(search|get)|readingList|sessions|topSites)"
)


class ReusedBrowser:
    """A caller that has finished with the browser, and left it in working order, sets `reusable`."""

    def __init__(self, browser: Browser) -> None:
        self.process = BrowserProcess(browser, PATIENCE_SECONDS)
        self.reusable = False
        self._cannot_start: BrowserUnavailable | None = None
        self._has_read_the_profile = False

    async def install(
        self,
        build: Build,
        surroundings: Surroundings,
        *,
        slow_machine: bool = False,
        blocked_requests: BlockedRequests = "fail",
        is_replay: bool = False,
    ) -> Harness:
        """A new installation, with nothing stored. The harness holds the browser's answer, which may be a refusal."""
        if self._cannot_start:
            raise self._cannot_start
        self.process.proxy.site = Site(surroundings.network, blocked_requests=blocked_requests)
        before = self.process.started_in
        self.reusable &= before is not None and before.launch_choices == surroundings.launch_choices
        if not await self._reset_for(build, is_replay):
            await self._start(surroundings)
        self.process.engine.patience = PATIENCE_SECONDS * (_SLOW_MACHINE_FACTOR if slow_machine else 1)
        harness = Harness(self.process, surroundings.workspace)
        await harness.load(build)
        return harness

    async def _reset_for(self, build: Build, is_replay: bool) -> bool:
        reusable, self.reusable = self.reusable, False
        if not reusable or self._may_read_the_profile(build, is_replay):
            return False
        try:
            await self.process.engine.reset()
        except EngineError:
            return False
        return True

    def _may_read_the_profile(self, build: Build, is_replay: bool) -> bool:
        """A replay repeats steps of the installations before it, so it reads the profile only if one of those has."""
        has_read = any(map(_CALLS_THAT_READ_IT.search, self.process.engine.journal.call_counts))
        self._has_read_the_profile = is_replay and (self._has_read_the_profile or has_read)
        return bool(permissions(build.manifest) & _READS_THE_PROFILE) and (self._has_read_the_profile or not is_replay)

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
