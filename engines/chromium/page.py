"""One document in Chromium: the host page or a surface."""

import asyncio
import base64
import re
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from engines.area import Area
from engines.base import file_of, is_own_address
from engines.chromium.accessibility import tree_of
from engines.chromium.cdp import Connection, Json, ProtocolError, Target, value_of
from engines.chromium.closed_roots import hand_over_closed_roots
from engines.chromium.installed import Installed, Library, installed_apart, new_group
from engines.chromium.keys import press, type_text
from engines.chromium.listing import list_controls
from engines.deadline import deadline
from engines.errors import NavigationFailed, NotInteractable, ScriptFailed, StaleUid, SurfaceNotOpen, error_for
from engines.keyboard import Key
from engines.page import Document, Gesture, Locator, Page, Position
from engines.page_scripts import page_script
from engines.snapshot import Node

POLL_SECONDS = 0.015

_CODED = re.compile(r"Error: ([a-z-]+): (.*)", re.DOTALL)
_HELPERS = Library(page_script("page.js"), "pageHelpers(window)")
_DRAG_STEPS = 5


@dataclass(frozen=True, kw_only=True)
class _Element(Locator):
    """A locator that has been looked up, so that several calls reach the same element."""

    helpers: Installed
    object_id: str
    group: str

    @property
    def target(self) -> Target:
        return self.helpers.target

    async def apply(self, helper: str, args: Iterable[object], **options: object) -> Json:
        arguments: list[Json] = [{"objectId": self.object_id}, *({"value": value} for value in args)]
        return await self.helpers.apply(helper, arguments, objectGroup=self.group, **options)


