"""Recognises the inputs and outputs of test runs by their content, since they may have any name."""

import codecs
import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from orchestrator.build.blobs import Blob
from orchestrator.build.kinds import MEDIA, SCRIPTS, SOURCES
from orchestrator.workspace.references import is_reference

GIVEN = "it is an input or output of orchestrator's, such as a --page or --route file"

_RECORDING = "it is a recording of network traffic"
_HEAD_BYTES = 8192
_LARGEST_TEXT = 1_000_000
_NEVER_OURS = (*SCRIPTS, *SOURCES, *MEDIA, ".css", ".wasm", ".map")
_STEP = re.compile(r"(?:orchestrator\s+|/)?(?:preview|expect)-[a-z]+(?:-[a-z]+)*(?:\s|$)", re.IGNORECASE)
_STEP_WITH_A_FILE = re.compile(r"\b(?:preview-route|preview-upload)\s.*", re.IGNORECASE)
_OPTION_WITH_A_FILE = re.compile(r"""--(?:page|route|metadata)[= ]+\\?(?:"[^"\n]+"|'[^'\n]+'|\S)+""")
_PATH = re.compile(r"""(?<=["'=])[^"'=\\\n]+(?=\\?["'])|[^\s"'=\\`]+""")
# Each kind has all of its marks near its start.
_KINDS: dict[str, list[tuple[str, ...]]] = {
    "it is a report of orchestrator's": [
        (r'<meta name="generator" content="orchestrator',),
        (r"\A\s*\{", r'"schema":\s*\d', r'"(verdict|findings|engines|sha256)":'),
        (r"\A([^#\n].*\n)*\S.*  \(build [0-9a-f]{12}\)", r"(?m)^  verdict +(PASS|FAIL|UNJUDGED)\b"),
    ],
    "it is a test report": [(r"\A\s*(<\?xml[^>]*>\s*)?<testsuites?\b",), (r"\A\s*\{", r"sarif-(schema-)?2")],
    "it is a baseline": [(r'\A\s*\{[^{]*"baseline_format"\s*:',), (r"\A\s*\{", r'"baseline_format"\s*:\s*\d+\s*\}')],
    "it is a list of accepted changes": [(r'\A\s*\{[^{]*"accepted_format"\s*:',)],
    "it is a coverage report": [(r"\A(TN:.*\s+)?SF:", r"(?m)^(FN|DA|FNF|LF):\d")],
    _RECORDING: [(r'\A\s*\{\s*"log"\s*:\s*\{', r'"(entries|creator|pages)"\s*:')],
    "it holds a browser's cookies": [
        (r'\A\s*\{\s*"cookies"\s*:\s*\[', r'"origins"\s*:|"(httpOnly|sameSite)"\s*:'),
        (r"\A# (Netscape )?HTTP Cookie File",),
    ],
    "it holds a preview's token": [(r"\A\s*\{", r'"port"\s*:', r'"url"\s*:', r'"token"\s*:')],
}


@dataclass(frozen=True)
class _Reading:
    """`given` has the words that may be paths of files which it gives to a run."""

    reason: str | None = None
    given: tuple[str, ...] = ()


def own_files(blobs: Mapping[str, Blob]) -> dict[str, str]:
    """Each with a clause that completes "left out because ..."."""
    recordings = {name: _RECORDING for name in blobs if name.lower().endswith(".har")}
    references = dict.fromkeys(filter(is_reference, blobs), "it is a reference of expect-screenshot")
    return recordings | references | {name: reason for name, reading in _readings(blobs) if (reason := reading.reason)}


def given_in(blobs: Mapping[str, Blob]) -> set[str]:
    """The files that a scenario, or a command in a script or a workflow, gives to a run.

    Their paths count from a workspace, which may be any folder above the file or beside it.
    """
    found = set()
    for holder, reading in _readings(blobs):
        for path in reading.given:
            parts, folders = posixpath.normpath(path).split("/"), holder.split("/")[:-1]
            meant = ["/".join([*folders[:length], *parts]) for length in range(len(folders) + 1)]
            meant += ["/".join(parts[start:]) for start in range(1, len(parts))]
            found.update([name for name in meant if name in blobs][:1])
    return found


def _readings(blobs: Mapping[str, Blob]) -> Iterable[tuple[str, _Reading]]:
    return ((name, blob.fact(_read)) for name, blob in blobs.items() if not name.lower().endswith(_NEVER_OURS))


def _read(content: bytes) -> _Reading:
    text = as_text(content[:_LARGEST_TEXT])
    head = text[:_HEAD_BYTES]
    for reason, kinds in _KINDS.items():
        if any(all(re.search(mark, head) for mark in marks) for marks in kinds):
            return _Reading(reason)
    if ("preview-" in text or "expect-" in text) and _is_scenario(text):
        return _Reading("it is a scenario", _paths_in(_STEP_WITH_A_FILE.findall(text)))
    return _Reading(None, _paths_in(_OPTION_WITH_A_FILE.findall(text)))


def as_text(content: bytes) -> str:
    """Windows saves some text as UTF-16."""
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if is_wide else "utf-8-sig", "replace")


def _is_scenario(text: str) -> bool:
    """Even one with a slip in it."""
    lines = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]
    return 2 * sum(_STEP.match(line) is not None for line in lines) >= len(lines) > 0


def _paths_in(commands: Iterable[str]) -> tuple[str, ...]:
    return tuple(path for command in commands for path in _PATH.findall(command))
