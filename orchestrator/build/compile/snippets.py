"""The JavaScript beside this package."""

from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent / "js"


@cache
def expression(name: str) -> bytes:
    """A file's one expression, on one line, so that the lines around it keep their numbers."""
    lines = [line.strip() for line in (FOLDER / name).read_bytes().splitlines() if not line.startswith(b"//")]
    return b"(" + b" ".join(lines).removesuffix(b";") + b")"
