"""Which files a report may take the place of. `--html popup.html` is an easy slip, and there is no undo."""

import re
from collections.abc import Sequence
from pathlib import Path

from orchestrator.errors import UsageError

_HEAD_BYTES = 4096
_REPORT_WORDS = re.compile("junit|report|result|sarif", re.IGNORECASE)
_SUFFIX_AND_MARK = {
    "--junit": (".xml", b"<testsuite"),
    "--html": (".html", b'<meta name="generator" content="orchestrator'),
    "--sarif": (".sarif", b"/sarif-schema-"),
}


def check_replaceable(file: Path, flag: str, written: str, inputs: Sequence[Path] = ()) -> None:
    """An earlier report may go. So may a file that is named like one, unless it is among or under the `inputs`."""
    if not file.is_file():
        return
    suffix, mark = _SUFFIX_AND_MARK[flag]
    real = file.resolve()
    is_named_so = real.suffix.lower() == suffix and _REPORT_WORDS.search(real.name)
    if is_named_so and not any(real.is_relative_to(path.resolve()) for path in inputs):
        return
    with file.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
    if head and mark not in head:
        raise UsageError(
            "cannot-write", f"{flag} names {written}, which is not an earlier report. Name another file, or delete it."
        )
