"""What the extension has done to the host page: its errors, blocks, styles, and what its fields hold after typing."""

import asyncio
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from engines.base import file_of, is_own_address
from engines.errors import NoMatch, SurfaceNotOpen
from engines.page import Page
from engines.page_looks import PageStyles
from manifest_adapters.code import Code
from manifest_adapters.parse import display_name
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.interacting import Type
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.harness.harness import Harness

# In the order in which a report names them.
STYLES_COMPARED = (
    *("display", "visibility", "opacity", "position", "color", "background-color"),
    *("font-family", "font-size", "font-weight", "line-height", "text-align", "text-decoration-line", "text-transform"),
    *(f"{box}-{side}" for box in ("margin", "padding") for side in ("top", "right", "bottom", "left")),
    *("width", "max-width", "box-sizing", "border-top-width", "border-top-left-radius", "list-style-type"),
    *("overflow-y", "filter"),
)
_INSERTED_SHEET = r"""insertCSS[\s\S]{0,200}?["'`]/?([\w./-]+\.css)["'`]"""
_FOLLOWS_NAVIGATION = (
    r"MutationObserver|popstate|pushState|setInterval|setTimeout|\bnavigation\b|onUpdated|onHistoryStateUpdated"
)
_TEXT_FIELDS = "//input[not(@type) or @type='text' or @type='search'] | //textarea | //*[@contenteditable]"
_MOST_FIELDS = 4
_REQUEST_FAILED = re.compile(r"fetch|network|load(ing)? .*(chunk|module|failed)|failed to load", re.IGNORECASE)


@dataclass(frozen=True)
class HostSigns:
    """What is known after any step, without a question to the browser."""

    errors: tuple[str, ...] = ()
    """The new ones that the page's own scripts have thrown."""
    longest_block: float = 0.0
    """In seconds, in any open page that has a content script."""
    users_fields: tuple[str, ...] | None = None
    """Selectors for some text fields of the user's own page. None if the user has given none."""
    may_follow_navigation: bool = False
    """Its code names a way to notice that a page has changed its address without loading."""


@dataclass(frozen=True)
class HostReading:
    cpu_seconds: Mapping[int, float] = field(default_factory=dict)
    """Of each process that runs scripts."""
    value: str | None = None
    """What the field holds that the step has typed into."""
    styles: PageStyles | None = None
    names_in_scripts: frozenset[str] = frozenset()
    """The rules' classes and ids that the extension's scripts name too."""
    places: Mapping[tuple[str, str], tuple[str, int | None]] = field(default_factory=dict)
    """Where the author wrote each rule that matches something, by its file and selector."""
    about: str = ""
    """The extension's name and description."""


class HostReader:
    def __init__(self, harness: Harness) -> None:
        self._harness = harness
        self._errors_seen = 0

    def signs(self) -> HostSigns:
        journal = self._harness.engine.journal
        errors, self._errors_seen = journal.host_errors[self._errors_seen :], len(journal.host_errors)
        if self._harness.process.proxy.traffic.unrecorded:
            # The extension may have made the page ask for something that the recording lacks.
            errors = [error for error in errors if not _REQUEST_FAILED.search(error)]
        fields = self._users_fields
        return HostSigns(tuple(errors), journal.longest_block, fields, self._may_follow_navigation)

    async def read(self, action: Action[Outcome]) -> HostReading:
        host = self._harness.host
        cpu_seconds = await asyncio.to_thread(self._harness.engine.script_cpu_seconds)
        with suppress(SurfaceNotOpen, NoMatch):
            if host and isinstance(action, Type) and not self._harness.surface:
                _, locator = await self._harness.locate(action.target, suggest=False)
                values = (await host.page.state_of(locator)).values
                return HostReading(cpu_seconds, values[0] if values else None)
            if host and host.url and host.url.startswith("http"):
                return await self._with_styles(cpu_seconds, host.page, host.url)
        return HostReading(cpu_seconds)

    async def content_sheets(self, page: Page, url: str) -> dict[str, str]:
        """The text of each of the extension's style sheets that applies to that page, by its packaged name."""
        build = self._harness.build
        declared = (
            file for script in (await self._harness.visits()).scripts if script.runs_on(url) for file in script.css
        )
        linked = map(file_of, filter(is_own_address, await page.linked_sheets()))
        is_inserting = any(name.endswith(".insertCSS") for name in list(self._harness.engine.journal.call_counts))
        inserted = sorted(self._code.captures(_INSERTED_SHEET)) if is_inserting else []
        files = (file for file in (*declared, *linked, *inserted) if file in build.files)
        return {file: build.files[file].decode("utf-8-sig", "replace") for file in files}

    async def _with_styles(self, cpu_seconds: Mapping[int, float], page: Page, url: str) -> HostReading:
        build, texts = self._harness.build, await self.content_sheets(page, url)
        styles = await page.styles(STYLES_COMPARED, texts)
        names = frozenset(name for rule in styles.rules for name in rule.names if name[1:] in self._words_in_scripts)
        places = {
            (rule.file, rule.selector): build.source_place(rule.file, _line_of(rule.selector, texts[rule.file]), 1)[:2]
            for rule in styles.rules
            if rule.file and rule.matched
        }
        about = build.name, display_name({**build.manifest, "name": build.manifest.get("description")}, build.files)
        return HostReading(cpu_seconds, None, styles, names, places, " ".join(filter(None, about)))

    @cached_property
    def _code(self) -> Code:
        return Code.of(self._harness.build.files)

    @cached_property
    def _words_in_scripts(self) -> set[str]:
        """Those that stand where a class or an id would: in a string, or after a selector's sign in one."""
        return {
            word for text in self._code.captures(r"""["'`][.#]?([\w -]{2,200})(?=["'`])""") for word in text.split()
        }

    @cached_property
    def _may_follow_navigation(self) -> bool:
        return self._code.has(_FOLLOWS_NAVIGATION)

    @cached_property
    def _users_fields(self) -> tuple[str, ...] | None:
        site = self._harness.site
        if site.network.page:
            page: bytes | None = site.network.page.read_bytes()
        else:
            main = self._harness.main_url
            page = site.content_at(main) if site.network.saved_page_at(main) or main in site.replay.pages else None
        return None if page is None else tuple(dict.fromkeys(_fields_in(page)))[:_MOST_FIELDS]


def _fields_in(page: bytes) -> Iterator[str]:
    from lxml import html

    for element in html.fromstring(page.strip() or b"<p>").xpath(_TEXT_FIELDS):  # type: ignore[union-attr]
        assert isinstance(element, html.HtmlElement)
        named = ((key, element.get(key, "")) for key in ("id", "name", "contenteditable"))
        tests = (f'[{key}="{value}"]' for key, value in named if re.fullmatch(r"[\w -]+", value))
        yield f"{element.tag}{next(tests, ':not([id], [name], [class])')}"


def _line_of(selector: str, text: str) -> int | None:
    """Of the first rule that starts as the selector does. The browser spells a selector in its own way."""
    first = re.escape(re.split(r"[\s,:>\[]", selector)[0] or selector[0])
    follows = r"\s*\{" if re.fullmatch(first, selector) else r"(?![\w-])"
    found = re.search(rf"(?:\A|[{{}};]|\*/)\s*({first}){follows}", text)
    return text.count("\n", 0, found.start(1)) + 1 if found else None
