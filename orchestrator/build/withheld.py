"""The variables that hold the model's and the stores' keys. No install, build or compiler gets them."""

import re
from collections.abc import Mapping

# The providers' SDKs read several more than the API key, such as ANTHROPIC_AUTH_TOKEN and OPENAI_CUSTOM_HEADERS.
_KEY = re.compile(r"(ORCHESTRATOR|ANTHROPIC|OPENAI)_(\w+_)?(KEY|TOKEN|SECRET|HEADERS)")
_STORE_ACCOUNT = re.compile(r"ORCHESTRATOR_(AMO|CWS|EDGE)_\w+")
# A shorter value is a placeholder, such as `ollama`, which another variable may hold by chance.
_SHORTEST_KEY = 12


def copies_of_keys(env: Mapping[str, str]) -> list[str]:
    """The other variables that hold one of the keys, as VITE_KEY=$OPENAI_API_KEY does."""
    values = (value.strip("\ufeff \t\r\n") for name, value in env.items() if _KEY.fullmatch(name))
    keys = [value for value in values if len(value) >= _SHORTEST_KEY]
    return [name for name, value in env.items() if not _is_ours(name) and any(key in value for key in keys)]


def without_keys(env: Mapping[str, str]) -> dict[str, str]:
    copies = copies_of_keys(env)
    return {name: value for name, value in env.items() if not _is_ours(name) and name not in copies}


def _is_ours(name: str) -> bool:
    return bool(_KEY.fullmatch(name) or _STORE_ACCOUNT.fullmatch(name))
