"""Whether two versions' pictures of a page differ, in a way that no run of one version differs from the next."""

from collections.abc import Sequence
from functools import reduce
from itertools import product

from PIL import ImageChops, ImageFilter

from orchestrator.harness.screenshots import compared, decoded

# A caret has fewer.
_FEWEST_PIXELS = 60
# What moves in one place, such as a spinner, may also reach this far.
_MARGIN = 24


def look_different(olds: Sequence[bytes], news: Sequence[bytes]) -> bool:
    if set(olds) & set(news):
        return False
    old, new = ([decoded(one) for one in dict.fromkeys(runs)] for runs in (olds, news))
    sizes = [{picture.size for picture in runs} for runs in (old, new)]
    if len(sizes[0] | sizes[1]) > 1:
        return len(sizes[0]) == len(sizes[1]) == 1
    steady = reduce(ImageChops.darker, (compared(*pair).differing for pair in product(old, new)))
    for first, *others in (old, new):
        for other in others:
            moving = (
                compared(first, other)
                .differing.filter(ImageFilter.BoxBlur(_MARGIN))
                .point(lambda value: 255 * (value > 0))
            )
            steady = ImageChops.subtract(steady, moving)
    return steady.histogram()[255] >= _FEWEST_PIXELS
