"""The latest rows of a record that the browser's events add to."""

from collections import deque
from collections.abc import Iterator
from typing import TypeVar

T = TypeVar("T")


class Recent(deque[T]):
    """A loop sees the rows that were there when it began, so it may `await` while more arrive."""

    def __iter__(self) -> Iterator[T]:
        return iter(list(super().__iter__()))

    def __reversed__(self) -> Iterator[T]:
        return iter(list(super().__reversed__()))
