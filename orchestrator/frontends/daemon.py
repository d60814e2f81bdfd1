"""The background preview's process. `preview.client` starts it."""

import logging
import os
import sys
from pathlib import Path

from orchestrator.commands.registry import CommandContext
from orchestrator.frontends.catalog import commands
from orchestrator.frontends.loop import run_until_signalled
from orchestrator.frontends.serving import listen_as_before, run_preview, settings_or_defaults
from orchestrator.preview.live import Preview


def main() -> None:
    context = CommandContext(Path(sys.argv[1]), os.environ, commands=commands())
    listener = listen_as_before(context.workspace)
    work = run_preview(context, Preview(context.workspace), listener, settings_or_defaults(context).idle_timeout)
    run_until_signalled(work, logging.WARNING)


if __name__ == "__main__":
    main()
