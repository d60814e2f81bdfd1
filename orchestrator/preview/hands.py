"""Acting on the page on show."""

import json
from typing import Literal

from orchestrator.commands.registry import Context, Reply
from orchestrator.errors import Refusal
from orchestrator.preview import expressions
from orchestrator.preview.acting import aimed_at, in_each, still_open, users_action
from orchestrator.preview.live_lane import LiveLane, Shown
from orchestrator.workspace.settings import Settings


async def click(context: Context, settings: Settings, host: bool, target: str, accept: bool) -> Reply:
    async def act(live: LiveLane) -> Reply:
        shown, locator = aimed_at(context, live, host, target)
        async with still_open(shown), users_action(live, accept):
            await shown.page.click(locator)
        return await _done(live, shown, f"Clicked 1 element(s) inside the {shown.label}.", "clicked")

    return await in_each(context, settings, act)


async def type_text(context: Context, settings: Settings, host: bool, target: str, text: str, accept: bool) -> Reply:
    async def act(live: LiveLane) -> Reply:
        shown, locator = aimed_at(context, live, host, target)
        async with still_open(shown), users_action(live, accept):
            field = await shown.page.prepare_typing(locator, text)
            if field.password:
                context.preview.secrets.add(text)
            if field.needs_keys:
                await shown.page.press_keys(locator, text)
        return await _done(live, shown, f"Typed into 1 element(s) inside the {shown.label}.", "typed")

    return await in_each(context, settings, act)


async def _done(live: LiveLane, shown: Shown, sentence: str, verb: str) -> Reply:
    # A user's hand in the page closes the popup. The browsers differ under automation, so we close it in both.
    if shown.name is None and live.surface and live.surface.name == "popup":
        await live.close_surface()
        sentence += "\nThat closed the popup."
    return Reply(sentence, {"page": shown.label, verb: 1})


async def evaluate(
    context: Context,
    settings: Settings,
    host: bool,
    realm: Literal["background", "guest", "surface"] | None,
    source: str,
) -> Reply:
    expression = expressions.wrap(source)

    async def act(live: LiveLane) -> Reply:
        live.require_running()
        if realm == "surface" and not live.surface:
            raise Refusal("surface-not-open", "No surface is open. Open one with `preview-open`.")
        notices: tuple[str, ...] = ()
        async with users_action(live):
            if realm == "background" or realm == "guest":
                answer = await live.lane.engine.evaluate(realm, expression)
            else:
                shown = live.shown(host and realm is None)
                notices = () if shown.name else (f"Evaluated inside the {shown.label}.",)
                async with still_open(shown):
                    answer = await shown.page.evaluate(expression)
        value = expressions.unwrap(answer)
        return Reply(json.dumps(value, ensure_ascii=False, sort_keys=True), {"result": value}, notices=notices)

    return await in_each(context, settings, act, own_code=True)
