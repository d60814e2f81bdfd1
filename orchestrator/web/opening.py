"""The command line's side of the Code tab: get its link from the preview, and open that."""

import subprocess
import sys
from contextlib import suppress

from engines import posix
from orchestrator.build.source import read_source
from orchestrator.errors import BuildError
from orchestrator.preview.client import ask_preview
from orchestrator.reply import Reply
from orchestrator.workspace.context import Context
from orchestrator.workspace.state import state_folder

_OPEN = "import sys, webbrowser; sys.exit(not webbrowser.open(sys.argv[1]))"
_SIGNS_OF_A_BROWSER = ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")
_OPENING_SECONDS = 2


def open_code_tab(context: Context, in_browser: bool) -> Reply:
    _require_project(context)
    # The preview outlives the shell that started it, so the model's variables come along with this one's.
    links = ask_preview("/user/code-tab", {"env": dict(context.env)}, context)
    opened = in_browser and _open(links["once"], context)
    notices = ["No browser could be opened: open the link yourself."] if in_browser and not opened else []
    if model := links.get("kept_model"):
        notices.append(f"This shell sets no model, so the page keeps {model}. `orchestrator stop` forgets it.")
    notices.append("Keep the link to yourself: it can edit your files. It works until `orchestrator stop`.")
    return Reply(links["url"], {"url": links["url"], "opened": opened}, notices=tuple(notices))


def _require_project(context: Context) -> None:
    """A broken extension can be mended in the page, and an empty folder filled. Any other folder is a slip."""
    workspace = context.workspace
    if state_folder(workspace).is_dir() or all(entry.name.startswith(".") for entry in workspace.iterdir()):
        return
    try:
        read_source(workspace)
    except BuildError as error:
        if error.code in ("no-manifest", "limit-exceeded"):
            raise


def _open(link: str, context: Context) -> bool:
    """In a process apart, since a browser may write to our output, or run for as long as its window is open."""
    if sys.platform == "linux" and not any(map(context.env.get, _SIGNS_OF_A_BROWSER)):
        return False
    nowhere = subprocess.DEVNULL
    opener = subprocess.Popen(
        [sys.executable, "-I", "-c", _OPEN, link],
        env=context.env,
        stdin=nowhere,
        stdout=nowhere,
        stderr=nowhere,
        **posix.OWN_GROUP,
    )
    with suppress(subprocess.TimeoutExpired):
        opener.wait(_OPENING_SECONDS)
    return not opener.returncode
