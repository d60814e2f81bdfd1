"""Which files our output may replace. `--html popup.html` is an easy slip, and there is no undo."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from orchestrator.errors import Refusal, UsageError

_HEAD_BYTES = 4096
_REPORT_NAME = "(junit|report|result|sarif)"
_NOT_A_REPORT = "names {}, which is not an earlier report. Name another file, or delete it."


@dataclass(frozen=True)
class Output:
    """A kind of file that we write. `marks` are all in the start of one, and `usual_name` matches a name for one."""

    complaint: str
    marks: tuple[bytes, ...] = ()
    usual_name: str | None = None
    refusal: type[Refusal] = UsageError


JUNIT = Output(f"--junit {_NOT_A_REPORT}", (b"<testsuite",), rf"{_REPORT_NAME}.*\.xml$")
HTML = Output(
    f"--html {_NOT_A_REPORT}", (b'<meta name="generator" content="orchestrator',), rf"{_REPORT_NAME}.*\.html$"
)
SARIF = Output(f"--sarif {_NOT_A_REPORT}", (b"/sarif-schema-",), r"\.sarif$")
LCOV = Output(f"--coverage {_NOT_A_REPORT}", (b"SF:",), r"lcov|\.info$")
DISCOVERY = Output("--discovery-file names {}, which holds something else.", (b'"port"', b'"url"', b'"token"'))
SCREENSHOT = Output("{} is one of the extension's own images. Name another file.", usual_name=".", refusal=Refusal)


def check_replaceable(
    file: Path, output: Output, written: str, is_input: Callable[[Path], bool] = lambda _: False
) -> None:
    """An empty file or an earlier output may go. So may one with a usual name, unless the extension is made of it."""
    if not file.is_file():
        return
    real = file.resolve()
    if output.usual_name and re.search(output.usual_name, real.name, re.IGNORECASE) and not is_input(real):
        return
    with file.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
    if head.strip() and not (output.marks and all(mark in head for mark in output.marks)):
        raise output.refusal("cannot-write", output.complaint.format(written))
