"""Tells a line that was meant for a shell, and may hold a key, from a prompt that mentions a constant."""

import re

_VALUE = r"""(?:"[^"]*"|'[^']*'|\S*)"""
_KEYWORD = r"(?:(?:export|set|setx|env)\s+|\$env:)"
_SECRET_NAME = r"[A-Z0-9_]*(?:KEY|TOKEN|SECRET|PASSWORD)"
_OF_A_MODEL = re.compile(rf"(?m)^\s*{_KEYWORD}?(?:(?:ANTHROPIC|OPENAI|ORCHESTRATOR)_\w+|\w+_API_KEY)\s*=")
_FOR_A_SHELL = re.compile(
    rf"(?:{_KEYWORD}[A-Z_]\w*\s*=\s*|[A-Z][A-Z0-9]*_[A-Z0-9_]+=|{_SECRET_NAME}\s*=\s*){_VALUE}"
    r"(?:\s*[;&#].*|\s+(?:[A-Z_]\w*=|orchestrator\b).*)?"
)


def may_hold_a_key(typed: str) -> bool:
    """It starts with a line that only sets variables, or some line sets one of a model's."""
    first = next((line for line in map(str.strip, typed.splitlines()) if line and not line.startswith("#")), "")
    return bool(_FOR_A_SHELL.fullmatch(first) or _OF_A_MODEL.search(typed))
