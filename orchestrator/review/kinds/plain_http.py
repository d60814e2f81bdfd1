"""Requests with no encryption, to another computer."""

import re
from collections.abc import Iterator

from manifest_adapters.wording import listing
from orchestrator.review.code.flow import Flow, arguments_of, call_of
from orchestrator.review.contacts import is_local
from orchestrator.review.evidence import Evidence
from orchestrator.review.findings import Finding

KIND = "plain-http"

_MEND = "Use https."
_NAMED_HOST = re.compile(r"(?:http|ws)://([\w-]+(?:\.[\w-]+)+)(?:[:/?]|$)")


def findings(evidence: Evidence) -> Iterator[Finding]:
    package, told = evidence.package, set[str]()
    plain = [one for one in evidence.contacts if one.url.startswith("http:") and not is_local(one.url)]
    for contact in sorted(plain, key=lambda one: not (one.sent and one.is_certain)):
        # An address that the package does not hold may be the page's or the user's own choice.
        is_its_choice = package.holds(f"http://{contact.host}") or package.holds(f"ws://{contact.host}")
        if contact.host not in told and (contact.sent or (is_its_choice and not contact.is_tab)):
            told.add(contact.host)
            data = listing([one.data.value for one in contact.sent]) if contact.sent else "a request"
            is_error = bool(contact.sent) and contact.is_certain and not contact.is_tab
            message = f"It sends {data} to {contact.host} over plain http."
            yield Finding.at(
                evidence.site_naming(contact.host), KIND, "error" if is_error else "warning", message, _MEND
            )
    flow = Flow(package)
    names = (
        name
        for sender in ("fetch", "sendBeacon", "WebSocket", "EventSource")
        for name in package.find(rf"({sender})\s*\(")
    )
    for call in filter(None, map(call_of, names)):
        for text in (text for address in arguments_of(call)[:1] for text in flow.texts(address)):
            if (found := _NAMED_HOST.match(text.value)) and found[1] not in told and not is_local(text.value):
                told.add(found[1])
                message = f"The code can send a request to {found[1]} over plain http."
                yield Finding.at(package.site_of(text.node), KIND, "warning", message, _MEND)
