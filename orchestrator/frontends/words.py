"""A typed line as a command's words, where no shell has split it."""

import shlex

from orchestrator.errors import UsageError


def split_words(line: str) -> list[str]:
    """Quotes group words, as in a shell. `#` starts no comment, so that `#save` needs none."""
    try:
        return shlex.split(line)
    except ValueError as error:
        raise UsageError("usage", f"{error}: put text that holds a quote inside the other kind.") from None
