"""What `run-in-chrome` and `run-in-firefox` do and say."""

import asyncio
from dataclasses import asdict
from pathlib import Path

from orchestrator.browsers import Browser
from orchestrator.build.package import Build
from orchestrator.build.source import write_tree
from orchestrator.release import window
from orchestrator.release.builds import adaptation_rows, building
from orchestrator.release.names import quoted
from orchestrator.reply import Reply
from orchestrator.reports.builds import findings_json, findings_text
from orchestrator.workspace.context import Context
from orchestrator.workspace.out import make_own_folder, out_folder

_STEPS = {
    "chromium": (
        "Open chrome://extensions and switch on Developer mode.",
        "Press Load unpacked, and choose the folder {folder}",
        "After an edit, run this command again and press the extension's reload arrow.",
    ),
    "firefox": (
        "Open about:debugging#/runtime/this-firefox",
        "Press Load Temporary Add-on, and choose the file {manifest}",
        "After an edit, run this command again and press Reload. Firefox forgets the add-on when it quits.",
    ),
}


async def run_in(context: Context, browser: Browser, adapt: bool | None, launch: bool) -> Reply:
    if launch:
        window.check_display(context.env)
    build, folder = await asyncio.to_thread(_unpack, context, browser, adapt)
    lines = [f"Wrote build {build.source.digest} to {quoted(folder)}", *adaptation_rows(build)]
    warnings = findings_json([build])
    data = {
        "engine": browser.family,
        "build": build.source.digest,
        "path": str(folder),
        "adaptations": [asdict(change) for change in build.adaptations],
        "warnings": warnings,
        "launched": launch,
    }
    if launch:
        for line in (*findings_text(warnings), *lines):
            context.progress(line)
        await window.show_until_closed(browser, folder, context.env, context.progress)
        return Reply(f"{browser.title} has closed, and its profile is removed.", data)
    steps = [
        step.format(folder=quoted(folder), manifest=quoted(folder / "manifest.json")) for step in _STEPS[browser.family]
    ]
    lines += ["", "To load it in your own browser:", *(f"  {at}. {step}" for at, step in enumerate(steps, 1))]
    return Reply("\n".join(lines), {**data, "steps": steps}, notices=(*findings_text(warnings),))


def _unpack(context: Context, browser: Browser, adapt: bool | None) -> tuple[Build, Path]:
    """Always at the same path, from which Chromium derives the id that its stored data belongs to."""
    with building(context, [browser.family], adapt) as builds, out_folder(context.workspace) as out:
        build, folder = builds[browser.family], out / browser.family
        make_own_folder(folder)
        write_tree(build.files, folder)
        return build, folder
