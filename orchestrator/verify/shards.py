"""Splits a batch between jobs that know nothing of each other."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from orchestrator.errors import UsageError
from orchestrator.text import counted
from orchestrator.verify.scenario import Part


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

    def pick(self, paths: Sequence[Path], parts: Sequence[Part], workspace: Path) -> dict[Path, list[Part]]:
        """Dealt out in sorted order, so neither the order given, nor a spelling, nor the checkout's place matters."""

        def name(path: Path, part: Part) -> tuple[str, bool, str]:
            played = os.path.relpath(workspace / part.name, workspace) if part else ""
            return os.path.relpath(path, workspace), part is None, played

        own = set(sorted({name(path, part) for path in paths for part in parts})[self.index - 1 :: self.count])
        picked = {path: [part for part in parts if name(path, part) in own] for path in paths}
        return {path: its_parts for path, its_parts in picked.items() if its_parts}


@dataclass(frozen=True)
class Dealt:
    """How many paths a shard got, and how many scenarios, counted once for each path."""

    shard: Shard
    paths: int
    of: int
    scenarios: int = 0
    of_scenarios: int = 0

    @property
    def sentence(self) -> str:
        name, paths = f"Shard {self.shard.index}/{self.shard.count}", counted(self.of, "path")
        scenarios = counted(self.of_scenarios, "scenario")
        if not self.paths:
            given = scenarios if self.of_scenarios else paths
            return f"{name} is empty: the {given} went to earlier shards. Nothing was judged here."
        if not self.of_scenarios:
            return f"{name} has {self.paths} of the {paths}."
        return f"{name} has {self.scenarios} of the {scenarios}{f', for {self.paths} of the {paths}' * (self.of > 1)}."
