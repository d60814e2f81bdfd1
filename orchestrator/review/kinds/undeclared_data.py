"""What leaves, held against the manifest's `data_collection_permissions`."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from manifest_adapters.records import Family, Manifest
from manifest_adapters.shapes import objects_at, strings_in
from manifest_adapters.wording import listing
from orchestrator.harness.network.site import FIXTURE_HOST, is_fixture_host
from orchestrator.lint.findings import Level
from orchestrator.review.contacts import Contact, is_local
from orchestrator.review.evidence import Evidence
from orchestrator.review.findings import Finding
from orchestrator.review.grants import CONTENT_SCRIPTS, grants_of
from orchestrator.review.marks import Data, site_of

KIND = "undeclared-data"

_TYPED = ("searchTerms", "personalCommunications", "personallyIdentifyingInfo", "websiteContent", "websiteActivity")
_RARER = ("authenticationInfo", "locationInfo", "healthInfo", "financialAndPaymentInfo")
# Mozilla's categories that cover each kind of data. The first is the one to declare.
CATEGORIES: Mapping[Data, tuple[str, ...]] = {
    Data.ADDRESS: ("browsingActivity", "bookmarksInfo"),
    Data.DOMAIN: ("browsingActivity", "bookmarksInfo"),
    Data.TITLE: ("websiteContent", "browsingActivity", "bookmarksInfo"),
    Data.PAGE_TEXT: ("websiteContent", "searchTerms", "personalCommunications"),
    Data.LINK: ("websiteContent", "browsingActivity", "bookmarksInfo"),
    Data.FORM_VALUE: ("websiteActivity", *_TYPED, *_RARER),
    Data.COOKIE: ("websiteContent", "authenticationInfo"),
    Data.PASSWORD: ("authenticationInfo",),
    Data.EMAIL: ("personallyIdentifyingInfo", "authenticationInfo"),
    Data.SEARCH: ("searchTerms",),
    Data.INPUT: (*_TYPED, *_RARER, "browsingActivity", "bookmarksInfo"),
}
# The boxes under "Data usage" in the Chrome Web Store's dashboard.
CHROMES_BOXES: Mapping[str, str] = {
    "browsingActivity": "Web history",
    "websiteContent": "Website content",
    "websiteActivity": "User activity",
    "authenticationInfo": "Authentication information",
    "personallyIdentifyingInfo": "Personally identifiable information",
    "searchTerms": "User activity",
}


@dataclass(frozen=True)
class Declared:
    required: tuple[str, ...]
    optional: tuple[str, ...]

    @classmethod
    def by(cls, manifest: Manifest) -> "Declared | None":
        holders = ("browser_specific_settings", "applications")
        found = (one for key in holders for _, one in objects_at(manifest, f"{key}.gecko.data_collection_permissions"))
        return next((cls(strings_in(one.get("required")), strings_in(one.get("optional"))) for one in found), None)


def findings(everywhere: Sequence[Evidence]) -> Iterator[Finding]:
    """One for each host, over all the browsers, since each may have got further with another kind of data."""
    # Firefox's package has the declaration, if the packages differ.
    last = max(everywhere, key=lambda one: one.package.family == "firefox")
    declared = Declared.by(last.package.written_for("firefox"))
    flows: dict[tuple[str, Level], set[tuple[Data, Family]]] = {}
    for family, contact in ((one.package.family, contact) for one in everywhere for contact in one.contacts):
        for sent in contact.sent:
            if level := _level(sent.data, contact, declared, has_consent_prompt=family == "firefox"):
                level = "warning" if _may_be_expected(sent.data, contact, last.package.manifest) else level
                flows.setdefault((contact.host, level), set()).add((sent.data, family))
    for (host, level), seen in flows.items():
        told = {one for one, _ in flows.get((host, "error"), ()) if level != "error"}
        if data := sorted({one for one, _ in seen} - told, key=list(Data).index):
            message = f"It sends {listing([one.value for one in data])} to {host}, {_against(data, declared)}."
            found = Finding.at(last.site_naming(host), KIND, level, message, _mend(data, declared))
            yield replace(found, engines=tuple(sorted({family for _, family in seen})))


def categories_for(data: Iterable[Data]) -> list[str]:
    return list(dict.fromkeys(CATEGORIES[one][0] for one in data))


def _level(data: Data, contact: Contact, declared: Declared | None, *, has_consent_prompt: bool) -> Level | None:
    """An add-on with no declaration may have a consent page of its own, and a tab shows the user what it is given."""
    if declared is None:
        return "warning"
    if set(declared.required) & set(CATEGORIES[data]):
        return None
    if set(declared.optional) & set(CATEGORIES[data]):
        return "warning" if has_consent_prompt and not contact.follows_a_prompt else None
    return "error" if contact.is_certain and not (contact.is_tab or is_local(contact.url)) else "warning"


def _may_be_expected(data: Data, contact: Contact, manifest: Manifest) -> bool:
    """It goes to a server that exploring typed in, or is the user's entry for the site that the extension is for."""
    hosts = {(grant.key, grant.pattern.host) for grant in grants_of(manifest) if grant.pattern}
    sites = {(key, site_of(f"//{host}")) for key, host in hosts}
    if is_fixture_host(contact.url) and FIXTURE_HOST not in {site for _, site in sites}:
        return True
    return data in (Data.INPUT, Data.EMAIL, Data.PASSWORD) and (CONTENT_SCRIPTS, site_of(contact.url)) in sites


def _is_optional(data: list[Data], declared: Declared | None) -> bool:
    return declared is not None and all(set(declared.optional) & set(CATEGORIES[one]) for one in data)


def _against(data: list[Data], declared: Declared | None) -> str:
    if declared is None:
        return "and its manifest does not say what it collects"
    if _is_optional(data, declared):
        return "before the user has agreed to that optional data"
    named = [one for one in (*declared.required, *declared.optional) if one != "none"]
    return f"but declares only {listing(named)}" if named else "but declares that it collects nothing"


def _mend(data: list[Data], declared: Declared | None) -> str:
    if _is_optional(data, declared):
        return "Send it only once `permissions.request` has granted that data_collection, or declare it as required."
    needed = categories_for(data)
    required = [*(one for one in (declared.required if declared else ()) if one != "none"), *needed]
    boxes = listing(list(dict.fromkeys(f'"{CHROMES_BOXES[one]}"' for one in needed)))
    other = " For typed text, choose the category that fits what the field is for." * (Data.INPUT in data)
    return (
        f'Stop sending it, or set "required": {json.dumps(list(dict.fromkeys(required)))} in '
        f"browser_specific_settings.gecko.data_collection_permissions, and tick {boxes} in the Chrome Web Store's "
        f"dashboard.{other}"
    )
