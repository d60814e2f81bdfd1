"""An offscreen document as a frame of the background page."""

from collections.abc import Iterator

from manifest_adapters.draft import Change, Draft, provides
from manifest_adapters.firefox.csp import allow_own_files
from manifest_adapters.firefox.permissions import take_permission
from manifest_adapters.shipping import PAGES
from manifest_adapters.wording import listing

_NEED_A_PROMPT = ("USER_MEDIA", "DISPLAY_MEDIA")


@provides("offscreen")
def provide_offscreen(draft: Draft) -> Iterator[Change]:
    if not (draft.takes_stand_ins and take_permission(draft, "offscreen")):
        return
    pages = sorted(path for path in draft.source if path.lower().endswith(PAGES))
    draft.add_stand_in("offscreen.js", needs_background=True, pages=pages)
    yield Change(
        'A stand-in provides chrome.offscreen, in place of the "offscreen" permission: '
        "the document is a frame of the background page, which stays awake until the document is closed."
    )
    for directives in (("frame-src", "child-src", "default-src"), ("frame-ancestors",)):
        yield from allow_own_files(draft, directives, "the offscreen document is a frame")
    if reasons := [reason for reason in _NEED_A_PROMPT if draft.code.mentioning(reason)]:
        yield Change(
            f"Firefox cannot ask for a camera, microphone or screen from a hidden page, so an offscreen document "
            f"for {listing(reasons)} may get no stream.",
            "reduced",
        )
