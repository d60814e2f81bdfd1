"""One open document in either family, and the records that its methods take and return."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from engines.area import Area
from engines.keyboard import Key
from engines.menus import MenuSpot
from engines.page_controls import PageControl, merged
from engines.page_looks import Copies, PageStyles
from engines.page_words import PageWords
from engines.snapshot import Node

Gesture = Literal["click", "double", "right", "hover"]
Wanted = Literal["control", "scroller", "text"]
"""The nearest element around a point that can be used, the nearest that scrolls, or the innermost."""


@dataclass(frozen=True)
class Locator:
    """A CSS selector, or the `ref` of a row in the page's latest snapshot, with the name by which the user knows it.

    With both, the selector is sought in the frame that holds the row.
    """

    selector: str | None = None
    ref: str | None = None
    uid: str | None = None

    @property
    def name(self) -> str:
        return self.uid or self.selector or ""


VIEWPORT = Locator(selector=":root")
"""A `Position` in this one counts from the viewport's corner."""


@dataclass(frozen=True)
class PageState:
    """`began` is when the document began to load, so a reload changes it. `size` is that of the whole document."""

    url: str
    title: str
    ready: bool
    began: float
    viewport: tuple[int, int]
    scroll: tuple[int, int]
    size: tuple[int, int]
    visible: bool

    @property
    def in_view(self) -> Area:
        return Area(*self.scroll, *self.viewport)


@dataclass(frozen=True)
class PageView:
    """`blank`: the page shows no text, and no element in its body has a size."""

    url: str
    text: str
    blank: bool


@dataclass(frozen=True)
class TypingField:
    """`needs_keys` is false for a drop-down or a picker, whose value has been set already."""

    needs_keys: bool
    password: bool


@dataclass(frozen=True)
class ElementState:
    """`values` is a field's text, or the values and labels of a drop-down's choices. It is empty for other elements."""

    values: tuple[str, ...]
    is_checked: bool | None
    is_password: bool


@dataclass(frozen=True)
class OpenPage:
    url: str
    title: str


@dataclass(frozen=True)
class Position:
    """From an element's top left corner: pixels, and a share of its width and of its height."""

    x: float = 0
    y: float = 0
    x_share: float = 0
    y_share: float = 0


@dataclass(frozen=True)
class ClickPoint:
    """An offset from the top left corner of the rectangle around all of an element's boxes."""

    dx: float
    dy: float


class Document(ABC):
    """What can be read of a page or of a frame. Each method raises `SurfaceNotOpen` once it has closed."""

    @abstractmethod
    async def _call(self, helper: str, *args: object) -> Any:
        """Run a function of `js/page.js` where the page's own scripts cannot interfere."""

    @abstractmethod
    async def evaluate(self, expression: str, seconds: float | None = None) -> str:
        """Run code in the page's own world, whatever its CSP, and await the text that it yields."""

    async def view(self) -> PageView:
        found = await self._call("view")
        return PageView(found["url"], found["text"], found["blank"])

    async def words(self, pattern: str, script_type: str, bold_text: str) -> PageWords:
        """The matches that a user can see, the scripts whose type begins so, and whether that text is in bold."""
        return PageWords.of(await self._call("words", pattern, script_type, bold_text))

    async def count_shown(self, selector: str) -> int:
        return int(await self._call("countShown", selector))


