"""What exploring did not reach, and why."""

import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import urlsplit

from manifest_adapters.shapes import strings_in
from orchestrator.build.functions import authors_functions
from orchestrator.harness.coverage import Coverage
from orchestrator.harness.network.site import SITES_GUIDE, is_fixture_host
from orchestrator.text import counted
from orchestrator.verify.explore.finder import MoveFinder
from orchestrator.verify.explore.walk import OUT_OF_TIME, Walk
from orchestrator.verify.result import NotReached

_MOST_LISTED = 100
# With less than this share of its functions run, what it lacked is taken to be what it is mainly for.
_LITTLE_OF_IT = 0.5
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


def not_reached(walk: Walk, coverage: Coverage) -> tuple[NotReached, ...]:
    if walk.finder is None:
        return ()
    lacked = list(_lacked(walk, walk.finder, coverage))
    main = next((one for one in lacked if one.is_main), None)
    found = [
        *filter(None, [main]),
        *(replace(one, is_main=False) for one in lacked if one is not main),
        *(one for needs, one in walk.finder.passed_over.items() if needs not in walk.finder.ever_offered),
        *_left_out(walk),
        *(_unheard(walk.finder) if coverage.ran != coverage.functions else ()),
        *walk.missed,
        *(NotReached(move.name, OUT_OF_TIME) for move in walk.agenda.pending if move.name),
    ]
    by_reason: dict[str, list[NotReached]] = {}
    for one in dict.fromkeys(found):
        by_reason.setdefault(one.why, []).append(one)
    return tuple(one for own in by_reason.values() for one in _cut(own))


def _cut(own: list[NotReached]) -> list[NotReached]:
    more = len(own) - _MOST_LISTED
    return [*own[:_MOST_LISTED], NotReached(f"{more} more", own[0].why)] if more > 0 else own


def _lacked(walk: Walk, finder: MoveFinder, coverage: Coverage) -> Iterator[NotReached]:
    """Each is marked if it may be the main thing."""
    scripts = authors_functions(finder.build)
    on_sites = {one for file in finder.visits.scripts_run for one in scripts.get(file, {}).values()}
    has_barely_run_there = len(on_sites & coverage.ran) < _LITTLE_OF_IT * len(on_sites)
    has_barely_run = len(coverage.ran) < _LITTLE_OF_IT * len(coverage.functions)
    placeholders = {url for trace in walk.traces for url in trace.placeholder_urls if not is_fixture_host(url)}
    main_host = urlsplit(finder.visits.main).netloc
    for host in sorted({urlsplit(url).netloc for url in placeholders}):
        why = f"It needs that site. Give one of its pages with --page or --har; see {SITES_GUIDE}."
        yield NotReached(f"What it does on {host}", why, has_barely_run_there and host == main_host)
    for call in sorted({call for trace in walk.traces for step in trace.steps for call in step.seen.calls}):
        for sign, why in _NEEDS.items():
            if re.match(rf"chrome\.{sign}", call) and not call.endswith("Listener"):
                yield NotReached(f"What follows {call}", why, has_barely_run)
    permitted = " ".join(strings_in(finder.build.manifest.get("host_permissions")))
    for host in sorted({urlsplit(url).netloc for trace in walk.traces for url in trace.unanswered_urls}):
        why = "It needs that site. Answer for it with --route."
        yield NotReached(f"What follows an answer from {host}", why, has_barely_run and host in permitted)


def _left_out(walk: Walk) -> Iterator[NotReached]:
    for first, *others in walk.agenda.left_out.values():
        what = f"{first.name}, and {counted(len(others), 'more move')} like it" if others else first.name
        yield NotReached(what, "Others with the same listeners, in the same part of the page, were used.")


def _unheard(finder: MoveFinder) -> Iterator[NotReached]:
    for event in sorted(finder.events):
        if not _CAUSED.match(event):
            yield NotReached(f"The listener for {event}", "No action of ours is sure to cause that event.")
