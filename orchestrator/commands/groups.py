"""The headings of the help, in their order."""

from orchestrator.harness.actions.action import BROWSER, EXPECTATIONS, PAGES, STATE

VERDICTS = "Verdicts"
SITES = "Recorded sites"
PREVIEW = "The live preview"
WORKSPACE = "The workspace"
CHECKPOINTS = "Checkpoints"
AGENT = "The agent"
TERMINAL = "The terminal and MCP"
COMPUTER = "This computer"

GROUPS = (
    VERDICTS,
    SITES,
    PREVIEW,
    STATE,
    PAGES,
    BROWSER,
    EXPECTATIONS,
    WORKSPACE,
    CHECKPOINTS,
    AGENT,
    TERMINAL,
    COMPUTER,
)
