"""Fit a table's rows to the window."""

import re
import shutil
import textwrap

_LAST_COLUMN = re.compile(r"(.*  )?")


def folded(text: str) -> str:
    """Rows too long for the window, broken between words and continued under their last column."""
    width = shutil.get_terminal_size((120, 24)).columns - 1

    def fold(row: str) -> str:
        margin = " " * len(_LAST_COLUMN.findall(row[: width // 2])[0])
        return textwrap.fill(row, max(width, 20), subsequent_indent=margin, break_on_hyphens=False)

    return "\n".join(map(fold, text.split("\n")))
