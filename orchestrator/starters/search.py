"""Finds the starter that a few words ask for."""

import difflib
import re
from collections.abc import Sequence, Set
from dataclasses import dataclass

from orchestrator.starters.catalog import Starter

_FILLER = re.compile(
    "a|add|addon|an|and|app|as|browser|build|can|chrome|chromium|create|extension|firefox|for|from|i|in|is|it|its|let|"
    "like|make|me|my|need|of|on|or|please|project|show|some|something|starter|template|that|the|this|to|use|using|"
    "want|when|which|with|you|your"
)
# What a word scores when it is in a starter's slug or keywords, and when it is only in its description.
_TELLING, _PASSING = 3, 1


@dataclass(frozen=True)
class Search:
    """`fit` is None unless one starter clearly answers the words. `ranked` has them all, the nearest first."""

    fit: Starter | None
    ranked: list[Starter]


def search(asked: str, starters: Sequence[Starter]) -> Search:
    words = _words(asked)
    scores = {starter: _scores(words, starter) for starter in starters}
    ranked = sorted(starters, key=lambda starter: -sum(scores[starter]))
    named = next((one for one in starters if _letters(asked) in (_letters(one.slug), _letters(one.name))), None)
    best, second = (scores[starter] for starter in ranked[:2])
    telling = best.count(_TELLING)
    answers_enough = telling >= 2 or (telling == 1 and best.count(0) <= len(words) / 2)
    return Search(named or (ranked[0] if answers_enough and sum(best) > sum(second) else None), ranked)


def _scores(words: Set[str], starter: Starter) -> list[int]:
    # Several starters have a popup, a panel or a tab, so those words alone choose none.
    telling = _words(f"{starter.slug} {starter.keywords}") - {"popup", "panel", "tab"}
    passing = _words(f"{starter.name} {starter.summary} {starter.shows}")
    return [_TELLING if _among(word, telling) else _PASSING if word in passing else 0 for word in words]


def _among(word: str, known: Set[str]) -> bool:
    """Forgives a slip in a long word."""
    return word in known or (len(word) > 5 and bool(difflib.get_close_matches(word, known, n=1, cutoff=0.86)))


def _words(text: str) -> set[str]:
    stems = {word: re.sub(r"(?<=\w{3})(ing|ed|s)$", "", word) for word in re.findall(r"[^\W_]+", text.casefold())}
    return {stem for word, stem in stems.items() if not (_FILLER.fullmatch(word) or _FILLER.fullmatch(stem))}


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())
