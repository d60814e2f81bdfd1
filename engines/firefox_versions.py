"""The words that name a Firefox version, and which releases each of them means."""

import re
from collections.abc import Iterable

VARIABLE = "ORCHESTRATOR_FIREFOX_VERSION"
FORMS = "a version such as 146, 146.0.1 or 140esr, or latest, or esr"
# What these mean changes with time.
MOVING = ("latest", "esr")

_NUMBERED = re.compile(r"([1-9]\d{0,3})((?:\.\d{1,3}){0,2})(esr)?", re.ASCII)


def tidy(written: str) -> str | None:
    """None when it names no version."""
    asked = written.strip().lower()
    return asked if asked in MOVING or _NUMBERED.fullmatch(asked) else None


def pattern(asked: str) -> str:
    """A regular expression for the releases. A lone major number means any of its releases; more digits, just one."""
    numbered = _NUMBERED.fullmatch(asked)
    if not numbered:
        return r"[\d.]+esr" if asked == "esr" else r"[\d.]+"
    major, rest, esr = numbered.groups()
    digits = re.escape(re.sub(r"(\.0)+$", "", rest)) + r"(\.0)*" if rest else r"(\.\d+)*"
    return major + digits + (esr or "(esr)?")


def matches(asked: str, release: str) -> bool:
    return re.fullmatch(pattern(asked), release) is not None


def newest_first(releases: Iterable[str]) -> list[str]:
    return sorted(set(releases), key=lambda release: [int(part) for part in re.findall(r"\d+", release)], reverse=True)
