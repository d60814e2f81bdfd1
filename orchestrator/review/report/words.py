"""The phrases that the text, the JSON and the page share."""

from manifest_adapters.records import Family
from manifest_adapters.wording import listing
from orchestrator.review.contacts import Sent
from orchestrator.review.kinds.undeclared_data import CHROMES_BOXES, categories_for
from orchestrator.review.result import Review, SharedPermission
from orchestrator.text import counted

STORES: dict[Family, str] = {"chromium": "Chrome Web Store", "firefox": "addons.mozilla.org"}
STATUSES = {"used": "used", "not-seen": "not seen", "unused": "unused"}
LIMITS = (
    "Marks cannot follow data that is hashed, encrypted or cut into pieces, or that goes through a WebSocket, to a "
    "native program or to an --allow-host. Only the first 64 kB of a request's body are read."
)


def tally(review: Review) -> str:
    return ", ".join(counted(count, level) for level, count in review.counts.items() if count) or "no findings"


def what_ran(review: Review) -> str:
    runs = (
        f"{counted(one.moves_made, 'move')} in {one.browser.title}" + f" ({one.moves_left} left)" * bool(one.moves_left)
        for one in review.recordings
    )
    more = " A longer --budget makes more." * any(one.moves_left for one in review.recordings)
    return f"Exploring made {listing(runs)}.{more}"


def label_of(permission: SharedPermission) -> str:
    grant = permission.first.grant
    return grant.name + (" (optional)" if grant.is_optional else " (content script)" * (grant.key == "content_scripts"))


def sent_phrase(sent: Sent) -> str:
    return sent.data.value + (f" ({', '.join(sent.encodings)})" if sent.encodings else "")


def categories_sent(review: Review) -> list[str]:
    return categories_for(sent.data for host in review.hosts for sent in host.sent)


def boxes_to_tick(review: Review) -> list[str]:
    return list(dict.fromkeys(CHROMES_BOXES[one] for one in categories_sent(review)))
