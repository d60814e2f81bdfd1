"""What a user sets off from outside any page: the toolbar button, a shortcut, a menu item; and idling."""

from manifest_adapters.surfaces import permissions
from orchestrator.commands.registry import Context, Reply
from orchestrator.errors import Refusal
from orchestrator.preview.acting import aimed_at, in_each, users_action
from orchestrator.preview.live_lane import LiveLane, Shown
from orchestrator.workspace.settings import Settings

_BUTTONS = ("action", "browser_action", "page_action")
_SIMULATED = "Simulated: {}, so its listeners were called directly, without activeTab or a user gesture."


async def action(context: Context, settings: Settings) -> Reply:
    return await in_each(context, settings, _press_button)


async def _press_button(live: LiveLane) -> Reply:
    if not any(key in live.build.manifest for key in _BUTTONS):
        raise Refusal("not-declared", "The manifest declares no toolbar button: add `action`.")
    live.surface = None
    async with users_action(live):
        opened = await live.lane.engine.press_button()
        live.surface = Shown(opened.page, opened.surface) if opened else None
    outcome = f"The {opened.surface} is open." if opened else "action.onClicked fired."
    return Reply(f"Pressed the toolbar button. {outcome}", {"simulated": False, "opened": opened and opened.surface})


async def shortcut(context: Context, settings: Settings, name: str) -> Reply:
    async def act(live: LiveLane) -> Reply:
        declared = live.build.manifest.get("commands", {})
        if name not in declared:
            raise Refusal("not-declared", f"There is no command {name}. Declared: {', '.join(declared) or 'none'}.")
        if name.removeprefix("_execute_") in _BUTTONS and name.startswith("_"):
            return await _press_button(live)
        async with users_action(live):
            reason = await live.lane.engine.press_shortcut(name)
        return _fired(f"Fired the command {name}.", reason)

    return await in_each(context, settings, act)


async def menu_item(context: Context, settings: Settings, item: str, on: str) -> Reply:
    async def act(live: LiveLane) -> Reply:
        if not permissions(live.build.manifest) & {"contextMenus", "menus"}:
            raise Refusal("not-declared", "The extension has no menu items: it lacks the contextMenus permission.")
        shown, locator = aimed_at(context, live, True, on)
        if shown.name:
            raise Refusal("no-match", f"{on} is in the {shown.name}; menu items are chosen over the host page.")
        await live.close_surface()
        async with users_action(live):
            reason = await live.lane.engine.choose_menu_item(item, locator)
        return _fired(f"Chose the menu item {item} inside the {shown.label}.", reason)

    return await in_each(context, settings, act)


def _fired(sentence: str, reason: str | None) -> Reply:
    return Reply(f"{sentence}\n{_SIMULATED.format(reason)}" if reason else sentence, {"simulated": bool(reason)})


async def suspend(context: Context, settings: Settings) -> Reply:
    async def act(live: LiveLane) -> Reply:
        state = await live.background()
        if state not in ("ready", "stopped"):
            reason = "none is declared" if state == "none" else "it never started; see `preview-errors`"
            raise Refusal("not-declared", f"There is no background to stop: {reason}.")
        if state == "ready":
            await live.lane.engine.suspend()
        return Reply("Stopped the background. An event will wake it.", {"background": "stopped"})

    return await in_each(context, settings, act)
