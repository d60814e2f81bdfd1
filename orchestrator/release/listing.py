"""What `download --list` says: each file of a zip, and each file left out with its reason."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engines.families import Family
from orchestrator.build.package import Build
from orchestrator.release.names import package_name
from orchestrator.release.project import SourceFiles
from orchestrator.release.secrets import Secret, refusal_for
from orchestrator.reply import Reply
from orchestrator.reports.builds import findings_text
from orchestrator.text import counted, shown
from orchestrator.workspace.out import OUT


@dataclass(frozen=True)
class ZipListing:
    """`kept_for` gives, for a file that would otherwise be left out, the one that can load it."""

    name: str
    engine: Family | None
    files: Sequence[str]
    left_out: Mapping[str, str]
    kept_for: Mapping[str, str] = field(default_factory=dict)


def package_listing(build: Build) -> ZipListing:
    source = build.source
    used = {*build.files, *build.compiled.origins.values()}.difference(
        origin for name, origin in build.compiled.origins.items() if name in build.compiled.bundled
    )
    compiled = {name: "it is an input of the compiler" for name in source.files if name not in used}
    reasons = {name: reason for name, reason in {**source.reasons, **compiled}.items() if name not in build.files}
    left_out = {
        posixpath.normpath(source.prefix + name) + _slash(source.root / source.top / name): reason
        for name, reason in reasons.items()
    }
    kept_for = {name: by for name, by in source.contents.named_by.items() if name in build.files}
    return ZipListing(package_name(build), build.family, list(build.files), left_out, kept_for)


def source_listing(name: str, root: Path, source: SourceFiles) -> ZipListing:
    left_out = {path + _slash(root / path): reason for path, reason in source.left_out.items()}
    return ZipListing(name, None, list(source.files), left_out)


def list_reply(
    kind: str, zips: Sequence[ZipListing], warnings: Sequence[dict[str, Any]], secrets: Iterable[Secret]
) -> Reply:
    """With a secret it lists all the same, and ends as `download` would."""
    text = "\n".join(line for one in zips for line in _lines(one))
    data = {"kind": kind, "files": list(map(_json, zips)), "warnings": list(warnings)}
    refused = Reply.refusing(refusal) if (refusal := refusal_for(secrets)) else Reply("")
    return Reply(text, {**data, **refused.data}, refused.exit_code, (*findings_text(warnings), *refused.notices))


def _slash(path: Path) -> str:
    return "/" * path.is_dir()


def _lines(listing: ZipListing) -> Iterator[str]:
    yield f"{OUT}/{listing.name} would hold {counted(len(listing.files), 'file')}:"
    for name in listing.files:
        by = listing.kept_for.get(name)
        yield f"  {shown(name)}" + (f" (kept, since {shown(by)} can load it)" if by else "")
    if listing.left_out:
        yield "Left out:"
        yield from (f"  {shown(name)}: {reason}" for name, reason in sorted(listing.left_out.items()))


def _json(listing: ZipListing) -> dict[str, object]:
    return {
        "path": f"{OUT}/{listing.name}",
        "engine": listing.engine,
        "entries": len(listing.files),
        "contents": list(listing.files),
        "left_out": [{"file": name, "reason": reason} for name, reason in sorted(listing.left_out.items())],
    }
