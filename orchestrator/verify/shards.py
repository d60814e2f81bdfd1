"""Splits a batch between jobs that know nothing of each other."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from orchestrator.errors import UsageError
from orchestrator.text import counted


@dataclass(frozen=True)
class Shard:
    index: int
    count: int

    @classmethod
    def parse(cls, written: str) -> "Shard":
        found = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", written)
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            raise UsageError("bad-arguments", f"--shard must be I/N with I from 1 to N, such as 2/4, not {written!r}.")
        return cls(int(found[1]), int(found[2]))

    def pick(self, paths: Sequence[tuple[str, Path]], workspace: Path) -> list[tuple[str, Path]]:
        """Dealt out in sorted order, so neither the order given, nor a spelling, nor the checkout's place matters."""
        names = [os.path.relpath(path, workspace) for _, path in paths]
        own = set(sorted(set(names))[self.index - 1 :: self.count])
        return [pair for pair, name in zip(paths, names, strict=True) if name in own]

    def sentence(self, picked: int, given: int) -> str:
        if picked:
            return f"Shard {self.index}/{self.count} has {picked} of the {counted(given, 'path')}."
        return (
            f"Shard {self.index}/{self.count} is empty: the {counted(given, 'path')} went to earlier shards. "
            "Nothing was judged here."
        )
