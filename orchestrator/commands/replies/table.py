"""Which type each command's reply has, as JSON Schema. A command that is not listed gets that of any object."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from orchestrator.commands.registry import Command
from orchestrator.commands.replies import changes, packages, pages, releases, review, verdicts, workspace
from orchestrator.harness.actions.action import EXPECTATIONS

Schema = dict[str, Any]
REFERENCE = "#/components/schemas/"

REPLY_TYPES: Mapping[str, Any] = {
    "verify": verdicts.Verified,
    "firefox": verdicts.Verified,
    "review": review.Reviewed,
    "compare": changes.Compared,
    "site-compare": changes.Compared,
    "site-import": changes.Recorded,
    "checks": verdicts.Checks,
    "adapt": packages.Adapted,
    "lint": packages.Linted,
    "build": packages.Built,
    "loop-trace": packages.Cycles,
    "preview-firefox": verdicts.FirefoxVerdict,
    "preview-verify": verdicts.LiveVerdicts,
    "stop": packages.Stopped,
    "template": workspace.Starters | workspace.Started,
    "download": packages.Downloaded,
    "run-in-chrome": packages.Unpacked,
    "run-in-firefox": packages.Unpacked,
    "share": releases.SharedLink | releases.SharedFolder | releases.Links | releases.Revoked,
    "publish": releases.Published,
    "checkpoint": workspace.Checkpoint,
    "checkpoints": workspace.Checkpoints,
    "restore": workspace.Restored,
    "branches": workspace.Branches,
    "changes": workspace.Changes | workspace.Marks,
    "usage": workspace.Usage,
    "doctor": workspace.Examined,
    # An action's is that of one browser.
    "preview-errors": pages.Errors,
    "preview-logs": pages.Logs,
    "preview-network": pages.CallCounts,
    "preview-trace": pages.Calls,
    "preview-storage": pages.Stored,
    "preview-open": pages.Opened,
    "preview-navigate": pages.Navigated,
    "preview-tab": pages.Tabs,
    "preview-route": pages.Routed,
    "preview-describe": pages.Described,
    "preview-text": pages.PageText,
    "preview-screenshot": pages.Screenshot,
    "preview-click": pages.Clicked,
    "preview-type": pages.Typed,
    "preview-press": pages.Pressed,
    "preview-hover": pages.Hovered,
    "preview-scroll": pages.Scrolled,
    "preview-drag": pages.Dragged,
    "preview-select": pages.Selected,
    "preview-upload": pages.Uploaded,
    "preview-dialogs": pages.Dialogs,
    "preview-eval": pages.Evaluated,
    "preview-action": pages.ButtonPressed,
    "preview-command": pages.Triggered,
    "preview-menu": pages.Triggered,
    "preview-alarm": pages.Triggered,
    "preview-notification": pages.Triggered,
    "preview-omnibox": pages.Triggered,
    "preview-change": pages.Triggered,
    "preview-wait": pages.Waited,
    "preview-burst": pages.Burst,
    "preview-fill-sync": pages.Filled,
    "preview-restart": pages.Triggered,
    "preview-reset": pages.Reset,
    "preview-update": pages.Updated,
    "preview-suspend": pages.Suspended,
    "preview-cookie": pages.CookieSet,
    "preview-cookies": pages.Cookies,
    "expect-screenshot": pages.ScreenshotMet,
    # The DevTools routes.
    "console": pages.Console,
    "dom": pages.DomNode,
    "evaluate": pages.Evaluated,
    "click": pages.Clicked,
    "fill": pages.Typed,
    "network": pages.SeenRequests,
    "pages": pages.OpenPages,
    "reload": pages.Reloaded,
    "navigate": pages.Navigated,
}
_WITHOUT_A_BROWSER: Mapping[str, Any] = {"preview-navigate": pages.Fixtures, "navigate": pages.Fixtures}


class Document(TypedDict):
    """`schema` is the version of the JSON. Fields may be added within one version."""

    schema: int


class Printed(Document):
    """What the command would have printed in a shell, and its exit status."""

    output: str
    notices: list[str]
    exit_code: int


class Error(TypedDict):
    error: verdicts.Refusal


@dataclass(frozen=True)
class ReplySchemas:
    """Each refers to `named` by `REFERENCE`. `whole` and `in_one_browser` are by command."""

    named: dict[str, Schema]
    whole: dict[str, Schema]
    in_one_browser: dict[str, Schema]


def reply_schemas(commands: Iterable[Command]) -> ReplySchemas:
    by_name = {command.name: command for command in commands}
    types = {name: _type_of(command) for name, command in by_name.items()}
    every = dict.fromkeys([Document, Printed, Error, *types.values(), *_WITHOUT_A_BROWSER.values()])
    found, definitions = TypeAdapter.json_schemas(
        [(kind, "serialization", TypeAdapter(kind)) for kind in every], ref_template=REFERENCE + "{model}"
    )

    def whole(command: Command) -> Schema:
        own = found[types[command.name], "serialization"]
        if command.traits.action:
            engines = {"type": "object", "additionalProperties": own}
            own = {"type": "object", "properties": {"engines": engines}, "required": ["engines"]}
        if other := _WITHOUT_A_BROWSER.get(command.name):
            own = {"anyOf": [own, found[other, "serialization"]]}
        return {"allOf": [{"$ref": REFERENCE + ("Document" if command.traits.route else "Printed")}, own]}

    return ReplySchemas(
        definitions["$defs"],
        {name: whole(command) for name, command in by_name.items()},
        {name: found[types[name], "serialization"] for name, command in by_name.items() if command.traits.action},
    )


def _type_of(command: Command) -> Any:
    return REPLY_TYPES.get(command.name) or (pages.Met if command.group == EXPECTATIONS else dict[str, Any])
