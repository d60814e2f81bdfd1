"""Options that several commands share. None means "not given", which leaves it to the settings."""

from typing import Annotated

from orchestrator.commands.registry import Param
from orchestrator.preview.network import file_in_route
from orchestrator.workspace.settings import EngineChoice

Engine = Annotated[EngineChoice | None, Param("Which browser to use. Default: both.")]
Adapt = Annotated[
    bool | None,
    Param("Fit the manifest to each browser. Default: on for a folder, off for an archive.", flag="--adapt/--no-adapt"),
]
Open = Annotated[
    str | None, Param("Open only these, such as content,popup. `content` is the host page.", metavar="LIST")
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
    str | None, Param("Run this file's commands and expectations in each engine.", metavar="FILE", path_in=str)
]
FirefoxVersion = Annotated[
    str | None, Param("Use the Firefox that `setup --firefox-version` got, and no other.", metavar="VERSION")
]
Page = Annotated[str | None, Param("Show this HTML file as the host page.", metavar="FILE", path_in=str)]
Route = Annotated[
    list[str] | None,
    Param("Answer a URL with a file. `*` is any text. Repeatable.", metavar="URL=FILE", path_in=file_in_route),
]
AllowHost = Annotated[
    list[str] | None, Param("Let the browsers reach a host. Repeatable.", metavar="HOST", user_only=True)
]
Online = Annotated[bool, Param("Let the browsers reach every host.", user_only=True)]
Headed = Annotated[bool, Param("Show the browsers' windows.", user_only=True)]
Host = Annotated[bool, Param("Act on the host page, though a surface is open.")]
