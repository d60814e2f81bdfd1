"""How much of an extension ran: as a phrase, as JSON, and as LCOV."""

import posixpath
from collections.abc import Iterable, Iterator
from typing import Any

from orchestrator.harness.coverage import Coverage
from orchestrator.text import counted, shown


def coverage_phrase(coverage: Coverage) -> str:
    return f"ran {len(coverage.ran)} of {counted(len(coverage.functions), 'function')}"


def coverage_json(coverage: Coverage) -> dict[str, Any]:
    files = {
        file: {
            "ran": len(coverage.ran.intersection(functions)),
            "total": len(functions),
            "not_run": sorted({one.line for one in functions if one not in coverage.ran}),
        }
        for file, functions in coverage.by_file().items()
    }
    return {"functions": {"ran": len(coverage.ran), "total": len(coverage.functions)}, "files": files}


def lcov(extensions: Iterable[tuple[str, Coverage]]) -> str:
    """Each extension comes with its folder. Only functions are measured, so a line is a function's first."""
    merged: dict[str, Coverage] = {}
    for folder, coverage in extensions:
        merged[folder] = merged.get(folder, Coverage()) | coverage
    return "".join(f"{line}\n" for folder, coverage in merged.items() for line in _records(folder, coverage))


def _records(folder: str, coverage: Coverage) -> Iterator[str]:
    for file, functions in coverage.by_file().items():
        yield "TN:"
        yield f"SF:{shown(posixpath.normpath(posixpath.join(folder, file)))}"
        # A name must be the only one of its kind in the file.
        names = {one: f"{one.name or '(anonymous)'}_{one.line}_{one.column}" for one in functions}
        yield from (f"FN:{one.line},{name}" for one, name in names.items())
        yield from (f"FNDA:{int(one in coverage.ran)},{name}" for one, name in names.items())
        yield from (f"FNF:{len(functions)}", f"FNH:{len(coverage.ran.intersection(functions))}")
        missed = {one.line for one in functions if one not in coverage.ran}
        lines = sorted({one.line for one in functions})
        yield from (f"DA:{line},{int(line not in missed)}" for line in lines)
        yield from (f"LF:{len(lines)}", f"LH:{len(lines) - len(missed)}", "end_of_record")
