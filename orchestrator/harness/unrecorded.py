"""The requests that a recording lacks. They are our set-up's fault, and never the extension's."""

from urllib.parse import urlsplit

from orchestrator.harness.network.site import Site
from orchestrator.harness.network.traffic import Request, Traffic, purpose_of
from orchestrator.notes import Note
from orchestrator.text import counted, shortened

_NAMED = 10
_LONGEST_ADDRESS = 200


def unrecorded_notes(traffic: Traffic) -> list[Note]:
    """Scripts and data come first, since a page can do without its pictures."""
    requests = traffic.unrecorded
    names = sorted(requests, key=lambda name: (not _may_draw_a_page(requests[name]), name))
    notes = [Note(f"Not in the recording: {shortened(name, _LONGEST_ADDRESS)}", "eyes") for name in names[:_NAMED]]
    if more := len(names[_NAMED:]):
        notes.append(
            Note(f"Not in the recording: {counted(more, 'more request')}, which `preview-network` lists.", "eyes")
        )
    return notes


def lacked_by(page: str, moment: float, site: Site, traffic: Traffic) -> Request | None:
    """A request since that recorded page loaded that may have left it half drawn. Unknown hosts mostly serve ads."""
    if not site.shows_recording(page):
        return None
    domain = ".".join((urlsplit(page).hostname or "").split(".")[-2:])
    earlier = (one for one in (*traffic.requests, *traffic.under_way) if one.time <= moment)
    for request in sorted(earlier, key=lambda one: -one.time):
        host = urlsplit(request.url).hostname
        if request.status == 200 and purpose_of(dict(request.headers)) == "tab" and host == urlsplit(page).hostname:
            break
        is_the_sites = site.replay.has_origin_of(request.url) or f".{host}".endswith(f".{domain}")
        if request.is_unrecorded and is_the_sites and _may_draw_a_page(request):
            return request
    return None


def _may_draw_a_page(request: Request) -> bool:
    headers = dict(request.headers)
    if headers.get("sec-fetch-dest") == "script" or urlsplit(request.url).path.endswith((".js", ".mjs")):
        return True
    # No script can read the answer to a beacon. A socket is never recorded, and mostly brings later news.
    return request.is_from_a_script and headers.get("sec-fetch-mode") != "no-cors" and "upgrade" not in headers
