"""What is asked of esbuild, and what comes back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from manifest_adapters.records import Finding
from orchestrator.build.blobs import Blob
from orchestrator.build.compile.packages import Stamps
from orchestrator.build.source_maps import SourceMap
from orchestrator.errors import BuildError

Format = Literal["classic", "module", "either", "style"]


@dataclass(frozen=True)
class Job:
    """A web page cannot load an extension's files unasked, so code that runs there carries its assets as data URLs."""

    entries: tuple[str, ...]
    format: Format
    inline_assets: bool


@dataclass(frozen=True)
class Bundle:
    """`inputs` holds the hash of each of the project's files that went in, by path; `stamps`, those of packages."""

    code: Blob
    style: Blob | None
    assets: Mapping[str, Blob]
    map: SourceMap | None
    inputs: Mapping[str, bytes]
    stamps: Stamps
    findings: tuple[Finding, ...]


def with_others(errors: list[BuildError]) -> BuildError:
    """One error that carries the rest, each place once."""
    first, *others = {each.sentence: each for error in errors for each in (error, *error.others)}.values()
    whole = BuildError(first.code, first.message, first.file, first.line, first.column)
    whole.others = tuple(BuildError(each.code, each.message, each.file, each.line, each.column) for each in others)
    return whole
