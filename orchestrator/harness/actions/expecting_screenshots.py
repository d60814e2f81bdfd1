"""Waiting for a page, or a part of it, to look as it does in a stored picture."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from engines.errors import NoMatch, NotInteractable
from orchestrator.errors import CannotJudge, Refusal, UsageError
from orchestrator.harness.actions.action import EXPECTATIONS, WHAT_A_TARGET_IS, Action, Host, check_timeout
from orchestrator.harness.actions.outcomes import Done
from orchestrator.parameters import Param
from orchestrator.text import counted
from orchestrator.workspace.references import is_reference, reference_for
from orchestrator.workspace.settings import Settings

if TYPE_CHECKING:
    from PIL.Image import Image

    from orchestrator.harness.harness import Harness
    from orchestrator.harness.screenshots import Comparison

_POLL_SECONDS = 0.1
_FEWEST_PICTURES_TO_STORE = 3


class ScreenshotDiffers(Refusal):
    """`pictures` are PNGs by their titles, for a report."""

    def __init__(self, message: str, pictures: dict[str, bytes]) -> None:
        super().__init__("expectation-failed", message)
        self.pictures = pictures


@dataclass(frozen=True)
class ExpectScreenshot(Action[Done]):
    """Wait until the page or an element looks as in a reference picture, once the extension is quiet."""

    command = "expect-screenshot"
    group = EXPECTATIONS

    file: Annotated[
        str,
        Param("A .png name. Each browser and system adds its own to it.", positional=True, metavar="FILE", path_in=str),
    ]
    target: Annotated[
        str | None,
        Param(f"{WHAT_A_TARGET_IS} Default: the viewport.", positional=True, metavar="[TARGET]", free_text=True),
    ] = None
    host: Host = False
    full_page: Annotated[bool, Param("The whole page, not only the viewport.")] = False
    mask: Annotated[
        tuple[str, ...], Param("Paint over what this matches, such as a clock. Repeatable.", metavar="SELECTOR")
    ] = ()
    tolerance: Annotated[int, Param("How many pixels may differ.", metavar="PIXELS")] = 0
    timeout: Annotated[float, Param("How long to wait for it.", metavar="SECONDS")] = 5.0
    update_screenshots: Annotated[bool, Param("Store how it looks now as the reference. Not in a scenario.")] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_timeout(self.timeout)
        faults = {
            f"A screenshot's file must end in .png, and {self.file} does not.": Path(self.file).suffix.lower()
            != ".png",
            "Give the name without `.reference-…`, which each browser adds for itself.": is_reference(self.file),
            "Give a target or --full-page, not both.": bool(self.target) and self.full_page,
            "--tolerance must be 0 or more.": self.tolerance < 0,
        }
        if sentence := next((sentence for sentence, is_so in faults.items() if is_so), None):
            raise UsageError("bad-arguments", sentence)

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        name = reference_for(self.file, harness.browser.id)
        path, renewed = harness.workspace / name, settings.renewed_references
        if path.is_symlink():
            raise Refusal("unsafe-path", f"{name} is a link: put the picture itself there.")
        harness.require_running()
        await harness.settler(settings.settle).settle()
        # Only a run's first picture is stored. A replay, or a run of an older version, is compared with that.
        if self.update_screenshots or (renewed is not None and path not in renewed):
            is_written = await self._renew(harness, name)
            if renewed is not None:
                renewed[path] = is_written
        else:
            is_written = False
            await self._wait_until_alike(harness, name)
        sentence = f"Wrote {name}." if is_written else f"It looks as in {name}."
        return Done(sentence, {"met": True, "file": str(path), "written": is_written})

    async def _wait_until_alike(self, harness: "Harness", name: Path) -> None:
        import asyncio

        from orchestrator.harness.screenshots import compared

        reference, end = _read(harness.workspace, name), time.monotonic() + self.timeout
        while True:
            found = await asyncio.to_thread(compared, reference, await self._picture(harness, end))
            if self._is_met(found):
                return
            if time.monotonic() >= end:
                raise self._mismatch(harness, name, found)
            await asyncio.sleep(_POLL_SECONDS)

    async def _renew(self, harness: "Harness", name: Path) -> bool:
        """Returns whether the file changed. One that would pass stays as it is."""
        from orchestrator.harness.screenshots import compared, encoded
        from orchestrator.workspace.out import rewrite_source

        picture = await self._steady_picture(harness)
        with suppress(CannotJudge):
            if self._is_met(compared(_read(harness.workspace, name), picture)):
                return False
        try:
            rewrite_source(harness.workspace / name, encoded(picture))
        except OSError as error:
            raise CannotJudge("cannot-write", f"{name} cannot be written: {error.strerror}.") from error
        return True

    async def _steady_picture(self, harness: "Harness") -> "Image":
        import asyncio

        from orchestrator.harness.screenshots import compared

        end, taken = time.monotonic() + self.timeout, 1
        before = await self._picture(harness, end)
        while time.monotonic() < end or taken < _FEWEST_PICTURES_TO_STORE:
            await asyncio.sleep(_POLL_SECONDS)
            now = await self._picture(harness, end)
            if self._is_met(compared(before, now)):
                return now
            before, taken = now, taken + 1
        raise Refusal("expectation-failed", "The picture keeps changing. Cover what moves with --mask SELECTOR.")

    async def _picture(self, harness: "Harness", end: float) -> "Image":
        """Waits for the target to appear."""
        import asyncio

        from orchestrator.harness.screenshots import still_picture

        while True:
            try:
                shown, locator = harness.shown(self.host), None
                if self.target:
                    shown, locator = await harness.locate(self.target, self.host, suggest=False)
                async with shown.expected_open() as page:
                    return await still_picture(page, locator, self.full_page, self.mask)
            except (NoMatch, NotInteractable):
                if time.monotonic() >= end:
                    sentence = (
                        f"Expected {self.target}, but the {harness.shown(self.host).label} shows no such element."
                    )
                    raise Refusal("expectation-failed", sentence) from None
            await asyncio.sleep(_POLL_SECONDS)

    def _is_met(self, found: "Comparison") -> bool:
        return found.has_same_size and found.pixels <= self.tolerance

    def _mismatch(self, harness: "Harness", name: Path, found: "Comparison") -> ScreenshotDiffers:
        from orchestrator.harness.screenshots import encoded

        images = {"Difference": found.picture(), "Reference": found.reference, "Now": found.actual}
        pictures = {title: encoded(image) for title, image in images.items()}
        sizes = "it is {}x{}, not {}x{}".format(*found.actual.size, *found.reference.size)
        how = f"it differs in {counted(found.pixels, 'pixel')}" if found.has_same_size else sizes
        what, kept = self.target or f"the {harness.shown(self.host).label}", _keep(harness.workspace, name, pictures)
        sentences = [f"Expected {what} to look as in {name}, but {how}.", f"See {kept}." if kept else ""]
        advice = "If the change is meant, give --update-screenshots."
        return ScreenshotDiffers(" ".join(filter(None, [*sentences, advice])), pictures)


def _read(workspace: Path, name: Path) -> "Image":
    from PIL.Image import DecompressionBombError

    from orchestrator.harness.screenshots import decoded

    advice = "Make it with --update-screenshots, look at it, and commit it."
    if not (workspace / name).is_file():
        raise CannotJudge("no-reference", f"There is no reference {name}. {advice}")
    try:
        return decoded((workspace / name).read_bytes())
    except (OSError, SyntaxError, ValueError, DecompressionBombError):
        sentence = f"{name} cannot be read as a PNG. If Git LFS holds it, run `git lfs pull`."
        raise CannotJudge("no-reference", f"{sentence} Otherwise renew it with --update-screenshots.") from None


def _keep(workspace: Path, name: Path, pictures: dict[str, bytes]) -> Path | None:
    """Returns where the difference is, unless the workspace cannot be written."""
    from orchestrator.workspace.out import make_own_folder, out_folder, replacing

    stem = "-".join(part for part in name.with_suffix("").parts[-3:] if part not in ("/", ".."))
    with suppress(Refusal), out_folder(workspace) as out:
        make_own_folder(folder := out / "screenshots")
        for title in ("Now", "Difference"):
            with replacing(path := folder / f"{stem.replace('.reference-', '.')}.{title.lower()}.png") as file:
                file.write(pictures[title])
        return path.relative_to(workspace)
    return None
