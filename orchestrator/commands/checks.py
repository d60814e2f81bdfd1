"""The list of the checks for faults that throw nothing."""

from typing import Any

from orchestrator.commands.groups import VERDICTS
from orchestrator.commands.registry import CommandContext, Traits, command
from orchestrator.reply import Reply
from orchestrator.text import columns
from orchestrator.workspace.settings import SETTINGS_FILE


@command(VERDICTS, Traits(reads_only=True))
async def checks(context: CommandContext) -> Reply:
    """List the checks for faults that throw nothing, each with its level in this workspace."""
    from orchestrator.verify.checks.all import SILENT_CHECKS, silent_checks
    from orchestrator.verify.checks.check import Level

    settings = context.settings()
    silent_checks(settings)  # It refuses an unknown name.
    rows: list[dict[str, Any]] = [
        {
            "kind": check.name,
            "level": settings.checks.get(check.name, default),
            "default": default,
            "finds": finds,
            "in_scenarios": check.judges_all_use,
        }
        for check in SILENT_CHECKS
        for level, finds in check.finds.items()
        for default in ["error" if level is Level.ERROR else "warning"]
    ]
    table = columns([[f"{row['kind']}{' *' * bool(row['in_scenarios'])}", row["level"], row["finds"]] for row in rows])
    how = f'[checks] in {SETTINGS_FILE} sets each to "error", "warning" or "off". --strict makes each warning an error.'
    return Reply(f"{table}\n\nThey run with --explore. Those marked * also judge a scenario.\n{how}", {"checks": rows})
