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
    """An earlier request that may have left that recorded page half drawn. Those for unknown hosts are mostly ads."""
    if not site.shows_recording(page):
        return None
    domain = ".".join((urlsplit(page).hostname or "").split(".")[-2:])
    for request in sorted(traffic.unrecorded.values(), key=lambda one: -one.time):
        is_the_sites = site.replay.has_origin_of(request.url) or f".{urlsplit(request.url).hostname}".endswith(
            f".{domain}"
        )
        if request.time <= moment and is_the_sites and _may_draw_a_page(request):
            return request
    return None


def _may_draw_a_page(request: Request) -> bool:
    headers = dict(request.headers)
    if headers.get("sec-fetch-dest") == "script" or urlsplit(request.url).path.endswith((".js", ".mjs")):
        return True
    # No script can read the answer to a beacon.
    is_read = headers.get("sec-fetch-mode") != "no-cors" and headers.get("sec-fetch-dest") != "manifest"
    return is_read and purpose_of(headers) == "data"
