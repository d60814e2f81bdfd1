"""The changes for Firefox, in a form that an author can keep: a patch, or a folder."""

import difflib
import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from orchestrator.build.package import Build
from orchestrator.build.tree import write_tree
from orchestrator.errors import Refusal, UsageError
from orchestrator.release.builds import adaptation_rows
from orchestrator.reply import Reply
from orchestrator.text import counted


def write_port(build: Build, folder: Path, written: str) -> Reply:
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise UsageError("cannot-write", f"--out names {written}, which is not empty. Name a new folder, or delete it.")
    try:
        write_tree(build.files, folder)
    except OSError as error:
        raise UsageError("cannot-write", f"--out names {written}: {error.strerror}. Name another folder.") from None
    text = "\n".join([f"Wrote {counted(len(build.files), 'file')} to {written}.", *adaptation_rows(build)])
    return Reply(text, {"out": written, **_facts(build)})


def patch_reply(build: Build, workspace: Path) -> Reply:
    """Its paths count from the top of the repository, where `git apply` reads them, or else from the workspace."""
    source = build.source
    if source.is_finished or build.is_compiled:
        raise Refusal("not-a-source", "The package is compiled or packed, so no patch fits its sources. Use --out DIR.")
    top = source.root.resolve() / source.top
    base = next((folder for folder in (top, *top.parents) if (folder / ".git").exists()), workspace.resolve())
    prefix = top.relative_to(base) if top.is_relative_to(base) else Path()
    names = {name: source.manifest_name if name == "manifest.json" else name for name in sorted(build.added_files)}
    patch = "".join(
        line
        for name, own in names.items()
        for line in _patch((prefix / own).as_posix(), source.files.get(name), build.added_files[name])
    )
    notices = () if patch else ("Firefox needs no change.",)
    return Reply(patch.removesuffix("\n"), {"diff": patch, **_facts(build)}, notices=notices, is_verbatim=True)


def _facts(build: Build) -> dict[str, object]:
    adaptations = [asdict(change) for change in build.adaptations]
    return {"build": build.source.digest, "adaptations": adaptations, "files": sorted(build.added_files)}


def _patch(path: str, old: bytes | None, new: bytes) -> Iterator[str]:
    if old == new:
        return
    before, after = (_quoted(f"{side}/{path}") for side in "ab")
    yield f"diff --git {before} {after}\n"
    if old is None:
        yield "new file mode 100644\n"
    try:
        sides = [[line.decode() for line in _lines(content)] for content in (old or b"", new)]
    except UnicodeDecodeError:
        raise Refusal("not-a-source", f"{path} is not UTF-8, so it cannot be in a patch. Use --out DIR.") from None
    for line in difflib.unified_diff(sides[0], sides[1], "/dev/null" if old is None else before, after):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _lines(content: bytes) -> list[bytes]:
    """As git counts them: only a line feed ends one."""
    *whole, rest = content.split(b"\n")
    return [line + b"\n" for line in whole] + [rest] * bool(rest)


def _quoted(path: str) -> str:
    return json.dumps(path, ensure_ascii=False) if set(path) & set(' "\\\t\n') else path
