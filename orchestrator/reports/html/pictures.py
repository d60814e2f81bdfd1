"""A page's picture as the report shows it: the screenful that matters, with the things in question marked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from engines.area import Area
from orchestrator.harness.pages import Layout
from orchestrator.verify.result import ExtensionResult, Run

_MOST_MARKS = 40
_MARGIN, _LINE_WIDTH = 5, 3
_MARK, _HALO = "#e0005a", "#ffffff"
_FIRST_QUOTE = re.compile(r'"((?:\\.|[^"\\]){3,}?)"')


@dataclass(frozen=True)
class MarkedPicture:
    """`whole` is None if `part` is all of it."""

    part: bytes
    whole: bytes | None = None
    remark: str = ""


def marked_picture(png: bytes, layout: Layout | None, others: Sequence[Layout] = (), said: str = "") -> MarkedPicture:
    """`others` are of the same page where it differs. `said` is a failure's message, which may quote the page."""
    if layout is None:
        return MarkedPicture(png)
    marks, remark = _marks(layout, others, said)
    # What only another browser shows is missed at the same place here.
    elsewhere = [area for other in others for area in _only_in(other, [layout])]
    focus = next(iter([*marks, *elsewhere]), None)
    if focus and not focus.overlaps(layout.pictured):
        marks, focus, remark = [], None, "What is in question lies outside the picture."
    if layout.is_of_later_visit:
        remark = f"{remark} It was opened again for this picture, and its text had changed.".strip()
    if not marks and layout.in_view.holds(layout.pictured):
        return MarkedPicture(png, None, remark)
    return _drawn(png, layout, marks[:_MOST_MARKS], _screenful(layout, focus), remark)


def layouts_that_differ(result: ExtensionResult, run: Run, surface: str) -> list[Layout]:
    """The other browsers' of that surface. Without a difference there, another text is only a date or the like."""
    if not any(one.surface == surface for one in result.differences):
        return []
    views = (other.surfaces.get(surface) for other in result.runs if other is not run)
    return [view.layout for view in views if view and view.layout]


def _marks(layout: Layout, others: Sequence[Layout], said: str) -> tuple[list[Area], str]:
    if differing := _only_in(layout, others):
        return differing, "Marked: the text that differs."
    quote = _FIRST_QUOTE.search(said)
    if quoted := [area for text, area in layout.texts if quote and quote[1] in text]:
        return quoted, "Marked: the text in question."
    return ([layout.target], "Marked: the line's target.") if layout.target else ([], "")


def _only_in(layout: Layout, others: Sequence[Layout]) -> list[Area]:
    known = [{text for text, _ in other.texts} for other in others]
    return [area for text, area in layout.texts if any(text not in texts for texts in known)]


def _screenful(layout: Layout, focus: Area | None) -> Area:
    """What was in view, unless that misses the focus."""
    whole, view = layout.pictured, layout.in_view
    width, height = min(view.width, whole.width), min(view.height, whole.height)
    x, y = view.x, view.y
    if focus and not view.holds(focus):
        x = x if view.x <= focus.x and focus.right <= view.right else focus.x - max(width - focus.width, 0) / 2
        y = focus.y - max(height - focus.height, 4 * _MARGIN) / 2
    x, y = max(min(x, whole.right - width), whole.x), max(min(y, whole.bottom - height), whole.y)
    return Area(x, y, width, height).in_whole_pixels()


def _drawn(png: bytes, layout: Layout, marks: Sequence[Area], part: Area, remark: str) -> MarkedPicture:
    from PIL import ImageDraw

    from orchestrator.harness.screenshots import decoded, encoded

    whole = layout.pictured
    image = decoded(png).resize((int(whole.width), int(whole.height)))
    for mark in (one.within(whole) for one in marks if one.overlaps(whole)):
        left, top = max(mark.x - _MARGIN, 0), max(mark.y - _MARGIN, 0)
        frame = left, top, min(mark.right + _MARGIN, whole.width - 1), min(mark.bottom + _MARGIN, whole.height - 1)
        for colour, width in ((_HALO, _LINE_WIDTH + 1), (_MARK, _LINE_WIDTH)):
            ImageDraw.Draw(image).rectangle(frame, outline=colour, width=width)
    if part.holds(whole):
        return MarkedPicture(encoded(image), None, remark)
    box = part.within(whole)
    place = f"This is {box.y + whole.y:,.0f} pixels down the page." if box.y + whole.y else "The page goes on."
    cut = encoded(image.crop((box.x, box.y, box.right, box.bottom)))
    return MarkedPicture(cut, encoded(image) if marks else png, f"{remark} {place} Enlarge it to see more.".strip())
