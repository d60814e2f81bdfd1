"""Edit cycles, as spans."""

from collections.abc import Sequence
from typing import Any

from orchestrator.preview.cycles import Cycle
from orchestrator.reply import Reply
from orchestrator.text import columns, hanging, indent


def cycles_reply(cycles: Sequence[Cycle]) -> Reply:
    if not cycles:
        return Reply("No edit cycle yet. Save a file while the preview runs.", {"cycles": []})
    return Reply("\n".join(map(_spans, cycles)), {"cycles": list(map(_cycle_json, cycles))})


def cycle_line(cycle: Cycle) -> str:
    if cycle.error:
        return f"failed, so the last good build keeps running.\n{cycle.error}"
    kinds = "/".join(dict.fromkeys(reload.kind for reload in cycle.reloads.values()))
    refusals = [f"{browser.title} refused it: {one.refusal}" for browser, one in cycle.reloads.items() if one.refusal]
    return "\n".join([f"{cycle.build} in {_ms(cycle.total)}ms." + (f" Reload: {kinds}" if kinds else ""), *refusals])


def _spans(cycle: Cycle) -> str:
    rows = [
        ["debounce", f"{_ms(cycle.debounce)}ms", ""],
        ["compile", f"{_ms(cycle.compile)}ms", ""],
        *(
            [f"reload {browser.id}", f"{_ms(reload.seconds)}ms", "refused" if reload.refusal else reload.kind]
            for browser, reload in sorted(cycle.reloads.items(), key=lambda item: item[0].id)
        ),
        ["total", f"{_ms(cycle.total)}ms", ""],
    ]
    outcome = f"build {cycle.build}" if cycle.build else f"failed: {cycle.error}"
    return f"{hanging(f'Cycle {cycle.number}, ', outcome)}\n{indent(columns(rows))}"


def _cycle_json(cycle: Cycle) -> dict[str, Any]:
    return {
        "number": cycle.number,
        "build": cycle.build,
        "error": cycle.error,
        "debounce_ms": _ms(cycle.debounce),
        "compile_ms": _ms(cycle.compile),
        "reloads": {
            browser.id: {"class": reload.kind, "ms": _ms(reload.seconds), "refusal": reload.refusal}
            for browser, reload in cycle.reloads.items()
        },
        "total_ms": _ms(cycle.total),
    }


def _ms(seconds: float) -> int:
    return round(seconds * 1000)
