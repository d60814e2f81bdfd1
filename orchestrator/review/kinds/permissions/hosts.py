"""The use of a host permission, or of a content script's pattern."""

import re
from dataclasses import replace

from manifest_adapters.match_patterns import MatchPattern
from manifest_adapters.records import MANIFEST_FILE
from manifest_adapters.surfaces import permissions
from manifest_adapters.wording import listing
from orchestrator.build.kinds import PAGES
from orchestrator.review.code.flow import UNKNOWN, Flow, arguments_of, call_of
from orchestrator.review.evidence import Evidence
from orchestrator.review.grants import CONTENT_SCRIPTS, Grant, grants_of
from orchestrator.review.kinds.permissions.apis import GIVES_TABS, INJECTS, TAB_FIELDS, calling, serves_active_tab
from orchestrator.review.kinds.permissions.signs import Signs
from orchestrator.review.kinds.permissions.use import Use

# With one of these, the hosts say where it applies.
_APPLY_TO_HOSTS = {
    *("cookies", "declarativeNetRequest", "declarativeNetRequestWithHostAccess", "declarativeContent"),
    *("proxy", "userScripts", "webRequest"),
}
_CALLS_ON_HOSTS = r"cookies\.|webRequest\.|userScripts\.|proxy\.|(scripting|contentScripts)\.register"
_ON_TABS = ("executeScript", "insertCSS", "registerContentScripts", "contentScripts", "captureVisibleTab", "captureTab")
# Each can read from a site whose address we do not follow.
_OTHER_READERS = (
    "XMLHttpRequest",
    "EventSource",
    "WebSocket",
    "sendBeacon",
    "getImageData",
    "toDataURL",
    "toBlob",
    "iframe",
)
_MOST_HOSTS_NAMED = 5


def use_of_host(grant: Grant, evidence: Evidence, signs: Signs) -> Use:
    package, pattern = evidence.package, grant.pattern
    if grant.key == CONTENT_SCRIPTS:
        return Use("used", "A content script runs there.", (package.site_of_key(*grant.key_path),))
    if pattern is None or not set(pattern.schemes) & {"http", "https"}:
        return Use("not-seen", "No run reaches such addresses.")
    whole = replace(pattern, path="/*")  # A host permission's path is ignored.
    contacts = [one for one in evidence.contacts if not one.is_tab and whole.matches(one.url)]
    reached = sorted({one.host for one in contacts})
    was_shown = any(whole.matches(step.seen.host_url) for step in evidence.steps)
    calls = evidence.calls_like(f"{_CALLS_ON_HOSTS}|{INJECTS}") if was_shown else {}
    named = signs.of_words(re.escape(pattern.host)) if pattern.host else []
    scripts = [
        one for one in grants_of(package.manifest) if one.key == CONTENT_SCRIPTS and _overlap(one.pattern, pattern)
    ]
    if (reached or calls) and (not grant.is_optional or "permissions.request" in evidence.calls):
        asked = f"It sent requests to {listing(reached)}, first {contacts[0].when}." if contacts else ""
        reason = f"{asked} {calling(calls) if calls else ''}".strip()
        called = (r"\s*\.\s*".join(call.split(".")[:2]) for call in calls)
        sites = signs.sites([*named, *signs.of_words(*called)]) or tuple(map(evidence.site_naming, reached[:3]))
        is_broad = grant.is_every_site and not grant.is_optional and not any(one.is_every_site for one in scripts)
        return Use("used", reason, sites, calls, _narrower(reached, evidence, signs) if is_broad else None)
    if apis := sorted(permissions(package.manifest) & _APPLY_TO_HOSTS):
        return Use(
            "not-seen", f"No run was seen to use it, but it says where {listing(apis)} may act.", signs.sites(named)
        )
    if scripts:
        return Use("not-seen", "A content script runs there, which needs no host permission for that alone.")
    reads_tabs = any(signs.of_namespace("tabs")) or signs.of_words("onClicked", "onCommand", r"\.(tab)", r"\.(windows)")
    if (
        named
        or reached
        or signs.of_words(*_ON_TABS)
        or (reads_tabs and signs.of_words(*TAB_FIELDS))
        or _may_request(whole, evidence, signs)
    ):
        return Use("not-seen", "No run was seen to use it, but the code can.", signs.sites(named))
    return Use("unused", "No script sends a request there, injects into a tab or reads a tab's address.")


def _overlap(one: MatchPattern | None, other: MatchPattern) -> bool:
    def covers(wide: MatchPattern, narrow: MatchPattern) -> bool:
        return not wide.host or f".{narrow.host}".endswith(f".{wide.host}")

    return one is not None and (covers(one, other) or covers(other, one))


def _may_request(pattern: MatchPattern, evidence: Evidence, signs: Signs) -> bool:
    """False only if every address that it can ask for is written out, and is elsewhere."""
    files = evidence.package.build.files
    others = (files[name] for name in files if name.endswith((*PAGES, ".css", ".json")) and name != MANIFEST_FILE)
    if pattern.host and any(pattern.host.encode() in content for content in others):
        return True
    if signs.of_words(*_OTHER_READERS) or any(b"<iframe" in files[one] for one in evidence.package.pages):
        return True
    flow = Flow(evidence.package)
    for name in signs.of_words("(fetch)"):
        call = call_of(name)
        if call is None or not (addresses := arguments_of(call)[:1]):
            return True
        for text in flow.texts(addresses[0]):
            origin = re.match(rf"https?://[^/?{UNKNOWN}]+(?=[/?]|$)", text.value)
            if pattern.matches(f"{origin[0]}/") if origin else re.match(rf"{UNKNOWN}|https?:|//", text.value):
                return True
    return False


def _narrower(hosts: list[str], evidence: Evidence, signs: Signs) -> str | None:
    if permissions(evidence.package.manifest) & _APPLY_TO_HOSTS or evidence.calls_like(_CALLS_ON_HOSTS):
        return None
    uses_tabs = bool(evidence.calls_like(f"{INJECTS}|{GIVES_TABS}"))
    if (uses_tabs and not serves_active_tab(evidence, signs)) or len(hosts) > _MOST_HOSTS_NAMED:
        return None
    needed = ["activeTab"] * uses_tabs + [f"https://{host}/*" for host in hosts]
    return f"would have worked with {listing(needed)} alone"
