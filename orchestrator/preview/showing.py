"""Choosing what is on show: a surface, and the host page under it."""

from contextlib import suppress
from dataclasses import asdict, replace
from urllib.parse import urlsplit

from lxml import html

from engines.errors import SurfaceNotOpen
from manifest_adapters.content_scripts import content_scripts
from manifest_adapters.parse import parse_manifest
from manifest_adapters.records import MANIFEST_FILE
from manifest_adapters.surfaces import declared_surfaces
from orchestrator.build.package import Build
from orchestrator.commands.registry import Context, Reply
from orchestrator.errors import Refusal
from orchestrator.loopback import is_loopback
from orchestrator.preview.acting import in_each, still_open, users_action
from orchestrator.preview.live_lane import LiveLane
from orchestrator.preview.site import GENERIC, HOME, Elsewhere, fixture_pages
from orchestrator.reports.text import ENGINE_TITLES, columns, indent
from orchestrator.verify.visits import plan_visits
from orchestrator.workspace.settings import Settings


async def open_surface(context: Context, settings: Settings, surface: str) -> Reply:
    async def act(live: LiveLane) -> Reply:
        is_declared = surface in declared_surfaces(live.build.manifest)
        # A popup or a side panel may be set at run time.
        if not is_declared and not (live.running and surface in await live.lane.engine.surfaces()):
            require_declared(surface, live.build)
            reasons = [change.message for change in live.build.adaptations if surface in change.message]
            raise Refusal(
                "surface-unreachable", " ".join([f"{ENGINE_TITLES[live.name]} has no {surface} surface.", *reasons])
            )
        await live.open(surface)
        forced = ["The extension had switched it off on this page."] if surface in live.forced_open else []
        return Reply(" ".join([f"Opened the {surface}.", *forced]), {"surface": surface})

    return await in_each(context, settings, act)


def require_declared(surface: str, *builds: Build) -> None:
    """By the author, though an adaptation may have dropped it since."""
    written = [parse_manifest(build.source.files[MANIFEST_FILE]).data for build in builds if build.manifest]
    manifests = [*written, *(build.manifest for build in builds)]
    declared = list(dict.fromkeys(name for manifest in manifests for name in declared_surfaces(manifest)))
    if surface not in declared:
        raise Refusal(
            "surface-not-declared", f"The manifest declares no {surface}. Declared: {', '.join(declared) or 'none'}."
        )


def _summaries() -> dict[str, str]:
    descriptions = (html.parse(str(page)).find(".//meta[@name='description']") for page in fixture_pages().values())
    return {
        name: meta.get("content", "") if meta is not None else ""
        for name, meta in zip(fixture_pages(), descriptions, strict=True)
    }


def list_fixtures() -> Reply:
    summaries = _summaries()
    return Reply(f"Fixtures:\n{indent(columns(list(summaries.items())))}", {"fixtures": summaries})


async def navigate(context: Context, settings: Settings, where: str | None, keep_page: bool) -> Reply:
    preview = context.preview
    where = GENERIC if where == "default" else where
    is_url = where is not None and "://" in where
    if where is not None and not is_url and where not in fixture_pages():
        refusal = Refusal(
            "no-such-fixture", f"There is no fixture {where!r}. Choose from {', '.join(fixture_pages())}."
        )
        return replace(Reply.refusing(refusal), text=list_fixtures().text)
    if where is not None and not keep_page:
        preview.network = replace(preview.network, page=None)

    async def act(live: LiveLane) -> Reply:
        site = live.lane.proxy.site
        if where is None:
            url = live.host_url or plan_visits(live.build.manifest).main
        else:
            url = _permitted(live, where) if is_url else _address_of(where, live.build)
            site.fixture = GENERIC if is_url else where
        live.host_url = url
        state = await (await live.visit(url)).page.state()
        answer = site.answer(url)
        name = next((name for name, page in fixture_pages().items() if getattr(answer, "file", None) == page), None)
        summary = [f"Fixture {name}: {_summaries()[name]}"] if name else []
        text = "\n".join([f"The host page is {state.url}, titled {state.title!r}.", *summary])
        return Reply(text, {"url": state.url, "title": state.title, "fixture": name})

    return await in_each(context, settings, act)


def _address_of(fixture: str, build: Build) -> str:
    """Its own address, unless the content scripts run only elsewhere. Then it stands in there."""
    own = HOME + ("" if fixture == GENERIC else fixture)
    scripts = content_scripts(build.manifest)
    main = plan_visits(build.manifest).main
    elsewhere = not any(script.runs_on(own) for script in scripts) and any(script.runs_on(main) for script in scripts)
    return main if elsewhere else own


def _permitted(live: LiveLane, written: str) -> str:
    try:
        parts = urlsplit(written)
        host, _ = parts.hostname or "", parts.port
    except ValueError:
        host = ""
    if not host or parts.scheme not in ("http", "https") or parts.username:
        raise Refusal("not-allowed", f"The host page must be at a plain http or https URL, and {written} is not.")
    url = parts._replace(netloc=parts.netloc.lower(), path=parts.path or "/").geturl()
    site = live.lane.proxy.site
    if is_loopback(host):
        site.own_apps.add(parts.netloc.lower())
    stands_in = any(script.runs_on(url) for script in content_scripts(live.build.manifest)) or site.network.page
    if site.answer(url) is Elsewhere.BLOCK and not stands_in:
        raise Refusal(
            "not-allowed",
            f"{host} is not reachable: the user can allow it with `preview-navigate --allow-host {host}`.",
        )
    return url


async def reload(context: Context, settings: Settings, host: bool) -> Reply:
    async def act(live: LiveLane) -> Reply:
        shown = live.shown(host)
        async with still_open(shown), users_action(live):
            await shown.page.reload(live.lane.engine.patience)
        return Reply(f"Reloaded the {shown.label}.", {"reloaded": shown.label})

    return await in_each(context, settings, act)


async def pages(context: Context, settings: Settings, host: bool) -> Reply:
    async def act(live: LiveLane) -> Reply:
        active = None
        with suppress(SurfaceNotOpen):
            active = (await live.shown(host).page.state()).url
        return Reply(
            "", {"pages": [{**asdict(page), "active": page.url == active} for page in await live.lane.engine.pages()]}
        )

    return await in_each(context, settings, act)
