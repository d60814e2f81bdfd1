"""Pictures that stay alike from run to run, and what differs between one and its reference."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from io import BytesIO

from PIL import Image, ImageChops, ImageDraw

from engines.errors import EngineError
from engines.page import Locator, Page

# Of 255 in any colour channel. One browser on one system varies by less, in gradients and at soft edges.
_NOISE = 8
_MASK, _DIFFERS = "#808080", "#e0005a"
_MARGIN = 8


@dataclass(frozen=True)
class Comparison:
    """`pixels` differ. Where the sizes do, so does whatever only one picture covers."""

    reference: Image.Image
    actual: Image.Image
    differing: Image.Image
    pixels: int

    @property
    def has_same_size(self) -> bool:
        return self.reference.size == self.actual.size

    def picture(self) -> Image.Image:
        """The reference, faded, with what differs in a strong colour and a frame around all of that."""
        size = self.differing.size
        faded = Image.blend(_padded(self.reference, size).convert("L"), Image.new("L", size, 255), 0.75).convert("RGB")
        faded.paste(_DIFFERS, mask=self.differing)
        if box := self.differing.getbbox():
            frame = box[0] - _MARGIN, box[1] - _MARGIN, box[2] + _MARGIN, box[3] + _MARGIN
            ImageDraw.Draw(faded).rectangle(frame, outline=_DIFFERS)
        return faded


async def still_picture(page: Page, locator: Locator | None, full_page: bool, masks: Sequence[str]) -> Image.Image:
    """With whatever the selectors in `masks` match painted over."""
    if locator:
        await page.bring_into_view(locator)
    await page.hold_still(True)
    try:
        area = await page.area_to_picture(locator, full_page)
        covered = [one.in_whole_pixels().within(area) for mask in masks for one in await page.areas_of(mask)]
        image = decoded(await page.picture_of(area))
    finally:
        with suppress(EngineError):
            await page.hold_still(False)
    # A screen with a window may have several pixels for each of the page's.
    image = image.resize((int(area.width), int(area.height)))
    for one in covered:
        ImageDraw.Draw(image).rectangle((one.x - 1, one.y - 1, one.right, one.bottom), fill=_MASK)
    return image


def compared(reference: Image.Image, actual: Image.Image) -> Comparison:
    sides = list(zip(reference.size, actual.size, strict=True))
    shared = (0, 0, min(sides[0]), min(sides[1]))
    distance = reduce(ImageChops.lighter, ImageChops.difference(reference.crop(shared), actual.crop(shared)).split())
    differing = Image.new("L", (max(sides[0]), max(sides[1])), 255)
    differing.paste(distance.point(lambda value: 255 * (value > _NOISE)))
    return Comparison(reference, actual, differing, differing.histogram()[255])


def decoded(png: bytes) -> Image.Image:
    return Image.open(BytesIO(png), formats=["PNG"]).convert("RGB")


def encoded(image: Image.Image) -> bytes:
    image.save(stream := BytesIO(), "PNG")
    return stream.getvalue()


def _padded(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    canvas = Image.new("RGB", size, "white")
    canvas.paste(image)
    return canvas
