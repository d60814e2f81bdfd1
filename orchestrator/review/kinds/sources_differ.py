"""The Firefox package, held against what its source zip builds into."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from itertools import compress, count
from operator import ne

from manifest_adapters.wording import listing
from orchestrator.build.kinds import stem_of
from orchestrator.release.project import BUILT
from orchestrator.review.code.package import Package
from orchestrator.review.findings import Finding, Site
from orchestrator.review.rebuild import Rebuild

KIND = "sources-differ"

_HASH = re.compile(rb"[.-][\w-]{8}(?=\.\w+\b)|\b[0-9a-f]{16,32}(?=\.\w+\b)")
_MISSING = re.compile(
    r"""(?:Cannot find \w+|[Cc]an(?:'t|not) resolve|Could not resolve|to resolve(?: import)?) ["']([^"'\n]+)["']"""
    r"|\b([\w.-]+): (?:command )?not found|no such file or directory, \w+ '([^'\n]+)'"
)
_TIME = re.compile(rb"\b1\d{9}(\d{3})?\b|\d\d:\d\d:\d\d")
_SHORTEST_VALUE, _AROUND, _SHOWN = 4, 30, 60
_INCLUDE = "Commit that file, or name it under `include` in orchestrator.toml."
_SAME_OUTPUT = (
    "Make the build give the same bytes from the source zip alone. `download source --list` shows what it holds."
)


def findings(package: Package, rebuilt: Rebuild) -> Iterator[Finding]:
    if rebuilt.failure:
        yield _failure(rebuilt.failure, rebuilt)
        return
    ours, theirs = package.build.files, rebuilt.files
    if dict(ours) == dict(theirs):
        return
    by_cause: dict[tuple[str, str], list[tuple[str, int]]] = {}
    # A bundle's name holds its hash, so one change renames it and changes every file that names it.
    unmatched = {_unhashed(name.encode()): name for name in theirs if name not in ours}
    for name in ours:
        other = name if name in theirs else unmatched.pop(_unhashed(name.encode()), None)
        if other is None:
            by_cause.setdefault(_why_missing(name, rebuilt), []).append((name, 0))
        elif _unhashed(ours[name]) != _unhashed(theirs[other]):
            script = name.removesuffix(".map")
            if script != name and ours.get(script) != theirs.get(script):
                continue  # Its script has the cause.
            *cause, offset = _why_different(ours[name], theirs[other], rebuilt)
            by_cause.setdefault((cause[0], cause[1]), []).append((name, offset))
    for (why, mend), files in by_cause.items():
        message = f"The source zip does not build into the same {listing(name for name, _ in files)}. {why}"
        yield Finding.at(package.site_in(*files[0]), KIND, "error", message, mend)
    if unmatched or not by_cause:
        names = listing(unmatched.values() or (name for name in theirs if ours.get(name) != theirs[name]))
        message = f"The source zip builds into {names}, which the package does not have in that form."
        yield Finding.at(package.site_of_key(), KIND, "error", message, _SAME_OUTPUT)


def _unhashed(content: bytes) -> bytes:
    return _HASH.sub(b"", content)


def _failure(said: str, rebuilt: Rebuild) -> Finding:
    def finding(why: str, mend: str) -> Finding:
        return Finding.at(Site("package.json"), KIND, "error", f"The source zip does not build. {why}", mend)

    for name in (next(filter(None, groups)) for groups in _MISSING.findall(said)):
        if left_out := _left_out_as(name, rebuilt.left_out):
            why = f"It needs {left_out}, which is left out because {rebuilt.left_out[left_out]}."
            return finding(why, _INCLUDE)
        package = "/".join(name.split("/")[: 2 if name.startswith("@") else 1])
        if re.fullmatch(r"(@[\w.-]+/)?\w[\w.-]*", package) and package not in rebuilt.dependencies:
            return finding(f"It needs {package}, which package.json does not list.", f"Add {package} to package.json.")
    if script := re.search(r"`(\S+)` ended with status 126", said):
        return finding(f"A zip does not keep {script[1]} executable.", "Name its interpreter in the build's command.")
    return finding(said, _SAME_OUTPUT)


def _left_out_as(needed: str, left_out: Mapping[str, str]) -> str | None:
    """`needed` counts from some file of the project's, and may lack its suffix."""
    tail = "/" + re.sub(r"^([.@~]+/)+", "", posixpath.normpath(needed))
    is_a_path = needed.startswith((".", "/", "@/", "~/"))
    ends = (
        name
        for name in left_out
        if any(f"/{one}".endswith(tail) or tail.endswith(f"/{one}") for one in (name, stem_of(name)))
    )
    inside = (name for name in left_out if f"/{name.rstrip('/')}/" in tail and "node_modules" not in name)
    return next(ends, None) or next(inside, None) if is_a_path else None


def _why_missing(name: str, rebuilt: Rebuild) -> tuple[str, str]:
    source = _left_out_as(f"./{name}", rebuilt.left_out)
    if source and rebuilt.left_out[source] != BUILT:
        return f"It lacks {source}, which is left out because {rebuilt.left_out[source]}.", _INCLUDE
    return (
        "The build does not write that, so it may be left from an earlier one.",
        "Empty the output folder, and build again.",
    )


def _why_different(ours: bytes, theirs: bytes, rebuilt: Rebuild) -> tuple[str, str, int]:
    """The cause, the mend, and the offset of the difference. A variable's value is never shown."""
    at = next(compress(count(), map(ne, ours, theirs)), min(len(ours), len(theirs)))

    def only_ours(text: str) -> int | None:
        value = text.encode(errors="replace")
        return ours.find(value) if len(value) >= _SHORTEST_VALUE and ours.count(value) > theirs.count(value) else None

    if (offset := only_ours(str(rebuilt.project))) is not None:
        return "The package holds the path of the project's folder.", "Have the bundler write relative paths.", offset
    for variable in sorted(rebuilt.variables, key=lambda one: (one.file is None, -len(one.value))):
        if (offset := only_ours(variable.value)) is not None:
            origin = f"{variable.file}, which the source zip lacks" if variable.file else "your environment"
            mend = "Anyone can read it in the package. If it is no secret, put it in a file that is in the source zip."
            return f"The package holds the value of {variable.name}, from {origin}.", mend, offset
    near = [content[max(at - _AROUND, 0) : at + _AROUND] for content in (ours, theirs)]
    if all(map(_TIME.search, near)):
        return "It holds the time of the build.", "Leave the time out, or take it from a file in the source zip.", at
    if not rebuilt.has_lock_file:
        return "It has no lock file, so other versions of packages may be installed.", "Commit the lock file.", at
    first, second = (repr(one[max(at - 15, 0) :][:_SHOWN].decode(errors="replace")) for one in (ours, theirs))
    files = listing(sorted({one.file for one in rebuilt.variables if one.file}))
    hint = f" The source zip lacks {files}." if files else ""
    return f"The package has {first} where that build has {second}.{hint}", _SAME_OUTPUT, at