class Page(Document):
    """An open document that a user can act on.

    This file is the only Python that names the functions of `js/page.js`.
    """

    # These return an element, which JSON cannot carry, so an engine calls them through its own protocol.
    _FIND_BY_SELECTOR = "find"
    _ELEMENT_OF_NODE = "elementOf"
    _FILE_INPUT = "fileInput"

    @abstractmethod
    async def _call_on(self, locator: Locator, helper: str, *args: object) -> Any:
        """The same, with an element as the first argument."""

    @abstractmethod
    async def extension_frames(self) -> list[Document]:
        """The extension's own pages that this web page has on show in frames."""

    @abstractmethod
    async def snapshot(self) -> Node:
        """The browser's accessibility tree, through frames and shadow roots."""

    @abstractmethod
    async def _list_controls(self, sought: dict[str, Any] | None = None) -> list[dict[str, Any]]:
        """What `js/page-controls.js` finds, once for each frame and each world that has listeners of its own."""

    @abstractmethod
    async def click(self, locator: Locator, gesture: Gesture = "click", at: Position | None = None) -> None:
        """With trusted input. A click that closes the page has succeeded."""

    @abstractmethod
    async def _drag_pointer(self, start: Locator, end: Locator) -> None:
        """Press the button on one element, move in steps, and release it on the other."""

    @abstractmethod
    async def press(self, key: Key) -> None:
        """A trusted key, to whatever has the focus in this page. It may be a shortcut."""

    @abstractmethod
    async def _set_file(self, locator: Locator, file: Path) -> None: ...

    @abstractmethod
    async def press_keys(self, locator: Locator, text: str) -> None:
        """Send trusted keys to the focused element, which `locator` names. An empty text presses Backspace."""

    @abstractmethod
    async def picture_of(self, area: Area) -> bytes:
        """A PNG. For an area beyond the viewport, Chromium resizes the page for a moment, and its scripts notice."""

    @abstractmethod
    async def _corner_in_viewport(self, locator: Locator) -> tuple[float, float]:
        """In the top document's viewport, though the element may be in a frame."""

    @abstractmethod
    async def _reach_closed_roots(self, locator: Locator | None = None) -> None:
        """Let `js/page.js` see the closed shadow roots of the element's document, or else of the top one."""

    @abstractmethod
    async def prefer_dark(self, is_dark: bool) -> None:
        """For this page alone, in a browser that was started in light."""

    async def state(self) -> PageState:
        found = await self._call("state")
        viewport, scroll, size = (tuple(found[pair]) for pair in ("viewport", "scroll", "size"))
        return PageState(
            found["url"], found["title"], found["ready"], found["began"], viewport, scroll, size, found["visible"]
        )

    async def controls(self) -> list[PageControl]:
        """What is on show and enabled, in the document's order."""
        return merged(await self._list_controls())

    async def element_at(self, point: tuple[float, float] | None, wanted: Wanted) -> PageControl | None:
        """At a point of the viewport, or else at the focus. None for the page as a whole."""
        return next(iter(merged(await self._list_controls({"point": point, "wanted": wanted}))), None)

    async def appearance(self) -> int:
        """A number that changes when the page may look otherwise. It costs far less than a screenshot."""
        return int(await self._call("appearance"))

    async def loading_signs(self, words: str) -> dict[str, Any]:
        """The spinners, the disabled buttons, and the short texts that match a JavaScript pattern."""
        return dict(await self._call("loadingSigns", words))

    async def lacks(self, selector: str) -> bool:
        """Whether nothing matches in this document."""
        if await self._call("showsOpenly", selector):
            return False
        await self._reach_closed_roots()
        return not await self._call("has", selector)

    async def matches(self, locator: Locator) -> bool:
        from engines.errors import NoMatch

        try:
            await self.shown_text(locator)
        except NoMatch:
            return False
        return True

    async def drag(self, start: Locator, end: Locator) -> bool:
        """Return whether it was simulated: no input reaches the system's drag and drop, which `draggable` starts."""
        if not await self._call_on(start, "startDrag"):
            await self._drag_pointer(start, end)
            return False
        await self._call_on(end, "drop")
        return True

    async def scroll(self, locator: Locator | None, pixels: int | None) -> None:
        """By `pixels` inside the element or the page, or else until the element or the page's end is in view."""
        await (self._call_on(locator, "scroll", pixels) if locator else self._call("scroll", None, pixels))

    async def select_text(self, locator: Locator) -> str:
        return str(await self._call_on(locator, "selectText"))

    async def takes_file(self, locator: Locator) -> bool:
        """Whether it is a file input, or the label of one."""
        return bool(await self._call_on(locator, "takesFile"))

    async def upload(self, locator: Locator, file: Path) -> None:
        await self._set_file(locator, file)

    async def markup(self) -> str:
        """One line for each element, with its attributes, written the same way in both families."""
        return str(await self._call("markup"))

    async def text(self, locator: Locator | None = None) -> str:
        """The text of the page, or of one element even if it is hidden. A password is given as bullets."""
        await self._reach_closed_roots(locator)
        return str(await (self._call_on(locator, "text") if locator else self._call("text")))

    async def shown_text(self, locator: Locator) -> str:
        """The element's text, or an empty string if it is hidden."""
        await self._reach_closed_roots(locator)
        return str(await self._call_on(locator, "shownText"))

    async def shown_texts(self, selector: str) -> list[str]:
        """`shown_text` for every match. Raises `NoMatch` if there is none."""
        await self._reach_closed_roots()
        return list(await self._call("shownTexts", selector))

    async def count_shown(self, selector: str) -> int:
        await self._reach_closed_roots()
        return await super().count_shown(selector)

    async def state_of(self, locator: Locator) -> ElementState:
        """Of the element, or of the control that it is a label for."""
        found = await self._call_on(locator, "stateOf")
        return ElementState(tuple(found["values"]), found["checked"], found["password"])

    async def style_of(self, locator: Locator, name: str) -> str:
        return str(await self._call_on(locator, "styleOf", name))

    async def linked_sheets(self) -> list[str]:
        return list(await self._call("linkedSheets"))

    async def styles(self, properties: Sequence[str], files: Mapping[str, str]) -> PageStyles:
        """With the rules of its `<style>` elements, and of these style sheets, which are given by name and text."""
        return PageStyles.from_json(await self._call("styles", properties, files), properties)

    async def copies(self) -> list[Copies]:
        return [Copies(**row) for row in await self._call("copies")]

    async def tree(self, locator: Locator, depth: int) -> dict[str, Any]:
        """The element and its descendants down to `depth` levels, as JSON."""
        await self._reach_closed_roots(locator)
        return dict(await self._call_on(locator, "tree", depth))

    async def prepare_typing(self, locator: Locator, text: str) -> TypingField:
        """Focus a field and select its content, ready for `press_keys`; or set a drop-down or a picker to `text`."""
        found = await self._call_on(locator, "prepareTyping", text)
        return TypingField(found["needsKeys"], bool(found.get("password")))

    async def reload(self, patience: float) -> None:
        """Reload, and wait until the new document has loaded."""
        import asyncio

        from engines.deadline import deadline

        async with deadline(patience, "The page"):
            before = await self._call("reload")
            while not ((state := await self.state()).ready and state.began != before):
                await asyncio.sleep(0.01)

    async def web_storage(self) -> dict[str, dict[str, Any]]:
        """`localstorage` and `indexeddb` of the page's origin, which a content script shares with it."""
        from engines.page_scripts import web_storage_expression

        return dict(json.loads(await self.evaluate(web_storage_expression())))

    async def screenshot(self, locator: Locator | None, full_page: bool) -> bytes:
        """A PNG of the element, or else of the whole page or the viewport."""
        return await self.picture_of(await self.area_to_picture(locator, full_page))

    async def area_to_picture(self, locator: Locator | None, full_page: bool) -> Area:
        if locator:
            area = await self.area_of(locator)
        else:
            state = await self.state()
            area = Area(0, 0, *state.size) if full_page else state.in_view
        return area.in_whole_pixels()

    async def area_of(self, locator: Locator) -> Area:
        """In the top document, though the element may be in a frame."""
        area = Area(**await self._call_on(locator, "area"))
        if not locator.ref:
            return area
        (x, y), (scroll_x, scroll_y) = await self._corner_in_viewport(locator), (await self.state()).scroll
        return Area(x + scroll_x, y + scroll_y, area.width, area.height)

    async def areas_of(self, selector: str) -> list[Area]:
        """Of each match that is on show."""
        await self._reach_closed_roots()
        return [Area(**found) for found in await self._call("areasOf", selector)]

    async def text_areas(self) -> list[tuple[str, Area]]:
        """Where each piece of text is drawn."""
        await self._reach_closed_roots()
        return [(text, Area(**found)) for text, found in await self._call("textAreas")]

    async def bring_into_view(self, locator: Locator, where: Literal["nearest", "center"] = "nearest") -> None:
        await self._call_on(locator, "bringIntoView", where)

    async def hold_still(self, is_held: bool) -> None:
        """Hide the caret and stop endless animations, so that two pictures are alike; or undo that."""
        if is_held:
            await self._reach_closed_roots()
        await self._call("holdStill" if is_held else "letMove")

    async def wait_drawn(self) -> None:
        """In Chromium, a frame with a process of its own has an empty accessibility tree until it is first drawn."""
        await self._call("nextFrame")

    async def prepare_menu(self, locator: Locator, page_url: str, *, selects: bool) -> MenuSpot:
        """Find where to right-click the element. `selects`: select its text, or keep the body's selection."""
        found = await self._call_on(locator, "menuSpot", selects)
        return MenuSpot(page_url, **found | {"point": tuple(found["point"])})

    async def announce_right_click(self, locator: Locator, spot: MenuSpot) -> bool:
        """Send the page a right-click's events, with no menu. Returns False if it cancelled the menu."""
        return bool(await self._call_on(locator, "announceRightClick", spot.point))

    async def add_element(self, element_id: str, context: str, url: str, text: str) -> None:
        """One that has this context of a menu, on top of the page. Waits until it has loaded, or failed to."""
        await self._call("addElement", element_id, context, url, text)

    async def remove_element(self, element_id: str) -> None:
        await self._call("removeElement", element_id)

    async def _is_seen(self, locator: Locator) -> bool:
        return bool(await self._call_on(locator, "isSeen"))

    async def _choose_option(self, locator: Locator) -> bool:
        """Choose the element if it is an option of a drop-down, and return whether it was."""
        return bool(await self._call_on(locator, "chooseOption"))

    async def _click_point(self, locator: Locator, at: Position | None = None) -> ClickPoint:
        """Scroll the element into view, and find where a user would click it."""
        found = await self._call_on(locator, "aim", at and asdict(at))
        return ClickPoint(found["dx"], found["dy"])