class ChromiumPage(Page):
    """`outer` is the page that holds this one as a frame, as DevTools holds a panel."""

    def __init__(
        self, connection: Connection, target: Target, label: str, patience: float, outer: Target | None = None
    ) -> None:
        self._connection = connection
        self._target = target
        self._label = label
        self._patience = patience
        self._outer = outer

    async def _call(self, helper: str, *args: object) -> Any:
        async with self._answering():
            while True:
                try:
                    return await (await _helpers_in(self._target)).call(helper, *args)
                except ProtocolError:
                    # The document was replaced during the call, so ask the new one.
                    await asyncio.sleep(POLL_SECONDS)

    async def _call_on(self, locator: Locator, helper: str, *args: object) -> Any:
        async with self._answering(), self._element(locator) as element:
            return value_of(await element.apply(helper, args, returnByValue=True))

    async def evaluate(self, expression: str, seconds: float | None = None) -> str:
        async with self._answering(seconds):
            return str(await self._target.evaluate(expression))

    async def extension_frames(self) -> list[Document]:
        shown: list[Document] = []
        for frame in self._frames_of_the_extension():
            with suppress(ProtocolError, StaleUid):
                async with self._answering():
                    owner = (await self._target.send("DOM.getFrameOwner", frameId=frame.id))["backendNodeId"]
                if await self._is_seen(Locator(ref=f"{self._target.id} {self._target.id} {owner}")):
                    shown.append(ChromiumPage(self._connection, frame, "frame", self._patience, self._target))
        return shown

    def _frames_of_the_extension(self) -> list[Target]:
        """In a web page, each is in another process, and so is a target of its own."""
        frames = (one for one in self._connection.targets.values() if one.info.get("parentFrameId") == self._target.id)
        return [one for one in frames if is_own_address(one.url) and not is_own_address(self._target.url)]

    async def snapshot(self) -> Node:
        async with self._answering():
            return await tree_of(self._connection, self._target, self._target.id)

    async def _list_controls(self, sought: Json | None = None) -> list[Json]:
        async with self._answering():
            await self.state()
            return await list_controls(self._connection, self._target, sought)

    async def click(self, locator: Locator, gesture: Gesture = "click", at: Position | None = None) -> None:
        async with self._answering(), self._element(locator) as element:
            await self._bring_forward()
            if gesture == "click" and await self._choose_option(element):
                return
            x, y = await self._point_in(element, at)
            mouse = partial(element.target.send, "Input.dispatchMouseEvent", x=x, y=y)
            presses = [
                mouse(type=kind, button="right" if gesture == "right" else "left", clickCount=count + 1)
                for count in range({"hover": 0, "double": 2}.get(gesture, 1))
                for kind in ("mousePressed", "mouseReleased")
            ]
            # Sent together, since a move alone is answered only with the next frame.
            with suppress(SurfaceNotOpen):
                await asyncio.gather(mouse(type="mouseMoved"), *presses)

    async def _point_in(self, element: _Element, at: Position | None = None) -> tuple[float, float]:
        aim = await self._click_point(element, at)
        x, y = await _corner_of(element)
        return x + aim.dx, y + aim.dy

    async def _corner_in_viewport(self, locator: Locator) -> tuple[float, float]:
        async with self._answering(), self._element(locator) as element:
            (x, y), frame = await _corner_of(element), element.target
        async with self._answering():
            while frame is not self._target:
                parent = self._connection.targets.get(frame.info.get("parentFrameId", ""), self._target)
                left, top = await _corner_of_frame(frame, parent)
                x, y, frame = x + left, y + top, parent
        return x, y

    async def _reach_closed_roots(self, locator: Locator | None = None) -> None:
        target_id, frame, _ = (
            locator.ref if locator and locator.ref else f"{self._target.id} {self._target.id} 0"
        ).split()
        async with self._answering():
            # A document that has just been replaced is dealt with by the call that follows.
            with suppress(ProtocolError):
                if target := self._connection.targets.get(target_id):
                    await hand_over_closed_roots(await _helpers_in(target, frame))

    async def _drag_pointer(self, start: Locator, end: Locator) -> None:
        async with self._answering(), self._element(start) as first, self._element(end) as last:
            await self._bring_forward()
            end_x, end_y = await self._point_in(last)
            x, y = await self._point_in(first)
            mouse = partial(first.target.send, "Input.dispatchMouseEvent")
            await mouse(type="mouseMoved", x=x, y=y)
            await mouse(type="mousePressed", x=x, y=y, button="left", clickCount=1)
            for part in (step / _DRAG_STEPS for step in range(1, _DRAG_STEPS + 1)):
                await mouse(
                    type="mouseMoved", x=x + (end_x - x) * part, y=y + (end_y - y) * part, button="left", buttons=1
                )
            await mouse(type="mouseReleased", x=end_x, y=end_y, button="left", clickCount=1)

    async def press(self, key: Key) -> None:
        async with self._answering():
            await self._bring_forward()
            with suppress(SurfaceNotOpen):
                if self._target.url.startswith("http"):
                    # A new tab has the focus in its address bar, and then no frame of its page can take it.
                    await self._target.send("Page.bringToFront")
                await press(self._target, key)

    async def _set_file(self, locator: Locator, file: Path) -> None:
        async with self._answering(), self._element(locator) as element:
            found = await element.apply(self._FILE_INPUT, [])
            value_of(found)
            await element.target.send("DOM.setFileInputFiles", files=[str(file)], objectId=found["result"]["objectId"])

    async def press_keys(self, locator: Locator, text: str) -> None:
        target = self._connection.targets.get((locator.ref or "").partition(" ")[0], self._target)
        async with self._answering():
            await self._bring_forward()
        # In pieces, so that a long text is not taken for a hang.
        for start in range(0, len(text) or 1, 20):
            async with self._answering():
                with suppress(SurfaceNotOpen):
                    await type_text(target, text[start : start + 20])

    async def picture_of(self, area: Area) -> bytes:
        state = await self.state()
        async with self._answering():
            await self._bring_forward()
            beyond = not state.in_view.holds(area) and state.size != state.viewport and not self._outer
            if self._outer:
                left, top = await _corner_of_frame(self._target, self._outer)
                area = replace(area, x=area.x + left - state.scroll[0], y=area.y + top - state.scroll[1])
            clip = {**asdict(area), "scale": 1}
            shot = await (self._outer or self._target).send(
                "Page.captureScreenshot", clip=clip, captureBeyondViewport=beyond
            )
        return base64.b64decode(shot["data"])

    async def area_to_picture(self, locator: Locator | None, full_page: bool) -> Area:
        """Of a frame, only what is in view can be pictured."""
        return await super().area_to_picture(locator, full_page and not self._outer)

    async def prefer_dark(self, is_dark: bool) -> None:
        async with self._answering():
            await (self._outer or self._target).emulate_media(is_dark=is_dark)
            for frame in self._frames_of_the_extension():
                with suppress(SurfaceNotOpen):
                    await frame.emulate_media(is_dark=is_dark)

    async def wait_loaded(self) -> None:
        """A popup is shown, at its real size, only some time after it has loaded."""
        polls_left = 40
        while True:
            state = await self.state()
            if state.url.startswith("chrome-error:"):
                raise NavigationFailed(f"{file_of(self._target.url) or self._target.url} did not load.")
            if state.url == "about:blank" and await self._has_gone_to_blank():
                return
            polls_left -= state.ready
            if state.ready and (state.visible or polls_left <= 0):
                return
            await asyncio.sleep(POLL_SECONDS)

    async def _has_gone_to_blank(self) -> bool:
        """Every page starts out with that address, but only a visit to it stands in the history as a link."""
        with suppress(ProtocolError):  # A frame has no history of its own.
            history = await self._target.send("Page.getNavigationHistory")
            current = history["entries"][history["currentIndex"] :][:1]
            return any((entry["url"], entry["transitionType"]) == ("about:blank", "link") for entry in current)
        return False

    @asynccontextmanager
    async def _answering(self, seconds: float | None = None) -> AsyncIterator[None]:
        try:
            async with deadline(seconds or self._patience, f"The {self._label}"):
                yield
        except SurfaceNotOpen:
            raise SurfaceNotOpen(f"The {self._label} has closed.") from None
        except ScriptFailed as error:
            coded = _CODED.fullmatch(str(error))
            raise (error_for(coded[1], coded[2]) if coded else error) from None

    @asynccontextmanager
    async def _element(self, locator: Locator) -> AsyncIterator[_Element]:
        if isinstance(locator, _Element):
            yield locator
            return
        element = await (self._by_ref(locator) if locator.ref else _by_selector(locator, self._target))
        try:
            yield element
        finally:
            element.target.release(element.group)

    async def _by_ref(self, locator: Locator) -> _Element:
        await self.state()
        target_id, frame, node = (locator.ref or "").split()
        with suppress(ProtocolError, KeyError):
            target = self._connection.targets[target_id]
            if locator.selector:
                return await _by_selector(locator, target, frame)
            helpers, group = await _helpers_in(target, frame), new_group()
            found = await target.send(
                "DOM.resolveNode", backendNodeId=int(node), executionContextId=helpers.context, objectGroup=group
            )
            # The node may be a piece of text, or the document.
            handle = _Element(**asdict(locator), helpers=helpers, object_id=found["object"]["objectId"], group=group)
            reply = await handle.apply(self._ELEMENT_OF_NODE, [locator.name])
            value_of(reply)
            return replace(handle, object_id=reply["result"]["objectId"])
        raise StaleUid(f"{locator.name} has left the page. Run `preview-describe` again.")

    async def _bring_forward(self) -> None:
        if not self._outer and not (await self.state()).visible:
            await self._connection.send("Target.activateTarget", targetId=self._target.id)


