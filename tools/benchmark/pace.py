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


def _paces(program: Path, folder: Path) -> dict[str, Pace]:
    """Exploring's time is what it adds to a plain `verify`, so it includes the replays of what it finds."""
    _, plain = _verify(program, folder)
    result, whole = _verify(program, folder, "--explore")
    runs = result["extensions"][0]["engines"] if "extensions" in result else {}
    actions = {engine: runs.get(engine, {}).get("explored", {}).get("actions", 0) for engine in FAMILIES}
    if not all(actions.values()) or whole <= plain:
        sys.exit(f"{program} did not explore {folder} in both engines. Run its `verify --explore` to see why.")
    return {engine: Pace(count, whole - plain) for engine, count in actions.items()}


def table(checkout: Path, folders: list[Path]) -> Iterator[str]:
    programs = _OWN_PROGRAM, checkout / ".venv" / "bin" / "orchestrator"
    if not programs[1].is_file():
        sys.exit(f"{programs[1]} is missing. Run `tools/bench lint` in that checkout, which installs it.")
    for program in programs:
        # A first run makes Firefox's warm profile, and checks each browser.
        _verify(program, folders[0])
    yield "| Extension | Engine | Actions a second | The other checkout | Ratio |\n| --- | --- | --- | --- | --- |"
    for folder in folders:
        own, other = (_paces(program, folder) for program in programs)
        for engine in FAMILIES:
            ours, theirs, name = own[engine], other[engine], Path(*folder.parts[-2:])
            yield f"| {name} | {engine.title()} | {ours} | {theirs} | {ours.rate / theirs.rate:.2f} |"
