"""What the kinds of finding are judged from: one package, and what one browser saw of it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from orchestrator.review.code.package import Package
from orchestrator.review.contacts import Contact, contacts_in, occasions
from orchestrator.review.findings import Site
from orchestrator.review.record.actions import AskForPrompts
from orchestrator.review.record.run import Recording
from orchestrator.verify.record.trace import Step

_SAME_API = re.compile(r"^menus(Internal)?\.")


@dataclass(frozen=True)
class Evidence:
    package: Package
    recording: Recording

    @cached_property
    def steps(self) -> list[Step]:
        return [seen.step for trace in self.recording.traces for seen in trace]

    @cached_property
    def contacts(self) -> list[Contact]:
        found = (contact for trace in self.recording.traces for contact in contacts_in(trace, self.package.holds))
        return list(dict.fromkeys(found))

    @cached_property
    def calls(self) -> dict[str, str]:
        """When each API was first called, by its name after `chrome.`."""
        first: dict[str, str] = {}
        for step, when in zip(self.steps, occasions(self.steps), strict=True):
            for call in sorted(step.seen.calls):
                first.setdefault(_SAME_API.sub("contextMenus.", call.removeprefix("chrome.")), when)
        return first

    @cached_property
    def prompts(self) -> Mapping[str, tuple[str, ...]]:
        """The lines of the install prompt that would go with each permission or host."""
        return next((one.result for one in self.steps if isinstance(one.action, AskForPrompts) and one.is_done), {})

    def calls_like(self, pattern: str) -> dict[str, str]:
        return {name: when for name, when in self.calls.items() if re.match(pattern, name)}

    def site_naming(self, host: str) -> Site:
        """The first place where the code has that host, or else the manifest."""
        nodes = (node for text in (f"//{host}", host) for node in self.package.find(re.escape(text)))
        return next(map(self.package.site_of, nodes), self.package.site_of_key("permissions"))
