"""Asking for an address that a request rule should match."""

from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlencode

from engines.errors import NavigationFailed
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.outcomes import Value
from orchestrator.harness.actions.showing import Navigate
from orchestrator.harness.harness import Harness
from orchestrator.harness.network.site import HOME
from orchestrator.workspace.settings import Settings


@dataclass(frozen=True)
class TryRule(Action[Value]):
    """Its value is whether the request reached the network. `must_stop`: nothing that we know of would let it pass."""

    file: str
    rule_id: str
    url: str
    resource_type: str
    from_site: str = HOME
    must_stop: bool = False

    @property
    def navigation(self) -> Navigate:
        query = urlencode({"type": self.resource_type, "url": self.url})
        return Navigate(
            self.url if self.resource_type == "main_frame" else f"{self.from_site}parts/request.html?{query}"
        )

    @property
    def line(self) -> str:
        return self.navigation.line

    async def perform(self, harness: Harness, settings: Settings) -> Value:
        with suppress(NavigationFailed):
            await self.navigation.perform(harness, settings)
        return Value(any(request.url == self.url for request in harness.process.proxy.traffic.requests), None)
