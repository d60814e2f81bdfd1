"""What only a report needs of a step: its picture, and the errors that it has brought again."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from engines.errors import EngineError, NoMatch, NotInteractable, StaleUid
from orchestrator.errors import Refusal
from orchestrator.harness.actions.action import EXPECTATIONS
from orchestrator.harness.harness import Harness
from orchestrator.harness.pages import Layout, View, report_picture
from orchestrator.harness.problems import note_of
from orchestrator.notes import Note
from orchestrator.verify.record.own_actions import LastWait
from orchestrator.verify.record.trace import Task


def repeated_errors(harness: Harness) -> tuple[Note, ...]:
    problems = sorted(harness.engine.journal.take_repeated(), key=lambda one: one.time)
    return tuple(note_of(one, harness.build) for one in problems)


async def picture_after(harness: Harness, task: Task, has_failed: bool) -> tuple[bytes, Layout]:
    action, area = task.action, None
    on_host = getattr(action, "host", False)
    # A picture brings its page to the front, which an expectation must not do.
    shown = harness.shown(on_host and (has_failed or action.group != EXPECTATIONS))
    if (target := getattr(action, "target", None)) and shown is harness.shown(on_host):
        # The step may have removed it, or may have failed for want of it.
        with suppress(NoMatch, NotInteractable, StaleUid, Refusal):
            _, locator = await harness.locate(target, on_host, suggest=False)
            if has_failed:
                # No line follows that could notice the scrolling.
                await shown.page.bring_into_view(locator, "center")
            area = await shown.page.area_of(locator)
    return await report_picture(shown.page, area, whole=(has_failed and not area) or isinstance(action, LastWait))


async def with_whole_pictures(harness: Harness, views: Mapping[str, View], settle: float) -> dict[str, View]:
    """Shows each page that is larger than its picture again. This is for after the trace has ended."""
    renewed = dict(views)
    with suppress(EngineError):
        for name, view in views.items():
            if view.layout and view.layout.has_more:
                settler = harness.settler(settle)
                await harness.close_surface()
                is_host = name == "content"
                main = (await harness.visits()).main
                shown = await (harness.visit(main, settler) if is_host else harness.open(name, settler))
                is_changed = (await shown.page.view()).text != view.text
                png, layout = await report_picture(shown.page, whole=True)
                renewed[name] = replace(view, screenshot=png, layout=replace(layout, is_of_later_visit=is_changed))
    return renewed
