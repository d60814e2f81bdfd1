"""One document in Chromium: the host page or a surface."""

import asyncio
import base64
import json
import re
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from engines.base import Locator, deadline, file_of, script, shot_area
from engines.chromium.accessibility import tree_of
from engines.chromium.cdp import Connection, Json, ProtocolError, Target, value_of
from engines.chromium.keys import type_text
from engines.errors import NavigationFailed, ScriptFailed, StaleUid, SurfaceNotOpen, error_for
from engines.snapshot import Node

POLL_SECONDS = 0.015

_CODED = re.compile(r"Error: ([a-z-]+): (.*)", re.DOTALL)
_HANDLES = "orchestrator"


@dataclass(frozen=True)
class _Element:
    target: Target
    object_id: str
    name: str

    async def call(self, helper: str, *args: object) -> Any:
        return value_of(await self._apply(helper, args, returnByValue=True))

    async def resolved(self) -> "_Element":
        """The element that holds this node, if it is a piece of text or the document."""
        reply = await self._apply("elementOf", [self.name], objectGroup=_HANDLES + self.name)
        value_of(reply)
        return replace(self, object_id=reply["result"]["objectId"])

    async def _apply(self, helper: str, args: Iterable[object], **options: object) -> Json:
        body = f"{script('engines', 'page.js')}return pageHelpers(window).{helper}(this, ...rest);"
        return await self.target.send(
            "Runtime.callFunctionOn",
            objectId=self.object_id,
            functionDeclaration=f"function (...rest) {{{body}}}",
            arguments=[{"value": value} for value in args],
            **options,
        )


class ChromiumPage:
    """`outer` is the page that holds this one as a frame, as DevTools holds a panel."""

    def __init__(
        self, connection: Connection, target: Target, label: str, patience: float, outer: Target | None = None
    ) -> None:
        self._connection = connection
        self._target = target
        self._label = label
        self._patience = patience
        self._outer = outer

    async def call(self, helper: str, *args: object) -> Any:
        async with self._answering():
            return await self._call(helper, *args)

    async def call_on(self, locator: Locator, helper: str, *args: object) -> Any:
        async with self._answering(), self._element(locator) as element:
            return await element.call(helper, *args)

    async def evaluate(self, expression: str) -> str:
        async with self._answering():
            return str(await self._target.evaluate(expression))

    async def snapshot(self) -> Node:
        async with self._answering():
            return await tree_of(self._connection, self._target, self._target.id)

    async def click(self, locator: Locator) -> None:
        async with self._answering(), self._element(locator) as element:
            await self._bring_forward()
            if await element.call("chooseOption"):
                return
            aim = await element.call("aim")
            # Unlike the page's own measures, these include the offset of a frame in the same process.
            quads = (await element.target.send("DOM.getContentQuads", objectId=element.object_id))["quads"]
            quad = quads[min(aim["index"], len(quads) - 1)]
            point = {"x": min(quad[::2]) + aim["dx"], "y": min(quad[1::2]) + aim["dy"]}
            await element.target.send("Input.dispatchMouseEvent", type="mouseMoved", **point)
            with suppress(SurfaceNotOpen):
                for kind in ("mousePressed", "mouseReleased"):
                    await element.target.send(
                        "Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point
                    )

    async def press_keys(self, locator: Locator, text: str) -> None:
        target = self._connection.targets.get((locator.ref or "").partition(" ")[0], self._target)
        async with self._answering():
            await self._bring_forward()
        # In pieces, so that a long text is not taken for a hang.
        for start in range(0, len(text) or 1, 20):
            async with self._answering():
                with suppress(SurfaceNotOpen):
                    await type_text(target, text[start : start + 20])

    async def screenshot(self, locator: Locator | None, full_page: bool) -> bytes:
        state, area = await shot_area(self, locator, full_page and not self._outer)
        async with self._answering():
            await self._bring_forward()
            camera = self._outer or self._target
            if self._outer:
                owner = await camera.send("DOM.getFrameOwner", frameId=self._target.id)
                box = (await camera.send("DOM.getBoxModel", backendNodeId=owner["backendNodeId"]))["model"]["content"]
                area |= {"x": area["x"] + box[0] - state["scroll"][0], "y": area["y"] + box[1] - state["scroll"][1]}
            beyond = bool(locator or full_page) and state["size"] != state["viewport"] and not self._outer
            shot = await camera.send("Page.captureScreenshot", clip={**area, "scale": 1}, captureBeyondViewport=beyond)
        return base64.b64decode(shot["data"])

    async def wait_loaded(self) -> None:
        """A popup is shown, at its real size, only some time after it has loaded."""
        patience_for_showing = 40
        while True:
            state = await self._call("state")
            if state["url"].startswith("chrome-error:"):
                raise NavigationFailed(f"{file_of(self._target.url) or self._target.url} did not load.")
            patience_for_showing -= state["ready"]
            if state["ready"] and (state["visible"] or patience_for_showing <= 0):
                return
            await asyncio.sleep(POLL_SECONDS)

    @asynccontextmanager
    async def _answering(self) -> AsyncIterator[None]:
        try:
            async with deadline(self._patience, f"The {self._label}"):
                yield
        except SurfaceNotOpen:
            raise SurfaceNotOpen(f"The {self._label} has closed.") from None
        except ScriptFailed as error:
            coded = _CODED.fullmatch(str(error))
            raise (error_for(coded[1], coded[2]) if coded else error) from None

    async def _call(self, helper: str, *args: object) -> Any:
        while True:
            try:
                return await self._target.evaluate(_helper_call(helper, args), await _own_world(self._target))
            except ProtocolError:
                # The document was replaced under us; the next one will do.
                await asyncio.sleep(POLL_SECONDS)

    @asynccontextmanager
    async def _element(self, locator: Locator) -> AsyncIterator[_Element]:
        element = await (self._by_ref(locator) if locator.ref else self._by_selector(locator))
        try:
            yield element
        finally:
            self._connection.spawn(
                element.target.send("Runtime.releaseObjectGroup", objectGroup=_HANDLES + element.name)
            )

    async def _by_selector(self, locator: Locator) -> _Element:
        reply = await self._target.send(
            "Runtime.evaluate",
            expression=_helper_call("find", [locator.selector]),
            contextId=await _own_world(self._target),
            objectGroup=_HANDLES + locator.name,
        )
        value_of(reply)
        return _Element(self._target, reply["result"]["objectId"], locator.name)

    async def _by_ref(self, locator: Locator) -> _Element:
        await self._call("state")
        target_id, frame, node = (locator.ref or "").split()
        with suppress(ProtocolError, KeyError):
            target = self._connection.targets[target_id]
            world = await _own_world(target, frame)
            found = await target.send(
                "DOM.resolveNode",
                backendNodeId=int(node),
                executionContextId=world,
                objectGroup=_HANDLES + locator.name,
            )
            return await _Element(target, found["object"]["objectId"], locator.name).resolved()
        raise StaleUid(f"{locator.name} has left the page. Run `preview-describe` again.")

    async def _bring_forward(self) -> None:
        if not self._outer and not (await self._call("state"))["visible"]:
            await self._connection.send("Target.activateTarget", targetId=self._target.id)


def _helper_call(helper: str, args: object) -> str:
    return f"{script('engines', 'page.js')}pageHelpers(window).{helper}(...{json.dumps(args)})"


async def _own_world(target: Target, frame: str | None = None) -> int:
    world = await target.send("Page.createIsolatedWorld", frameId=frame or target.id, worldName="orchestrator")
    return int(world["executionContextId"])
