"""Keeps keys out of whatever the agent shows, stores or sends."""

import re
from collections.abc import Mapping
from typing import Any

from orchestrator.agent.settings import KEY_VARIABLES
from orchestrator.reports.text import printable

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
    """Those in the user's variables, and any text shaped like a provider's key or a private key."""

    def __init__(self, env: Mapping[str, str]) -> None:
        known = {
            value.strip()
            for name, value in env.items()
            if _SECRET_VARIABLE.search(name)
            and len(value.strip()) >= (_SHORTEST_MODEL_KEY if name in KEY_VARIABLES else _SHORTEST_OTHER_KEY)
        }
        self._known = sorted(known, key=len, reverse=True)
        self._pattern = re.compile("|".join([*map(re.escape, self._known), _PROVIDERS_KEY, _PRIVATE_KEY]), re.ASCII)

    def hide(self, text: str) -> str:
        """Also spells out half a surrogate pair, which no request can carry."""
        return _SURROGATES.sub(lambda half: printable(half[0]), self._pattern.sub(HIDDEN, text))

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
