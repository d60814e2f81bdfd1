"""Speaking to the runner, which obeys commands that it finds in a step's output. This module stays quick to import."""

import re
from collections.abc import Mapping
from pathlib import Path

from orchestrator.text import printable

# The runner compares text by culture, which passes over invisible characters, so any beyond ASCII may be one.
_UNSEEN = r"[^\x00-\x7f]*+"
_LEADING_COLONS = re.compile(rf"(?m)^([^!-~\n]*+:{_UNSEEN}):")
_OLDER_FORM = re.compile(rf"(#{_UNSEEN}#{_UNSEEN})\[")
_IN_MESSAGE = {ord("%"): "%25", ord("\n"): "%0A"}
_IN_PROPERTY = _IN_MESSAGE | {ord(":"): "%3A", ord(","): "%2C"}


class WorkflowCommand(str):
    """A line that we mean the runner to obey."""


def on_github(env: Mapping[str, str]) -> bool:
    return env.get("GITHUB_ACTIONS") == "true"


def workflow_command(name: str, message: str, **properties: object) -> WorkflowCommand:
    listed = ",".join(f"{key}={printable(str(one)).translate(_IN_PROPERTY)}" for key, one in properties.items() if one)
    return WorkflowCommand(_without_older_form(f"::{name} {listed}::{printable(message).translate(_IN_MESSAGE)}"))


def for_log(text: str, env: Mapping[str, str]) -> str:
    """Printable, and on GitHub with no command in it but ours. The escapes are JSON's, so JSON keeps its value."""
    if isinstance(text, WorkflowCommand) or not on_github(env):
        return printable(text)
    return _without_older_form(_LEADING_COLONS.sub(r"\1\\u003a", printable(text)))


def set_for_later_steps(env: Mapping[str, str], name: str, value: str) -> bool:
    """Whether there was a job to set the variable in."""
    return append_to(env, "GITHUB_ENV", f"{name}={value}\n")


def append_to(env: Mapping[str, str], variable: str, text: str) -> bool:
    if not on_github(env) or not env.get(variable):
        return False
    with Path(env[variable]).open("a", encoding="utf-8") as file:
        file.write(text)
    return True


def _without_older_form(text: str) -> str:
    """`##[command]` counts anywhere in a line."""
    return _OLDER_FORM.sub(r"\1\\u005b", text)
