"""The DevTools HTTP API's own routes. Each acts in one engine, and answers with that engine's data."""

from dataclasses import replace
from typing import Annotated, Literal

from orchestrator.commands import options
from orchestrator.commands.registry import Context, Param, Reply, route
from orchestrator.preview import eyes, hands, showing, state

Engine = Annotated[Literal["chromium", "firefox"], Param("Which browser.")]
Selector = Annotated[str, Param("A CSS selector, or a uid.")]
Limit = Annotated[int, Param("How many of the latest to give.")]


def _alone(reply: Reply) -> Reply:
    (data,) = reply.data["engines"].values() if "engines" in reply.data else [reply.data]
    return replace(reply, data=data)


@route("GET", "/console")
async def console(
    context: Context,
    limit: Limit = 50,
    clear: Annotated[bool, Param("Forget the entries afterwards.")] = False,
    engine: Engine = "chromium",
    host: Annotated[bool, Param("Only the host page's entries, its content scripts' among them.")] = False,
) -> Reply:
    """The console entries of the extension's realms and of the host page."""
    return _alone(
        await state.console(context, context.settings(engine=engine), state.Selection.of(None, limit), clear, host)
    )


@route("GET", "/dom")
async def dom(
    context: Context,
    selector: Selector = "body",
    depth: Annotated[int, Param("How many levels below the element.")] = 4,
    engine: Engine = "chromium",
    host: options.Host = False,
) -> Reply:
    """A nested tree of tag, attributes, text and children."""
    return _alone(await eyes.dom(context, context.settings(engine=engine), host, selector, depth))


@route("POST", "/eval")
async def evaluate(
    context: Context,
    expression: Annotated[str, Param("JavaScript, run in a scope of its own.")],
    realm: Annotated[Literal["background", "guest", "surface"] | None, Param("Default: the page acted on.")] = None,
    engine: Engine = "chromium",
    host: options.Host = False,
) -> Reply:
    """The expression's value, as `result`."""
    return _alone(await hands.evaluate(context, context.settings(engine=engine), host, realm, expression))


@route("GET", "/screenshot")
async def screenshot(
    context: Context,
    selector: Selector = "body",
    full_page: Annotated[bool, Param("The whole page, not only the viewport.")] = False,
    engine: Engine = "chromium",
    host: options.Host = False,
) -> Reply:
    """A PNG of one element or, for `body`, of the page."""
    return await eyes.image(context, context.settings(engine=engine), host, selector, full_page)


@route("POST", "/click")
async def click(
    context: Context,
    selector: Selector,
    accept: Annotated[bool, Param("Answer a dialog with OK.")] = False,
    engine: Engine = "chromium",
    host: options.Host = False,
) -> Reply:
    """Click an element, with trusted input."""
    return _alone(await hands.click(context, context.settings(engine=engine), host, selector, accept))


@route("POST", "/fill")
async def fill(
    context: Context,
    selector: Selector,
    value: Annotated[str, Param("What the field is to hold.")],
    engine: Engine = "chromium",
    host: options.Host = False,
) -> Reply:
    """Type over a field's content, with trusted keys."""
    return _alone(await hands.type_text(context, context.settings(engine=engine), host, selector, value, False))


@route("GET", "/network")
async def network(
    context: Context,
    limit: Limit = 30,
    filter_pattern: Annotated[str, Param("Only URLs that hold this text. `*` is any text.")] = "",
    engine: Engine = "chromium",
    host: options.Host = False,
) -> Reply:
    """The HTTP requests of every page and realm since the last reload."""
    settings = context.settings(engine=engine)
    return _alone(await state.requests(context, settings, state.Selection.of(None, limit), filter_pattern))


@route("GET", "/pages")
async def pages(context: Context, engine: Engine = "chromium", host: options.Host = False) -> Reply:
    """The open tabs and surfaces."""
    return _alone(await showing.pages(context, context.settings(engine=engine), host))


@route("POST", "/reload")
async def reload(context: Context, engine: Engine = "chromium", host: options.Host = False) -> Reply:
    """Load the open surface, or else the host page, again."""
    return _alone(await showing.reload(context, context.settings(engine=engine), host))


@route("POST", "/navigate")
async def navigate(
    context: Context,
    url: Annotated[str, Param("A fixture's name, an app of yours on loopback, or an allowed host.")],
    engine: Engine = "chromium",
    host: options.Host = False,
) -> Reply:
    """Show another host page. Any open surface closes."""
    return _alone(await showing.navigate(context, context.settings(engine=engine), url, keep_page=False))
