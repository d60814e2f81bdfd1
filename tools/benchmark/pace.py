"""Exploring's actions a second on real extensions, for this checkout beside another."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engines.families import FAMILIES

_OWN_PROGRAM = Path(sys.executable).with_name("orchestrator")


@dataclass(frozen=True)
class Pace:
    actions: int
    seconds: float

    @property
    def rate(self) -> float:
        return self.actions / self.seconds

    def __str__(self) -> str:
        return f"{self.rate:.1f} ({self.actions} in {self.seconds:.0f} s)"


def _verify(program: Path, folder: Path, *options: str) -> tuple[Any, float]:
    """A real extension may well fail, so any verdict will do."""
    began = time.perf_counter()
    done = subprocess.run([program, "verify", folder, *options, "--json"], capture_output=True, text=True)
    return json.loads(done.stdout or "{}"), time.perf_counter() - began


def _pace(program: Path, folder: Path, engine: str) -> Pace:
    """Exploring's time is what it adds to a plain `verify`, so it includes the replays of what it finds."""
    _, plain = _verify(program, folder, "--engine", engine)
    result, whole = _verify(program, folder, "--engine", engine, "--explore")
    if not (actions := result.get("explored", {}).get("actions")) or whole <= plain:
        sys.exit(f"{program} did not explore {folder} with --engine {engine}. Run its `verify --explore` to see why.")
    return Pace(actions, whole - plain)


def table(checkout: Path, folders: list[Path]) -> Iterator[str]:
    programs = _OWN_PROGRAM, checkout / ".venv" / "bin" / "orchestrator"
    if not programs[1].is_file():
        sys.exit(f"{programs[1]} is missing. Run `tools/bench lint` in that checkout, which installs it.")
    for program in programs:
        # A first run makes Firefox's warm profile, and checks each browser.
        _verify(program, folders[0])
    yield "| Extension | Engine | Actions a second | The other checkout | Ratio |\n| --- | --- | --- | --- | --- |"
    for folder in folders:
        for engine in ("both", *FAMILIES):
            ours, theirs = (_pace(program, folder, engine) for program in programs)
            yield f"| {Path(*folder.parts[-2:])} | {engine} | {ours} | {theirs} | {ours.rate / theirs.rate:.2f} |"
