"""What happens outside any page: the toolbar button, a shortcut, a menu item, and the background going idle."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from orchestrator.errors import Refusal
from orchestrator.harness.actions.action import Action, as_user
from orchestrator.harness.actions.outcomes import Done
from orchestrator.harness.pages import Shown
from orchestrator.parameters import Param
from orchestrator.workspace.settings import Settings

if TYPE_CHECKING:
    from orchestrator.harness.harness import Harness

_BUTTONS = ("action", "browser_action", "page_action")
_SIMULATED = "Simulated: {}, so its listeners were called directly, without activeTab or a user gesture."


@dataclass(frozen=True)
class PressButton(Action[Done]):
    """Press the toolbar button."""

    command = "preview-action"

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        if not any(key in harness.build.manifest for key in _BUTTONS):
            raise Refusal("not-declared", "The manifest declares no toolbar button: add `action`.")
        harness.surface = None
        async with as_user(harness):
            opened = await harness.engine.press_button()
            harness.surface = Shown(opened.page, opened.surface) if opened else None
        effect = f"The {opened.surface} is open." if opened else "action.onClicked fired."
        return Done(f"Pressed the toolbar button. {effect}", {"simulated": False, "opened": opened and opened.surface})


@dataclass(frozen=True)
class FireCommand(Action[Done]):
    """Fire a keyboard command."""

    command = "preview-command"

    name: Annotated[str, Param("A key of the manifest's `commands`.", positional=True, metavar="NAME")]

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        name, declared = self.name, harness.build.manifest.get("commands", {})
        if name not in declared:
            raise Refusal("not-declared", f"There is no command {name}. Declared: {', '.join(declared) or 'none'}.")
        if name.removeprefix("_execute_") in _BUTTONS and name.startswith("_"):
            return await PressButton().perform(harness, settings)
        async with as_user(harness):
            reason = await harness.engine.press_shortcut(name)
        return _fired(f"Fired the command {name}.", reason)


@dataclass(frozen=True)
class ChooseMenuItem(Action[Done]):
    """Choose a context-menu item."""

    command = "preview-menu"

    id: Annotated[str, Param("The id that the extension gave the item.", positional=True, metavar="ID")]
    on: Annotated[str, Param("The host page's element to select and right-click.", metavar="TARGET")] = "body"

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        from manifest_adapters.surfaces import permissions

        if not permissions(harness.build.manifest) & {"contextMenus", "menus"}:
            raise Refusal("not-declared", "The extension has no menu items: it lacks the contextMenus permission.")
        shown, locator = harness.locate(self.on, host=True)
        if shown.name:
            raise Refusal("no-match", f"{self.on} is in the {shown.name}; menu items are chosen over the host page.")
        await harness.close_surface()
        async with as_user(harness):
            reason = await harness.engine.choose_menu_item(self.id, locator)
        return _fired(f"Chose the menu item {self.id} inside the {shown.label}.", reason)


@dataclass(frozen=True)
class Suspend(Action[Done]):
    """Stop the background, as the browser does when it is idle."""

    command = "preview-suspend"

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        state = await harness.background()
        if state not in ("ready", "stopped"):
            reason = "none is declared" if state == "none" else "it never started; see `preview-errors`"
            raise Refusal("not-declared", f"There is no background to stop: {reason}.")
        if state == "ready":
            await harness.engine.suspend()
        return Done("Stopped the background. An event will wake it.", {"background": "stopped"})


def _fired(sentence: str, why_simulated: str | None) -> Done:
    text = f"{sentence}\n{_SIMULATED.format(why_simulated)}" if why_simulated else sentence
    return Done(text, {"simulated": bool(why_simulated)})
