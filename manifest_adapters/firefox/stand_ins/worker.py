"""What a service worker's code expects of its scope."""

from collections.abc import Iterator

from manifest_adapters.draft import Change, Draft
from manifest_adapters.paths import url_path
from manifest_adapters.wording import listing

_NEVER_FIRED = ("fetch", "push", "pushsubscriptionchange", "sync", "periodicsync", "backgroundfetchsuccess")
_LISTENERS = (r"""addEventListener\s*\(\s*["'`](\w+)["'`]""", rf"\.on({'|'.join(_NEVER_FIRED)})\s*=[^=]")


def provide_worker_globals(draft: Draft) -> Iterator[Change]:
    if draft.converted_worker is None or not draft.takes_stand_ins:
        return
    path = url_path(draft.converted_worker)
    draft.add_stand_in("worker-globals.js", "background", worker=draft.converted_worker, neverFired=_NEVER_FIRED)
    yield Change(
        f"A stand-in gives {path} what a worker has and an event page lacks: clients, registration, "
        "skipWaiting, the install and activate events, and URLs relative to its own file."
    )
    # No alias or minifier hides the name of a property of `navigator`.
    if draft.code.mentioning("serviceWorker"):
        draft.add_stand_in("worker-messages.js", "pages")
        yield Change("A stand-in gives the extension's pages navigator.serviceWorker, for messages to the background.")
    code = draft.code.reached_from([path])
    events = {event for pattern in _LISTENERS for event in code.captures(pattern)}
    if lost := [event for event in _NEVER_FIRED if event in events]:
        draft.listed_losses.update(lost)
        yield Change(
            f"The worker's listener for {listing(lost)} never runs: an event page has no such event.", "reduced"
        )
