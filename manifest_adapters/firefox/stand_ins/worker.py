"""What a service worker's code expects of its scope."""

from collections.abc import Iterator

from manifest_adapters.draft import Change, Draft
from manifest_adapters.paths import url_path
from manifest_adapters.wording import listing

# Each begins with a word, which makes the search of a large bundle quick.
_GLOBALS = (
    "skipWaiting",
    "ServiceWorkerGlobalScope",
    r"clients(\s*\??\.\s*(claim|matchAll|get|openWindow)\b|\s*[,}:]\s*(=|\w+\s*}\s*=))",
    r"registration\s*\??\.\s*(scope|active|installing|waiting|showNotification)\b",
    r"self\.(clients|registration|serviceWorker)\b",
    r"globalThis\.(clients|registration|serviceWorker)\b",
)
_RELATIVE_URLS = ("fetch", "location", "Request(", "setIcon", "EventSource")
_LISTENERS = (r"""addEventListener\s*\(\s*["'`](\w+)["'`]""", r"on(install|activate|fetch|push)\s*=[^=]")
_PAGE_SIDE = r"serviceWorker\s*\??\.\s*(controller|ready|onmessage|addEventListener|getRegistration)"
_NEVER_FIRED = ("fetch", "push", "pushsubscriptionchange", "sync", "periodicsync", "backgroundfetchsuccess")


def provide_worker_globals(draft: Draft) -> Iterator[Change]:
    if draft.converted_worker is None or not draft.takes_stand_ins:
        return
    path = url_path(draft.converted_worker)
    code = draft.code.reached_from([path])
    has_messages = draft.code.mentioning("serviceWorker").has(_PAGE_SIDE)
    has_own_folder = "/" in path and bool(code.mentioning(*_RELATIVE_URLS))
    events = {event for pattern in _LISTENERS for event in code.captures(pattern)}
    if has_messages or has_own_folder or events & {"install", "activate"} or any(map(code.has, _GLOBALS)):
        draft.add_stand_in("worker-globals.js", "background", worker=draft.converted_worker)
        yield Change(
            f"A stand-in gives {path} what a worker has and an event page lacks: clients, registration, "
            "skipWaiting, the install and activate events, and URLs relative to its own file."
        )
    if has_messages:
        draft.add_stand_in("worker-messages.js", "pages")
        yield Change("A stand-in gives the extension's pages navigator.serviceWorker, for messages to the background.")
    if lost := [event for event in _NEVER_FIRED if event in events]:
        yield Change(
            f"The worker's listener for {listing(lost)} never runs: an event page has no such event.", "reduced"
        )
