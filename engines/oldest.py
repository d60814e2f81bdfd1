"""The oldest browsers that can be judged."""

from pathlib import Path

from engines.errors import UnsupportedBrowser
from engines.families import Family

# Before these, Chromium lacks Extensions.getExtensions, and Firefox the flag that admits our privileged scripts.
OLDEST: dict[Family, int] = {"chromium": 147, "firefox": 140}


def too_old(family: Family, version: str) -> str | None:
    """Completes a sentence whose subject is the program."""
    major = version.partition(".")[0]
    if major.isdigit() and int(major) < OLDEST[family]:
        return f"is version {version}, and the oldest that can be judged is {OLDEST[family]}"
    return None


def require_new_enough(family: Family, version: str, program: Path) -> None:
    if problem := too_old(family, version):
        raise UnsupportedBrowser(f"{program} {problem}: run `orchestrator setup` to get a newer one.")
