"""Keeps keys and credentials out of whatever is shown, stored, logged or sent."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote, quote_plus

HIDDEN = "[key hidden]"

# Anything shorter is a placeholder, such as `ollama`, and hiding it would garble ordinary text.
_SHORTEST_MODEL_KEY = 8
_SHORTEST_OTHER_KEY = 16
_SECRET_VARIABLE = re.compile(r"(^|_)(KEY|TOKEN|SECRET|PASSWORD)$")
# With a digit and a long run, which a class name such as sk-fading-circle-2 lacks.
_PROVIDERS_KEY = r"(?<![\w-])sk-(?=[\w-]{0,200}\d)(?=[\w-]{0,200}[A-Za-z0-9]{16})[\w-]{20,}"
_PRIVATE_KEY = r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[\sA-Za-z0-9+/=]|\\[rn]){40,}"
_MAY_BECOME_A_KEY = re.compile(r"(?<![\w-])s(k(-[\w-]*)?)?\Z", re.ASCII)
_SURROGATES = re.compile("[\ud800-\udfff]")


class Keys:
    """Those in the user's variables, those added since, and any text shaped like a provider's key or a private key."""

    def __init__(self, env: Mapping[str, str], mask: str = HIDDEN) -> None:
        self._mask = mask
        self._known: list[str] = []
        self._learn(
            value.strip()
            for name, value in env.items()
            if _SECRET_VARIABLE.search(name)
            and len(value.strip())
            >= (_SHORTEST_MODEL_KEY if name.endswith(("_API_KEY", "_MODEL_KEY")) else _SHORTEST_OTHER_KEY)
        )

    def add(self, secret: str) -> None:
        """However short it is, and also as a URL or JSON spells it."""
        if secret:
            in_urls = [spell(secret, errors="replace") for spell in (quote, quote_plus)]
            self._learn([secret, *in_urls, secret.replace("/", "\\/"), json.dumps(secret)[1:-1]])

    def _learn(self, keys: Iterable[str]) -> None:
        self._known = sorted({*self._known, *keys}, key=len, reverse=True)
        self._pattern = re.compile("|".join([*map(re.escape, self._known), _PROVIDERS_KEY, _PRIVATE_KEY]), re.ASCII)

    def hide(self, text: str) -> str:
        """Also spells out half a surrogate pair, which no request can carry."""
        return _SURROGATES.sub(lambda half: ascii(half[0])[1:-1], self._pattern.sub(self._mask, text))

    def hide_in(self, value: Any) -> Any:
        """`value` is JSON."""
        if isinstance(value, dict):
            return {self.hide(name): self.hide_in(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self.hide_in(item) for item in value]
        return self.hide(value) if isinstance(value, str) else value

    def split(self, streamed: str) -> tuple[str, str]:
        """What may be shown now, and an end that the next piece may make a key of."""
        starts = [found.start()] if (found := _MAY_BECOME_A_KEY.search(streamed)) else []
        for key in self._known:
            starts += [len(streamed) - size for size in range(1, len(key)) if streamed.endswith(key[:size])]
        cut = min(starts, default=len(streamed))
        cut = next((key.start() for key in self._pattern.finditer(streamed) if key.start() < cut < key.end()), cut)
        return self.hide(streamed[:cut]), streamed[cut:]
