"""For tests of exploring itself, which need not pay for the further runs of the checks in `tests/checks/`."""

from orchestrator.verify.checks.all import SILENT_CHECKS

# `--suspend` and `--from` report `lost-state` too.
ERRORS_ONLY = {"ORCHESTRATOR_CHECKS": ",".join(f"{one.name}=off" for one in SILENT_CHECKS if one.name != "lost-state")}
NO_CHECKS = {"ORCHESTRATOR_CHECKS": ",".join(f"{one.name}=off" for one in SILENT_CHECKS)}
