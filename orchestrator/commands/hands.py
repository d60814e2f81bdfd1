"""Commands that look at the live extension and act on it."""

from typing import Annotated, Literal

from orchestrator.commands import options
from orchestrator.commands.registry import Context, Param, Reply, command
from orchestrator.preview.network import read_network
from orchestrator.workspace.settings import Surface

GROUP = "Eyes and hands"

_WHAT_A_TARGET_IS = "A CSS selector, or a uid from `preview-describe`."
Target = Annotated[str, Param(_WHAT_A_TARGET_IS, positional=True, metavar="TARGET")]
Accept = Annotated[bool, Param("Answer a dialog with OK. Otherwise it is cancelled, and the command says so.")]


@command(GROUP, live=True)
async def preview_open(
    context: Context,
    surface: Annotated[Surface, Param("Which one.", positional=True, metavar="SURFACE")],
    engine: options.Engine = None,
    headed: options.Headed = False,
) -> Reply:
    """Open popup, options, side-panel, devtools, newtab, history or bookmarks. Later commands act inside it."""
    from orchestrator.preview import showing

    context.preview.headed |= headed
    return await showing.open_surface(context, context.settings(engine=engine), surface)


@command(GROUP, live=True)
async def preview_navigate(
    context: Context,
    fixture: Annotated[
        str | None, Param("A fixture's name, a URL, or `list`.", positional=True, metavar="[FIXTURE|URL|list]")
    ] = None,
    engine: options.Engine = None,
    page: options.Page = None,
    route: options.Route = None,
    allow_host: options.AllowHost = None,
    online: options.Online = False,
    offline: Annotated[bool, Param("Forget every earlier --route, --allow-host and --online.")] = False,
    headed: options.Headed = False,
) -> Reply:
    """Show a fixture, or a page of your own, as the host page."""
    from orchestrator.preview import showing

    if fixture == "list":
        return showing.list_fixtures()
    context.preview.choose(read_network(context.workspace, page, route, allow_host, online), headed, afresh=offline)
    return await showing.navigate(context, context.settings(engine=engine), fixture, keep_page=bool(page))


@command(GROUP, live=True)
async def preview_describe(
    context: Context,
    host: options.Host = False,
    limit: Annotated[int, Param("How many nodes to print.", metavar="N")] = 80,
    engine: options.Engine = None,
) -> Reply:
    """Show the accessibility tree, with a uid for each node."""
    from orchestrator.preview import eyes

    return await eyes.describe(context, context.settings(engine=engine), host, limit)


@command(GROUP, live=True)
async def preview_text(
    context: Context,
    target: Annotated[
        str | None, Param(f"{_WHAT_A_TARGET_IS} Default: the body.", positional=True, metavar="[TARGET]")
    ] = None,
    host: options.Host = False,
    engine: options.Engine = None,
) -> Reply:
    """Show the visible text."""
    from orchestrator.preview import eyes

    return await eyes.text(context, context.settings(engine=engine), host, target)


@command(GROUP, live=True)
async def preview_screenshot(
    context: Context,
    file: Annotated[
        str,
        Param("A .png file. With both engines, each adds its name.", positional=True, metavar="[FILE]", path_in=str),
    ] = ".out/screenshot.png",
    host: options.Host = False,
    full_page: Annotated[bool, Param("The whole page, not only the viewport.")] = False,
    engine: options.Engine = None,
) -> Reply:
    """Save a PNG for each engine. It never replaces an image that the extension's code names."""
    from orchestrator.preview import eyes

    return await eyes.screenshot(context, context.settings(engine=engine), host, file, full_page)


@command(GROUP, live=True)
async def preview_click(
    context: Context, target: Target, host: options.Host = False, accept: Accept = False, engine: options.Engine = None
) -> Reply:
    """Click an element, with trusted input."""
    from orchestrator.preview import hands

    return await hands.click(context, context.settings(engine=engine), host, target, accept)


@command(GROUP, live=True)
async def preview_type(
    context: Context,
    target: Target,
    text: Annotated[str, Param("What the field is to hold.", positional=True, metavar="TEXT")],
    host: options.Host = False,
    accept: Accept = False,
    engine: options.Engine = None,
) -> Reply:
    """Type over a field's content, with trusted keys, or choose an option by its label."""
    from orchestrator.preview import hands

    return await hands.type_text(context, context.settings(engine=engine), host, target, text, accept)


@command(GROUP, live=True)
async def preview_eval(
    context: Context,
    expression: Annotated[str, Param("JavaScript. `await` works.", positional=True, metavar="EXPRESSION")],
    realm: Annotated[
        Literal["background", "guest", "surface"] | None, Param("Default: the open surface, else the host page.")
    ] = None,
    host: options.Host = False,
    engine: options.Engine = None,
) -> Reply:
    """Run JavaScript, whatever the extension's CSP, and print its value as JSON."""
    from orchestrator.preview import hands

    return await hands.evaluate(context, context.settings(engine=engine), host, realm, expression)


@command(GROUP, live=True)
async def preview_action(context: Context, engine: options.Engine = None) -> Reply:
    """Press the toolbar button."""
    from orchestrator.preview import triggers

    return await triggers.action(context, context.settings(engine=engine))


@command(GROUP, live=True)
async def preview_command(
    context: Context,
    name: Annotated[str, Param("A key of the manifest's `commands`.", positional=True, metavar="NAME")],
    engine: options.Engine = None,
) -> Reply:
    """Fire a keyboard command."""
    from orchestrator.preview import triggers

    return await triggers.shortcut(context, context.settings(engine=engine), name)


@command(GROUP, live=True)
async def preview_menu(
    context: Context,
    id: Annotated[str, Param("The id that the extension gave the item.", positional=True, metavar="ID")],
    on: Annotated[str, Param("The host page's element to select and right-click.", metavar="TARGET")] = "body",
    engine: options.Engine = None,
) -> Reply:
    """Choose a context-menu item."""
    from orchestrator.preview import triggers

    return await triggers.menu_item(context, context.settings(engine=engine), id, on)


@command(GROUP, live=True)
async def preview_suspend(context: Context, engine: options.Engine = None) -> Reply:
    """Stop the background, as the browser does when it is idle."""
    from orchestrator.preview import triggers

    return await triggers.suspend(context, context.settings(engine=engine))
