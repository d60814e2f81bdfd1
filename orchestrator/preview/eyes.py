"""Reading the page on show: its text, its accessibility tree, its DOM, its picture."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from engines.base import EngineName
from engines.snapshot import Row, rows_of
from orchestrator.build.exclusions import reason_for_name
from orchestrator.build.kinds import SOURCES, is_code
from orchestrator.build.package import Build
from orchestrator.commands.registry import Context, Reply
from orchestrator.errors import Refusal, UsageError
from orchestrator.preview.acting import aimed_at, in_each, still_open
from orchestrator.preview.live_lane import LiveLane, Shown
from orchestrator.release.out import OUT, out_folder
from orchestrator.reports.engines import combined
from orchestrator.reports.snapshot import VIEWPORT_LINE, snapshot_reply
from orchestrator.workspace.settings import Settings

# JSON nested much deeper than this is more than parsers take.
_DEEPEST_DOM = 100


@dataclass(frozen=True)
class _Seen:
    shown: Shown
    state: dict[str, Any]
    rows: list[Row]


async def describe(context: Context, settings: Settings, host: bool, limit: int) -> Reply:
    if limit < 1:
        raise UsageError("bad-arguments", f"--limit must be 1 or more, not {limit}.")
    preview, hide = context.preview, context.preview.secrets.hide

    async def look(live: LiveLane) -> _Seen:
        shown = live.shown(host)
        async with still_open(shown):
            rows = [
                replace(row, name=hide(row.name), value=hide(row.value)) for row in rows_of(await shown.page.snapshot())
            ]
            return _Seen(shown, hide(asdict(await shown.page.state())), rows)

    outcomes = await preview.each(settings, context.env, look)
    uids = preview.uids.assign(
        {name: (one.shown.page, one.rows) for name, one in outcomes.items() if isinstance(one, _Seen)}
    )
    replies = {
        name: one
        if isinstance(one, Refusal)
        else snapshot_reply(one.shown.label, one.state, one.rows, uids[name], limit)
        for name, one in outcomes.items()
    }
    return _once_if_only_sizes_differ(combined(replies), replies)


def _once_if_only_sizes_differ(reply: Reply, replies: Mapping[EngineName, Reply | Refusal]) -> Reply:
    """No two browsers leave a page the same room, and that is no reason to print its tree twice."""
    texts = {name: one.text.split("\n") for name, one in replies.items() if isinstance(one, Reply)}
    sizes = {name: lines.pop(VIEWPORT_LINE) for name, lines in texts.items()}
    first, *others = texts.values() or [[]]
    if len(texts) < 2 or any(lines != first for lines in others) or len(set(sizes.values())) == 1:
        return reply
    first[VIEWPORT_LINE:VIEWPORT_LINE] = [f"{line} ({name})" for name, line in sizes.items()]
    return replace(reply, text="\n".join(first))


async def text(context: Context, settings: Settings, host: bool, target: str | None) -> Reply:
    async def act(live: LiveLane) -> Reply:
        shown, locator = aimed_at(context, live, host, target) if target is not None else (live.shown(host), None)
        async with still_open(shown):
            found = await shown.page.text(locator)
        found = context.preview.secrets.hide(found)
        return Reply(
            found if shown.name else f"Inside the {shown.label}:\n{found}", {"page": shown.label, "text": found}
        )

    return await in_each(context, settings, act)


async def dom(context: Context, settings: Settings, host: bool, target: str, depth: int) -> Reply:
    async def act(live: LiveLane) -> Reply:
        shown, locator = aimed_at(context, live, host, target)
        async with still_open(shown):
            return Reply("", context.preview.secrets.hide(await shown.page.tree(locator, min(depth, _DEEPEST_DOM))))

    return await in_each(context, settings, act)


async def _capture(context: Context, live: LiveLane, host: bool, target: str, full_page: bool) -> tuple[Shown, bytes]:
    shown, locator = aimed_at(context, live, host, target)
    async with still_open(shown):
        return shown, await shown.page.screenshot(None if target == "body" else locator, full_page)


async def image(context: Context, settings: Settings, host: bool, target: str, full_page: bool) -> Reply:
    outcomes = await context.preview.each(
        settings, context.env, lambda live: _capture(context, live, host, target, full_page)
    )
    (outcome,) = outcomes.values()
    return Reply.refusing(outcome) if isinstance(outcome, Refusal) else Reply("", image=outcome[1])


async def screenshot(context: Context, settings: Settings, host: bool, file: str, full_page: bool) -> Reply:
    written = Path(file)
    if written.suffix.lower() != ".png":
        raise UsageError("bad-arguments", f"A screenshot's file must end in .png, and {file} does not.")
    if written.parts[0] == OUT:
        with out_folder(context.workspace):
            pass  # It now exists, and git ignores it.

    folder = (context.workspace / written).parent.resolve()
    is_packed = folder.is_relative_to(context.workspace) and not any(
        map(reason_for_name, folder.relative_to(context.workspace).parts)
    )

    async def act(live: LiveLane) -> Reply:
        shown, png = await _capture(context, live, host, "body", full_page)
        name = written.with_stem(f"{written.stem}-{live.name}") if len(settings.engines) > 1 else written
        path = context.workspace / name
        if is_packed and path.is_file() and live.offered and _mentions(live.offered, path.name):
            raise Refusal("cannot-write", f"{name} is one of the extension's own images. Name another file.")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # The name with the engine's in it has not been checked, and may be a link that leads elsewhere.
            path.unlink(missing_ok=True)
            path.write_bytes(png)
        except OSError as error:
            raise Refusal("cannot-write", f"{name} cannot be written: {error.strerror}.") from error
        return Reply(f"Saved the {shown.label} to {name}.", {"page": shown.label, "file": str(path)})

    reply = await in_each(context, settings, act)
    if is_packed and not reply.exit_code:
        return replace(
            reply, notices=(*reply.notices, "`download` packs this folder's files. Those under .out/ stay out.")
        )
    return reply


def _mentions(build: Build, name: str) -> bool:
    files = build.source.files
    return any(os.fsencode(name) in files[file] for file in files if is_code(file) or file.endswith(SOURCES))
