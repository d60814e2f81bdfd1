"""The headings of the help, in their order."""

from orchestrator.harness.actions.action import BROWSER, EXPECTATIONS, EYES_AND_HANDS, STATE

VERDICTS = "Verdicts"
PREVIEW = "The live preview"
WORKSPACE = "The workspace"
CHECKPOINTS = "Checkpoints"
AGENT = "The agent"
TERMINAL = "The terminal and MCP"
COMPUTER = "This computer"

GROUPS = (
    VERDICTS,
    PREVIEW,
    STATE,
    EYES_AND_HANDS,
    BROWSER,
    EXPECTATIONS,
    WORKSPACE,
    CHECKPOINTS,
    AGENT,
    TERMINAL,
    COMPUTER,
)


def heading_of(group: str) -> str:
    return "Reading and using pages" if group == EYES_AND_HANDS else group
