"""Waiting until a user can read the page."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from orchestrator.harness.actions.action import Host
from orchestrator.harness.actions.expecting import Expectation
from orchestrator.workspace.settings import Settings

if TYPE_CHECKING:
    from orchestrator.harness.harness import Harness


@dataclass(frozen=True)
class ExpectReadable(Expectation):
    """Wait until the page has no text with next to no contrast and no broken image, and a popup is not clipped."""

    command = "expect-readable"

    host: Host = False

    @property
    def is_absence(self) -> bool:
        return True

    async def why_unmet(self, harness: "Harness", settings: Settings) -> str | None:
        from engines.legibility import legibility_of

        shown = harness.shown(self.host)
        async with shown.expected_open() as page:
            found = await legibility_of(page, is_popup=shown.name == "popup")
        if found.faults:
            return str(harness.passwords.hide(f"Expected the {shown.label} to be readable. {found.faults[0].sentence}"))
        return found.unchecked and f"The contrast of the {shown.label} was not checked: {found.unchecked}."

    def when_met(self, harness: "Harness") -> str:
        return f"The {harness.shown(self.host).label} is readable."