async def _corner_of(element: _Element) -> tuple[float, float]:
    """Unlike the page's own measures, this includes the offset of a frame in the same process."""
    quads = (await element.target.send("DOM.getContentQuads", objectId=element.object_id))["quads"]
    if not (corners := [number for quad in quads for number in quad]):
        raise NotInteractable(f"{element.name} is no longer visible.")
    return min(corners[::2]), min(corners[1::2])


async def _corner_of_frame(frame: Target, parent: Target) -> tuple[float, float]:
    owner = await parent.send("DOM.getFrameOwner", frameId=frame.id)
    box = (await parent.send("DOM.getBoxModel", backendNodeId=owner["backendNodeId"]))["model"]["content"]
    return box[0], box[1]


async def _by_selector(locator: Locator, target: Target, frame: str | None = None) -> _Element:
    group = new_group()

    async def find() -> _Element:
        helpers = await _helpers_in(target, frame)
        reply = await helpers.apply(Page._FIND_BY_SELECTOR, [{"value": locator.selector}], objectGroup=group)
        value_of(reply)
        return _Element(**asdict(locator), helpers=helpers, object_id=reply["result"]["objectId"], group=group)

    with suppress(ProtocolError):
        return await find()
    # The document was replaced since the last call, so ask the new one.
    return await find()


async def _helpers_in(target: Target, frame: str | None = None) -> Installed:
    return await installed_apart(target, frame or target.id, _HELPERS)
