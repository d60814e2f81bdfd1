"""One browser for many extensions, none of which sees what an earlier one left."""

from engines.base import EngineName
from engines.errors import BrowserDied, BrowserUnavailable, EngineError, LaunchFailed
from manifest_adapters.surfaces import permissions
from orchestrator.build.package import Build
from orchestrator.preview.site import Site
from orchestrator.verify.lane import Lane, Surroundings

# Longer than the live preview's: here a busy machine must not be mistaken for a hung extension.
PATIENCE_SECONDS = 12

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


class SharedLane(Lane):
    """Whoever has finished with the browser, and left it sound, sets `reusable`."""

    def __init__(self, name: EngineName, surroundings: Surroundings) -> None:
        super().__init__(name, PATIENCE_SECONDS)
        self.reusable = False
        self._surroundings = surroundings
        self._cannot_start: BrowserUnavailable | None = None

    async def clean_for(self, build: Build) -> None:
        if self._cannot_start:
            raise self._cannot_start
        self.proxy.site = Site(self._surroundings.network)
        reusable, self.reusable = self.reusable, False
        if reusable and not permissions(build.manifest) & _READS_THE_PROFILE:
            try:
                return await self.engine.reset()
            except EngineError:
                pass
        try:
            await self._start_twice()
        except BrowserDied as error:
            raise LaunchFailed(str(error)) from error
        except BrowserUnavailable as error:
            self._cannot_start = error
            raise

    async def _start_twice(self) -> None:
        """One launch that was cut short must not leave the whole batch unjudged."""
        try:
            await self.start(self._surroundings)
        except (BrowserDied, LaunchFailed):
            await self.start(self._surroundings)
