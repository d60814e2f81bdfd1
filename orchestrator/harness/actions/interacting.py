"""Acting inside the page on show."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from engines import log
from orchestrator.errors import Refusal
from orchestrator.harness.actions.action import Accept, Action, Host, Target, as_user
from orchestrator.harness.actions.outcomes import Done, Value
from orchestrator.harness.pages import Shown
from orchestrator.parameters import Param
from orchestrator.workspace.settings import Settings

if TYPE_CHECKING:
    from orchestrator.harness.harness import Harness

Realm = Literal["background", "guest", "surface"]


@dataclass(frozen=True)
class Click(Action[Done]):
    """Click an element, with trusted input."""

    command = "preview-click"

    target: Target
    host: Host = False
    accept: Accept = False

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        shown, locator = harness.locate(self.target, self.host)
        async with shown.expected_open() as page, as_user(harness, self.accept):
            await page.click(locator)
        return await _done(harness, shown, f"Clicked 1 element(s) inside the {shown.label}.", "clicked")


@dataclass(frozen=True)
class Type(Action[Done]):
    """Type over a field's content, with trusted keys, or choose an option by its label."""

    command = "preview-type"

    target: Target
    text: Annotated[
        str, Param("What the field is to hold.", positional=True, metavar="TEXT", free_text=True, secret=True)
    ]
    host: Host = False
    accept: Accept = False

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        shown, locator = harness.locate(self.target, self.host)
        async with shown.expected_open() as page, as_user(harness, self.accept):
            with log.typing(self.text):
                field = await page.prepare_typing(locator, self.text)
                if field.password:
                    harness.passwords.add(self.text)
                if field.needs_keys:
                    await page.press_keys(locator, self.text)
        return await _done(harness, shown, f"Typed into 1 element(s) inside the {shown.label}.", "typed")


@dataclass(frozen=True)
class Evaluate(Action[Value]):
    """Run JavaScript, whatever the extension's CSP, and print its value as JSON."""

    command = "preview-eval"
    runs_callers_code = True

    expression: Annotated[
        str, Param("JavaScript. `await` works.", positional=True, metavar="EXPRESSION", free_text=True)
    ]
    realm: Annotated[Realm | None, Param("Default: the open surface, else the host page.")] = None
    host: Host = False

    async def perform(self, harness: "Harness", settings: Settings) -> Value:
        from orchestrator.harness import expressions

        harness.require_running()
        if self.realm == "surface" and not harness.surface:
            raise Refusal("surface-not-open", "No surface is open. Open one with `preview-open`.")
        expression, shown = expressions.wrap(self.expression), None
        async with as_user(harness):
            if self.realm == "background" or self.realm == "guest":
                answer = await harness.engine.evaluate(self.realm, expression)
            else:
                shown = harness.shown(self.host and self.realm is None)
                async with shown.expected_open() as page:
                    answer = await page.evaluate(expression)
        return Value(expressions.unwrap(answer), shown)


async def _done(harness: "Harness", shown: Shown, sentence: str, verb: str) -> Done:
    # Using the host page closes the popup. The browsers differ under automation, so we close it in both.
    if shown.name is None and harness.surface and harness.surface.name == "popup":
        await harness.close_surface()
        sentence += "\nThat closed the popup."
    return Done(sentence, {"page": shown.label, verb: 1})
