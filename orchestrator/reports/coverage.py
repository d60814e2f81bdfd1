"""How much of an extension ran: as a phrase, as JSON, and as LCOV."""

import posixpath
from collections.abc import Iterable, Iterator
from typing import Any

from orchestrator.harness.coverage import Coverage
from orchestrator.text import counted, shown


def coverage_phrase(coverage: Coverage) -> str:
    return f"ran {len(coverage.ran)} of {counted(len(coverage.functions), 'function')}"


def map_advice(coverages: Iterable[Coverage]) -> str | None:
    bundles = sorted({bundle for coverage in coverages for bundle in coverage.without_a_map})
    if not bundles:
        return None
    which = f"{shown(bundles[0])} has" if len(bundles) == 1 else f"{shown(bundles[0])} and {len(bundles) - 1} more have"
    return (
        f"{which} no source map, so errors point into the bundle and coverage may count its libraries. Turn maps on "
        'with `build.sourcemap: true` in Vite or WXT\'s `vite`, `devtool: "source-map"` in webpack, or `--sourcemap` '
        "in esbuild and Rollup."
    )


def coverage_json(coverage: Coverage) -> dict[str, Any]:
    files = {
        file: {
            "ran": len(coverage.ran.intersection(functions)),
            "total": len(functions),
            "not_run": sorted({one.line for one in functions if one not in coverage.ran}),
        }
        for file, functions in coverage.by_file().items()
    }
    counts = {"ran": len(coverage.ran), "total": len(coverage.functions)}
    return {"functions": counts, "files": files, "without_a_map": sorted(coverage.without_a_map)}


def lcov(extensions: Iterable[tuple[str, Coverage]]) -> str:
    """Each extension comes with its folder. Only functions are measured, so not every line is listed."""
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
        lines = {one.own_line: 0 for one in functions if one.own_line}
        lines |= {line: 1 for one in functions if one in coverage.ran for line in (one.line, one.own_line) if line}
        yield from (f"DA:{line},{count}" for line, count in sorted(lines.items()))
        yield from (f"LF:{len(lines)}", f"LH:{sum(lines.values())}", "end_of_record")
