"""Options that several commands share. None means "not given", which leaves it to the settings."""

import os
from pathlib import Path
from typing import Annotated

from orchestrator.browsers import EngineChoice
from orchestrator.errors import UsageError
from orchestrator.parameters import Param, offering
from orchestrator.workspace.context import Context
from orchestrator.workspace.settings import OPENABLE

WHAT_A_PATH_IS = "A folder, .zip, .xpi or .crx. Default: the workspace."

Extension = Annotated[str, Param(WHAT_A_PATH_IS, positional=True, metavar="[PATH]", path_in=str)]
Engine = Annotated[EngineChoice | None, Param("Which browser to use. Default: both.")]
Adapt = Annotated[
    bool | None,
    Param("Fit the manifest to each browser. Default: on for a folder, off for an archive.", flag="--adapt/--no-adapt"),
]
Open = Annotated[
    str | None,
    Param(
        "Open only these, such as content,popup. `content` is the host page.",
        metavar="LIST",
        offers=offering(*OPENABLE),
    ),
]
Strict = Annotated[
    bool | None,
    Param("Fail on console.error, a difference, or an adaptation that reduces function.", flag="--strict/--no-strict"),
]
Settle = Annotated[float | None, Param("The longest wait for quiet after each step. Default: 3.", metavar="SECONDS")]
Suspend = Annotated[
    bool | None,
    Param(
        "Also stop the background, repeat the visit, and fail on state that was lost.", flag="--suspend/--no-suspend"
    ),
]
Scenario = Annotated[
    list[str] | None,
    Param("Run this file's commands and expectations in each engine. Repeatable.", metavar="FILE", path_in=str),
]
FirefoxVersion = Annotated[
    list[str] | None,
    Param(
        "Use the Firefox that `setup --firefox-version` got. `min` is the manifest's oldest. Repeatable.",
        metavar="VERSION",
    ),
]
OwnBuild = Annotated[bool, Param("First run the project's own build, which runs its code.", user_only=True)]
Headed = Annotated[bool, Param("Show the browsers' windows.", user_only=True)]


def locate(context: Context, written: str) -> Path:
    path = context.workspace / written
    if not os.path.lexists(path):
        raise UsageError("no-such-path", f"{written} does not exist: give an extension's folder or archive.")
    return path.resolve() if path.is_dir() else path
