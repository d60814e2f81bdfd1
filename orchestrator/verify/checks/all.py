"""Every check, in the order in which findings are confirmed and listed."""

import difflib
from collections.abc import Iterable
from functools import reduce
from operator import or_

from orchestrator.errors import UsageError
from orchestrator.verify.checks import (
    broken_text,
    busy_loop,
    covered_controls,
    dead_control,
    differences,
    errors,
    host_page,
    lost_choices,
    lost_setting,
    lost_state,
    lost_update,
    markup_injection,
    pages,
    quota,
    repeated_effect,
    request_rules,
    round_trip,
    scenario,
    stuck,
    unfinished_steps,
    unreadable,
)
from orchestrator.verify.checks.check import Check
from orchestrator.verify.record.trace import Look
from orchestrator.workspace.settings import SETTINGS_FILE, Settings

CHECKS = (
    errors.CHECK,
    unfinished_steps.CHECK,
    scenario.CHECK,
    pages.CHECK,
    lost_state.CHECK,
    lost_choices.CHECK,
    request_rules.CHECK,
    covered_controls.CHECK,
    differences.CHECK,
)


# For the faults that throw nothing. `[checks]` sets their levels.
SILENT_CHECKS: tuple[Check, ...] = (
    broken_text.CHECK,
    round_trip.CHECK,
    markup_injection.CHECK,
    lost_setting.CHECK,
    lost_state.CHECK,
    busy_loop.CHECK,
    host_page.CHECK,
    repeated_effect.CHECK,
    lost_update.CHECK,
    stuck.CHECK,
    dead_control.CHECK,
    quota.CHECK,
    unreadable.CHECK,
)


def silent_checks(settings: Settings) -> list[Check]:
    """Those that are not switched off."""
    names = [check.name for check in SILENT_CHECKS]
    for name in sorted(settings.checks.keys() - names):
        close = difflib.get_close_matches(name, names, n=1)
        advice = f"did you mean {close[0]}?" if close else "`orchestrator checks` lists them."
        raise UsageError("bad-setting", f"[checks] in {SETTINGS_FILE} names {name!r}, which is no check: {advice}")
    return [check for check in SILENT_CHECKS if settings.checks.get(check.name) != "off"]


def checks_of_use(settings: Settings) -> list[Check]:
    """The silent checks that judge any steps, and so a scenario's too."""
    return [check for check in silent_checks(settings) if check.judges_all_use]


def look_for(checks: Iterable[Check]) -> Look:
    return reduce(or_, (check.each_step for check in checks), Look.NOTHING)
