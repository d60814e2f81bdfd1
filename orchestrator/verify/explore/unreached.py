"""What exploring did not reach, and why."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from orchestrator.harness.coverage import Coverage
from orchestrator.harness.network.site import is_fixture_host
from orchestrator.verify.explore.side import Side
from orchestrator.verify.explore.walk import OUT_OF_TIME, Walk
from orchestrator.verify.result import NotReached

_MOST_LISTED = 100
_NEEDS = {
    r"identity\.": "It needs a login.",
    r"runtime\.(connectNative|sendNativeMessage)": "It needs a native messaging host, which exploring never starts.",
    r"(desktopCapture|tabCapture|documentScan|printing|printerProvider|system\.storage)\.": "It needs a device.",
}
_CAUSED = re.compile(
    r"(action|pageAction|alarms|bookmarks|commands|contextMenus|cookies|declarativeNetRequest|devtools|downloads|history"
    r"|permissions|sidePanel|storage|webNavigation|webRequest|windows)\.|notifications\.on(Button|Cl)|omnibox\.onInput[SCE][thn]"
    r"|runtime\.on(Installed|Startup|Message|Connect)$|tabs\.on(Created|Updated|Activated|Highlighted|Removed)"
)


def not_reached(walk: Walk, side: Side, coverage: Coverage) -> tuple[NotReached, ...]:
    unmade = [NotReached(move.name, OUT_OF_TIME) for move in walk.agenda.pending if move.name]
    causes = [*_causes(walk, side), *(_unheard(walk) if coverage.ran != coverage.functions else ())]
    found = list(dict.fromkeys([*causes, *walk.missed, *unmade]))
    more = [NotReached(f"{len(found) - _MOST_LISTED} more", found[-1].why)] if len(found) > _MOST_LISTED else []
    return (*found[:_MOST_LISTED], *more)


def _causes(walk: Walk, side: Side) -> Iterator[NotReached]:
    for call in sorted(side.called):
        for sign, why in _NEEDS.items():
            if re.match(rf"chrome\.{sign}", call) and not call.endswith("Listener"):
                yield NotReached(f"What follows {call}", why)
    for host in sorted({urlsplit(url).netloc for url in side.unanswered}):
        yield NotReached(f"What follows an answer from {host}", "It needs that site. Answer for it with --route.")
    for host in sorted({urlsplit(url).netloc for url in side.placeholders if not is_fixture_host(url)}):
        yield NotReached(f"What it does on {host}", "It needs that site. Give one of its pages with --page.")
    for item, reason in side.menu_items_left.items():
        if ("menu", item) not in side.ever_offered:
            yield NotReached(f"The menu item {item}", f"{side.browser.title} offers it on no page of ours: {reason}.")
    for page, control in sorted(walk.controls_left):
        needs = "a login" if control == "password" else "a file of yours. Choose one in a scenario"
        yield NotReached(f"What follows the {control} field in {page}", f"It needs {needs}.")


def _unheard(walk: Walk) -> Iterator[NotReached]:
    for event in sorted(walk.listened):
        if not _CAUSED.match(event):
            yield NotReached(f"The listener for {event}", "No action of ours is sure to cause that event.")
