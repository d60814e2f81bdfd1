"""Every check, in the order in which findings are confirmed and listed."""

from orchestrator.verify.checks import (
    covered_controls,
    differences,
    errors,
    lost_choices,
    lost_state,
    pages,
    request_rules,
    scenario,
    unfinished_steps,
)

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
