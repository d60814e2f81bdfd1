"""The DevTools HTTP API's own routes. Each acts in one browser, and answers with that browser's data."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Annotated

from engines.families import Family
from orchestrator.commands.actions import do_live
from orchestrator.commands.registry import Command, CommandContext, Handler, Traits, command
from orchestrator.errors import Refusal
from orchestrator.harness.actions.action import Action, Host
from orchestrator.harness.actions.interacting import Click, Evaluate, Realm, Type
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.harness.actions.showing import Navigate
from orchestrator.harness.actions.state import check_row_count
from orchestrator.harness.harness import Harness
from orchestrator.parameters import Param
from orchestrator.preview import inspecting
from orchestrator.reply import Reply

Engine = Annotated[Family, Param("Which browser.")]
Selector = Annotated[str, Param("A CSS selector, or a uid.")]
Limit = Annotated[int, Param("How many of the latest to give.")]


def route(method: str, path: str) -> Callable[[Handler], Command]:
    return command("DevTools", Traits(live=True, route=(method, path)))


async def _do(context: CommandContext, engine: Family, action: Action[Outcome]) -> Reply:
    reply = await do_live(context, action, engine)
    return replace(reply, data=reply.data["engines"][engine]) if "engines" in reply.data else reply


async def _ask(context: CommandContext, engine: Family, ask: Callable[[Harness], Awaitable[Reply]]) -> Reply:
    (answer,) = (await context.preview.each(context.settings(engine=engine), context.env, ask)).values()
    return Reply.refusing(answer) if isinstance(answer, Refusal) else answer


@route("GET", "/console")
async def console(
    context: CommandContext,
    limit: Limit = 50,
    clear: Annotated[bool, Param("Forget the entries afterwards.")] = False,
    engine: Engine = "chromium",
    host: Annotated[bool, Param("Only the host page's entries, its content scripts' among them.")] = False,
) -> Reply:
    """The console entries of the extension's realms and of the host page."""
    check_row_count(limit)
    return await _ask(context, engine, lambda harness: inspecting.console(harness, limit, clear, host))


@route("GET", "/dom")
async def dom(
    context: CommandContext,
    selector: Selector = "body",
    depth: Annotated[int, Param("How many levels below the element.")] = 4,
    engine: Engine = "chromium",
    host: Host = False,
) -> Reply:
    """A nested tree of tag, attributes, text and children."""
    return await _ask(context, engine, lambda harness: inspecting.dom(harness, selector, depth, host))


@route("POST", "/eval")
async def evaluate(
    context: CommandContext,
    expression: Annotated[str, Param("JavaScript, run in a scope of its own.")],
    realm: Annotated[Realm | None, Param("Default: the page acted on.")] = None,
    engine: Engine = "chromium",
    host: Host = False,
) -> Reply:
    """The expression's value, as `result`."""
    return await _do(context, engine, Evaluate(expression, realm, host))


@route("GET", "/screenshot")
async def screenshot(
    context: CommandContext,
    selector: Selector = "body",
    full_page: Annotated[bool, Param("The whole page, not only the viewport.")] = False,
    engine: Engine = "chromium",
    host: Host = False,
) -> Reply:
    """A PNG of one element or, for `body`, of the page."""
    return await _ask(context, engine, lambda harness: inspecting.image(harness, selector, full_page, host))


@route("POST", "/click")
async def click(
    context: CommandContext,
    selector: Selector,
    accept: Annotated[bool, Param("Answer a dialog with OK.")] = False,
    engine: Engine = "chromium",
    host: Host = False,
) -> Reply:
    """Click an element, with trusted input."""
    return await _do(context, engine, Click(selector, host, accept))


@route("POST", "/fill")
async def fill(
    context: CommandContext,
    selector: Selector,
    value: Annotated[str, Param("What the field is to hold.")],
    engine: Engine = "chromium",
    host: Host = False,
) -> Reply:
    """Type over a field's content, with trusted keys."""
    return await _do(context, engine, Type(selector, value, host))


@route("GET", "/network")
async def network(
    context: CommandContext,
    limit: Limit = 30,
    filter_pattern: Annotated[str, Param("Only URLs that hold this text. `*` is any text.")] = "",
    engine: Engine = "chromium",
    host: Host = False,
) -> Reply:
    """The HTTP requests of every page and script since the last reload."""
    check_row_count(limit)
    return await _ask(context, engine, lambda harness: inspecting.requests(harness, limit, filter_pattern))


@route("GET", "/pages")
async def pages(context: CommandContext, engine: Engine = "chromium", host: Host = False) -> Reply:
    """The open tabs and surfaces."""
    return await _ask(context, engine, lambda harness: inspecting.pages(harness, host))


@route("POST", "/reload")
async def reload(context: CommandContext, engine: Engine = "chromium", host: Host = False) -> Reply:
    """Load the open surface, or else the host page, again."""
    return await _ask(context, engine, lambda harness: inspecting.reload(harness, host))


@route("POST", "/navigate")
async def navigate(
    context: CommandContext,
    url: Annotated[str, Param("A fixture's name, an app of yours on loopback, or an allowed host.")],
    engine: Engine = "chromium",
    host: Host = False,
) -> Reply:
    """Show another host page. Any open surface closes."""
    return await _do(context, engine, Navigate(url))
