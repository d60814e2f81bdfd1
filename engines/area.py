"""Rectangles in a page."""

from dataclasses import dataclass
from math import ceil, floor

# Neither browser draws a picture with a much longer side.
_LONGEST_SIDE = 16_000


@dataclass(frozen=True)
class Area:
    """In the page's own coordinates."""

    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    def holds(self, other: "Area") -> bool:
        return self.x <= other.x and self.y <= other.y and other.right <= self.right and other.bottom <= self.bottom

    def overlaps(self, other: "Area") -> bool:
        return self.x < other.right and other.x < self.right and self.y < other.bottom and other.y < self.bottom

    def within(self, outer: "Area") -> "Area":
        """Counted from that one's corner."""
        return Area(self.x - outer.x, self.y - outer.y, self.width, self.height)

    def in_whole_pixels(self) -> "Area":
        """As a browser can draw it."""
        width, height = (min(max(ceil(side), 1), _LONGEST_SIDE) for side in (self.width, self.height))
        return Area(floor(self.x + 0.5), floor(self.y + 0.5), width, height)
