"""Reads what the browsers say when a Content Security Policy blocks something."""

import re

# Chromium puts it in single or double quotes, and Firefox in curly ones. It has single quotes of its own.
_POLICY = re.compile(r"""(?:(?<=directive)|(?<=source of script)):? ['"“]?[a-z-]+-src\b.*?['"”](?=\.(?:\s|$)| \(|$)""")
_REMOTE_SCRIPT = re.compile(
    r"(?:Loading|Refused to load) the script '(https?://\S+)' (?:violates|because)"
    r"|blocked a script \(script-src[\w-]*\) at (https?://\S+) from"
)


def without_policy(message: str) -> str:
    """A browser reports one block once for each policy that forbids it, and quotes that policy."""
    return _POLICY.sub("", message) if "directive" in message else message


def remote_script_blocked(message: str) -> str | None:
    """Its address."""
    found = _REMOTE_SCRIPT.search(message)
    return found and (found[1] or found[2])
