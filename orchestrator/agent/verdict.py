"""What the browsers last said of the workspace. The model's own account counts for nothing here."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from orchestrator.commands.registry import Command, CommandContext
from orchestrator.commands.syntax.schemas import validated
from orchestrator.commands.verdicts import verify
from orchestrator.errors import Exit
from orchestrator.history.files import Files, differing
from orchestrator.notes import EXIT_OF, Verdict
from orchestrator.reply import Reply
from orchestrator.text import one_line

_SHARED_FLAGS = ("engine", "adapt", "strict", "settle")
_HARSHER = {"engine": "both", "strict": True, "suspend": True, "explore": True, "adapt": False}


@dataclass(frozen=True)
class Judged:
    verdict: Verdict
    command: str
    files: Files


@dataclass(frozen=True)
class Outcome:
    """`judged` is None unless a verdict was given on the files as the turn left them."""

    judged: Judged | None
    changed: tuple[str, ...]
    superseded: bool
    changed_in_suite: tuple[str, ...] = ()
    """A PASS may be owed to such a change."""

    @classmethod
    def of(cls, last: Judged | None, before: Files, after: Files, suite: Collection[str]) -> "Outcome":
        """`suite` names its files as they were before the turn."""
        current, changed = last if last and last.files == after else None, tuple(differing(before, after))
        return cls(current, changed, last is not None and current is None, tuple(filter(suite.__contains__, changed)))

    @property
    def exit_code(self) -> Exit:
        if self.judged:
            return EXIT_OF[self.judged.verdict]
        return Exit.UNJUDGED if self.changed or self.superseded else Exit.OK

    def closing(self, answer: str) -> str:
        """A turn that only talked needs none, unless its words could be taken for a verdict."""
        if self.judged:
            names = one_line(", ".join(self.changed_in_suite))
            caution = f" The turn changed the test suite: {names}." if names else ""
            return f"Verdict: {self.judged.verdict}, from `{one_line(self.judged.command)}`.{caution}"
        if self.exit_code or "PASS" in answer.upper():
            return "Not verified: no whole verdict was given on the files as they now stand. `verify` gives one."
        return ""


def verdict_of(command: Command, arguments: Mapping[str, Any], reply: Reply, context: CommandContext) -> Verdict | None:
    """None unless it is about the workspace. A PASS must also be as hard to get as the user's own would be."""
    if not command.traits.verdict or "verdict" not in reply.data:
        return None
    judged = {(context.workspace / path).resolve() for path in arguments.get("paths") or ["."]}
    if judged != {context.workspace.resolve()}:
        return None
    verdict: Verdict = reply.data["verdict"]
    return verdict if verdict != "PASS" or _is_whole(command, arguments, reply, context) else None


async def overruled(
    command: Command, arguments: Mapping[str, Any], passed: Reply, context: CommandContext
) -> tuple[Command, Mapping[str, Any], Reply] | None:
    """The `verify` that overrules a PASS, if any. What a preview or a scenario stored can hide a first-run fault."""
    if not (command.traits.live or arguments.get("scenario") or arguments.get("step")):
        return None
    given = {name: arguments[name] for name in _SHARED_FLAGS if arguments.get(name) is not None}
    flags = validated(verify, given | passed.data.get("network", {}))
    # Not dispatched: the agent may not open the network, but the user has opened this much for the preview.
    fresh = await verify.run(context, **flags)
    if not fresh.exit_code:
        return None
    notice = f"`{command.name}` passes, but a new installation, left to itself, does not. `verify` says:"
    return verify, flags, replace(fresh, notices=(notice, *fresh.notices))


def _is_whole(command: Command, arguments: Mapping[str, Any], reply: Reply, context: CommandContext) -> bool:
    # A blank page, or a made-up answer, can keep a fault from ever being reached.
    is_narrowed = any(one.about.narrows_verdict and arguments.get(one.name) for one in command.parameters)
    if command.traits.verdict != "whole" or is_narrowed or reply.data.get("answered_from"):
        return False
    usual = context.settings()
    flags = {name: value for name, value in arguments.items() if hasattr(usual, name) and value is not None}
    used = context.settings(**flags)
    differing = [name for name in flags if getattr(used, name) not in (getattr(usual, name), _HARSHER.get(name))]
    harmless = {
        "settle": used.settle > usual.settle,
        "adapt": usual.adapt is None,
        "budget": used.budget > usual.budget or not usual.explore,
    }
    return all(map(harmless.get, differing))
