"""What every action is. The command line imports all of them, so their modules import nothing slow."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Generic, TypeVar

from engines.events import PERMISSION_PROMPT
from orchestrator.errors import Refusal, UsageError
from orchestrator.harness.actions.outcomes import Done, Outcome
from orchestrator.harness.network.rules import Network
from orchestrator.parameters import Param, flattened, grouped, parameters_of, written_arguments
from orchestrator.words import quote_word
from orchestrator.workspace.settings import Settings

if TYPE_CHECKING:
    from orchestrator.harness.harness import Harness

T_co = TypeVar("T_co", bound=Outcome, covariant=True)

STATE, PAGES, EXPECTATIONS = "State", "Reading and using pages", "Expectations"
BROWSER = "The browser"
WHAT_A_TARGET_IS = 'A CSS selector, text=Add one, role=button[name="Add one"], or a uid from `preview-describe`.'
_LONGEST_WAIT = 600
_NO_REFUSAL = ("beforeunload", PERMISSION_PROMPT)

Target = Annotated[str, Param(WHAT_A_TARGET_IS, positional=True, metavar="TARGET", free_text=True)]
Host = Annotated[bool, Param("Act on the host page, though a surface is open.")]
Accept = Annotated[
    bool, Param("Answer a dialog with OK, and grant a permission. Otherwise the command says that it refused.")
]


@dataclass(frozen=True)
class Action(ABC, Generic[T_co]):
    """A subclass's fields are its command's arguments, and its docstring is the command's help.

    `__post_init__` refuses bad arguments, so they are refused before a browser starts.
    """

    command: ClassVar[str]
    group: ClassVar[str] = PAGES
    runs_callers_code: ClassVar[bool] = False
    """A hang is then no fault of the extension's."""
    keeps_build: ClassVar[bool] = False
    """It is about the build that the last command loaded, adapted or not."""
    takes_headed: ClassVar[bool] = False
    reads_only: ClassVar[bool] = False

    def __post_init__(self) -> None:
        from orchestrator.harness.targets import check_target

        for field in ("target", "start", "end", "on"):
            check_target(getattr(self, field, None))

    @abstractmethod
    async def perform(self, harness: "Harness", settings: Settings) -> T_co: ...

    @property
    def sure_events(self) -> tuple[str, ...]:
        """Those that it always causes, such as `alarms.onAlarm`."""
        return ()

    def check_files(self, workspace: Path) -> None:
        """Refuse a file that is not there, before a browser starts."""

    def answer_without_browser(self) -> T_co | None:
        return None

    def network_after(self, network: Network, workspace: Path) -> Network:
        return network

    @property
    def line(self) -> str:
        """As a scenario's line, which parses back to an equal action."""
        return " ".join([self.command, *written_arguments(parameters_of(type(self)), flattened(self), quote_word)])

    def _normalise(self, **values: object) -> None:
        """For `__post_init__`, so that two ways to write one action give equal values."""
        for name, value in values.items():
            object.__setattr__(self, name, value)


def action_from(kind: type[Action[Any]], arguments: Mapping[str, Any]) -> Action[Any]:
    """`arguments` are its command's."""
    return kind(**grouped(kind, arguments))


def check_timeout(seconds: float) -> None:
    if not 0 <= seconds <= _LONGEST_WAIT:
        raise UsageError("bad-arguments", f"--timeout must be from 0 to {_LONGEST_WAIT} seconds, not {seconds:g}.")


@asynccontextmanager
async def as_user(harness: "Harness", accept: bool = False, *, settles: bool = True) -> AsyncIterator[None]:
    """Wait for what the action causes, and refuse if it opened a dialog that nobody meant to answer."""
    engine, chosen = harness.engine, harness.evidence.dialog_answer
    accept = accept or bool(chosen)
    engine.journal.dialogs.clear()
    harness.evidence.begin_step()
    if accept:
        await engine.answer_dialogs(True)
    try:
        yield
        if settles:
            await harness.settler().settle()
    finally:
        if accept and engine.alive:
            await engine.answer_dialogs(False)
    dialog = next((dialog for dialog in engine.journal.dialogs if dialog.kind not in _NO_REFUSAL), None)
    if dialog and not accept and chosen is None:
        opened = f"The action opened {dialog.kind}({dialog.message!r}), which was dismissed"
        raise Refusal("dialog-opened", f"{opened}. With `preview-click --accept` it is answered with OK.")


def done_as_user(
    harness: "Harness", sentence: str, facts: Mapping[str, object], accept: bool = False, simulated: str | None = None
) -> Done:
    """The reply to an action that ran inside `as_user`. `simulated` says why it had to be."""
    lines = [sentence, *([f"Simulated: {simulated}."] if simulated else [])]
    evidence = harness.evidence
    accept = accept or bool(evidence.dialog_answer)
    if simulated and evidence.step_times:
        evidence.simulations[evidence.step_times[-1]] = simulated
    if asked := [one.message for one in harness.engine.journal.dialogs if one.kind == PERMISSION_PROMPT]:
        answer = "It was granted." if accept else "It was refused; --accept grants it."
        lines.append(f"The extension asked for a permission ({'; '.join(asked)}). {answer}")
        facts = {**facts, "permission": "granted" if accept else "refused"}
    return Done("\n".join(lines), facts, simulated)
