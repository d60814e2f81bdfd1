"""Counts what may pile up when a step is repeated: calls, requests, tabs, menu items, listeners and elements."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

from engines.errors import SurfaceNotOpen
from engines.page_looks import Copies
from orchestrator.harness.amounts import MENU_ITEMS, TABS, amount_of, calls_and_requests
from orchestrator.harness.harness import Harness

_CHANGES_LISTENERS = {"addListener": 1, "removeListener": -1}


@dataclass(frozen=True)
class Tally:
    amounts: Mapping[str, int] = field(default_factory=dict)
    """By the names that `expect-at-most` takes."""
    listener_copies: Mapping[str, int] = field(default_factory=dict)
    """By the selector of each control on show: the most times that it has one listener."""
    api_listeners: Mapping[str, int] = field(default_factory=dict)
    """By the background, guest or surface: those that it has added to the browser's events, less those removed."""
    in_surface: tuple[Copies, ...] = ()
    in_host: tuple[Copies, ...] = ()
    host_url: str = ""
    hosts_own_kinds: frozenset[str] = frozenset()
    """Those of the elements that the host page's file holds."""


async def read_tally(harness: Harness) -> Tally:
    amounts = {**calls_and_requests(harness), **{one: await amount_of(harness, one) for one in (TABS, MENU_ITEMS)}}
    api_listeners = Counter[str]()
    for call in harness.engine.journal.calls:
        api_listeners[call.place.source] += _CHANGES_LISTENERS.get(call.name.rpartition(".")[2], 0)
    with suppress(SurfaceNotOpen):
        host, surface = harness.shown(host=True).page, harness.surface and harness.surface.page
        url = (await host.state()).url
        content = harness.site.content_at(url)
        return Tally(
            amounts,
            {one.selector: one.listener_copies for one in await (surface or host).controls() if one.selector},
            api_listeners,
            tuple(await surface.copies()) if surface else (),
            tuple(await host.copies()),
            url,
            frozenset() if content is None else _kinds_in(content),
        )
    return Tally(amounts, api_listeners=api_listeners)


@lru_cache(maxsize=8)
def _kinds_in(page: bytes) -> frozenset[str]:
    from lxml import html

    def kind_of(element: html.HtmlElement) -> str:
        ids, classes = (element.get(name, "").split() for name in ("id", "class"))
        return "".join([str(element.tag), *(f"#{one}" for one in ids), *(f".{one}" for one in classes)])

    elements = html.document_fromstring(page.strip() or b"<p>").iter()
    return frozenset(["html", "body", *(kind_of(one) for one in elements if isinstance(one.tag, str))])
