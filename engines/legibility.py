"""What a user cannot read in a page. axe-core measures the contrast, and never enters the package."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from engines.base import file_of, script
from engines.errors import ScriptFailed, SurfaceNotOpen
from engines.page import Document, Page

# Far below the 4.5 that WCAG asks for: pale text is a matter of taste, and this is not.
LEAST_RATIO = 1.5
_SCRIPTS = ("page-cover.js", "page-sight.js", "with-axe.js", "legibility.js")
# A browser gives a popup its new size some time after its content has changed.
_LOOKS_AT_A_POPUP, _SECONDS_BETWEEN = 5, 0.15


@dataclass(frozen=True)
class Illegible:
    """`detail` is the element's text, or an image's file. `colors` are those of a faint text and of its background."""

    kind: Literal["faint", "image", "clipped", "no-size"]
    element: str
    detail: str
    colors: tuple[str, ...] = ()

    @property
    def sentence(self) -> str:
        text = f"text {json.dumps(self.detail, ensure_ascii=False)} of {self.element}"
        return {
            "faint": f"The {text} is {' on '.join(self.colors) or 'in the colour of its background'}.",
            "image": f"The image {self.detail} of {self.element} does not load.",
            "clipped": f"The {text} lies beyond the popup's edge.",
            "no-size": f"The popup is too small to show the {text}.",
        }[self.kind]


@dataclass(frozen=True)
class Legibility:
    faults: tuple[Illegible, ...] = ()
    unchecked: str | None = None
    """Why its contrast was not measured."""


async def legibility_of(page: Page, *, is_popup: bool, known_text: str = "") -> Legibility:
    """With the extension's frames in it. A text of the page itself that is part of `known_text` is passed over."""
    found = await _in_document(page, is_popup, known_text)
    for frame in await page.extension_frames():
        with suppress(SurfaceNotOpen):
            inner, file = await _in_document(frame, False, ""), file_of((await frame.view()).url)
            faults = (replace(one, element=f"{one.element} in the frame {file}") for one in inner.faults)
            found = Legibility((*found.faults, *faults), found.unchecked or inner.unchecked)
    return found


async def _in_document(page: Document, is_popup: bool, known_text: str) -> Legibility:
    options = json.dumps({"isPopup": is_popup, "knownText": known_text, "leastRatio": LEAST_RATIO})
    try:
        for _ in range(_LOOKS_AT_A_POPUP):
            found = await _ask(page, options, "undefined")
            if found.get("needsAxe"):
                found = await _ask(page, options, f"(define, module, exports) => {{{_axe()}\n}}")
            faults = tuple(Illegible(**one | {"colors": tuple(one.get("colors", ()))}) for one in found["faults"])
            if all(one.kind in ("faint", "image") for one in faults):
                break
            await asyncio.sleep(_SECONDS_BETWEEN)
    except ScriptFailed as error:
        return Legibility(unchecked=f"our script failed there, with {error}")
    return Legibility(faults, found.get("unchecked"))


async def _ask(page: Document, options: str, loading_axe: str) -> dict[str, Any]:
    call = f"legibility(window, axeOf(window, {loading_axe}), {options})"
    functions = "".join(script("engines", name) for name in _SCRIPTS)
    return dict(json.loads(await page.evaluate(f"(async () => {{{functions}return JSON.stringify(await {call});}})()")))


@cache
def _axe() -> str:
    return (files("engines") / "vendor" / "axe.min.js").read_text("utf-8")
