"""Reading the page on show: its text, its accessibility tree, its picture."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from engines.snapshot import rows_of
from orchestrator.errors import Refusal, UsageError
from orchestrator.harness.actions.action import WHAT_A_TARGET_IS, Action, Host
from orchestrator.harness.actions.outcomes import PageText, SavedImage, Snapshot
from orchestrator.parameters import Param
from orchestrator.workspace.exclusions import reason_for_name
from orchestrator.workspace.overwriting import SCREENSHOT, check_replaceable
from orchestrator.workspace.settings import Settings

if TYPE_CHECKING:
    from orchestrator.harness.harness import Harness


@dataclass(frozen=True)
class Describe(Action[Snapshot]):
    """Show the accessibility tree, with a uid for each node."""

    command = "preview-describe"
    reads_only = True

    host: Host = False
    limit: Annotated[int, Param("How many nodes to print.", metavar="N")] = 80

    def __post_init__(self) -> None:
        if self.limit < 1:
            raise UsageError("bad-arguments", f"--limit must be 1 or more, not {self.limit}.")

    async def perform(self, harness: "Harness", settings: Settings) -> Snapshot:
        shown, hide = harness.shown(self.host), harness.passwords.hide
        async with shown.expected_open() as page:
            rows = [replace(row, name=hide(row.name), value=hide(row.value)) for row in rows_of(await page.snapshot())]
            state = await page.state()
        uids = harness.uids.assign({harness.browser: (page, rows)})[harness.browser]
        return Snapshot(shown, replace(state, url=hide(state.url), title=hide(state.title)), rows, uids, self.limit)


@dataclass(frozen=True)
class ReadText(Action[PageText]):
    """Show the visible text."""

    command = "preview-text"
    reads_only = True

    target: Annotated[
        str | None,
        Param(f"{WHAT_A_TARGET_IS} Default: the whole page.", positional=True, metavar="[TARGET]", free_text=True),
    ] = None
    host: Host = False

    async def perform(self, harness: "Harness", settings: Settings) -> PageText:
        shown, locator = (
            (harness.shown(self.host), None) if self.target is None else await harness.locate(self.target, self.host)
        )
        async with shown.expected_open() as page:
            return PageText(shown, harness.passwords.hide(await page.text(locator)))


@dataclass(frozen=True)
class Screenshot(Action[SavedImage]):
    """Save a PNG for each engine. It never replaces an image that the extension's code names."""

    command = "preview-screenshot"

    file: Annotated[
        str,
        Param("A .png file. With both engines, each adds its name.", positional=True, metavar="[FILE]", path_in=str),
    ] = ".out/screenshot.png"
    host: Host = False
    full_page: Annotated[bool, Param("The whole page, not only the viewport.")] = False

    def __post_init__(self) -> None:
        if Path(self.file).suffix.lower() != ".png":
            raise UsageError("bad-arguments", f"A screenshot's file must end in .png, and {self.file} does not.")

    async def perform(self, harness: "Harness", settings: Settings) -> SavedImage:
        from orchestrator.workspace.given_files import record_given_file
        from orchestrator.workspace.out import OUT, out_folder

        name, workspace = Path(self.file), harness.workspace
        if name.parts[0] == OUT:
            with out_folder(workspace):
                pass  # It now exists, and git ignores it.
        if len(settings.browsers) > 1:
            name = name.with_stem(f"{name.stem}-{harness.browser.id}")
        shown = harness.shown(self.host)
        async with shown.expected_open() as page:
            png = await page.screenshot(None, self.full_page)
        path = workspace / name
        is_packed = _is_packed(path.parent.resolve(), workspace)
        try:
            check_replaceable(path, SCREENSHOT, str(name), lambda _: is_packed and _code_names(harness, path.name))
            path.parent.mkdir(parents=True, exist_ok=True)
            # The name with the browser's id in it has not been checked, and may be a link that leads elsewhere.
            path.unlink(missing_ok=True)
            path.write_bytes(png)
        except OSError as error:
            raise Refusal("cannot-write", f"{name} cannot be written: {error.strerror}.") from error
        if is_packed:
            record_given_file(workspace, path)
        return SavedImage(shown, name, path)


def _is_packed(folder: Path, workspace: Path) -> bool:
    return folder.is_relative_to(workspace) and not any(map(reason_for_name, folder.relative_to(workspace).parts))


def _code_names(harness: "Harness", name: str) -> bool:
    from orchestrator.build.kinds import SOURCES, is_code

    files = (harness.offered or harness.build).source.files
    return any(os.fsencode(name) in files[file] for file in files if is_code(file) or file.endswith(SOURCES))
