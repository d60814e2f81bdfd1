"""Rules and listeners that take a site's security headers away. Mozilla forbids it; Google's rules do not name it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from tree_sitter import Node

from manifest_adapters.firefox.imports.syntax import parts_of, text_of
from manifest_adapters.paths import file_path
from manifest_adapters.shapes import objects_at, strings_at
from manifest_adapters.surfaces import permissions
from orchestrator.lint.findings import Level
from orchestrator.lint.scripts.names import ancestors
from orchestrator.lint.scripts.script import field
from orchestrator.review.code.flow import UNKNOWN, Flow, key_of
from orchestrator.review.code.package import Package
from orchestrator.review.evidence import Evidence
from orchestrator.review.findings import Finding, Site
from orchestrator.review.record.actions import TryHeaders

KIND = "weakened-headers"

_POLICY = "content-security-policy"
# Each header, with the values that protect no less than a site's own would.
_STRICT_VALUES = {
    _POLICY: "",
    "x-frame-options": "deny",
    "strict-transport-security": r"max-age=[1-9].*",
    "x-content-type-options": "nosniff",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-embedder-policy": "require-corp",
    "cross-origin-resource-policy": "same-origin",
    "permissions-policy": r"(?!.*\*).+",
}
_ANY_ORIGIN = "access-control-allow-origin"
_MEND = (
    "Leave the site's headers as they are: fetch from the background, or open the site in a tab in place of a frame."
)


def findings(evidence: Evidence) -> Iterator[Finding]:
    package = evidence.package
    grave: Level = "error" if package.family == "firefox" else "warning"
    lost = {
        name for step in evidence.steps if isinstance(step.action, TryHeaders) and step.is_done for name in step.result
    }
    told: set[tuple[str, str]] = set()
    for site, header, change, is_certain in (*_in_rule_files(package), *_in_rules_of_code(package)):
        if (site.file, header) not in told:
            told.add((site.file, header))
            level = grave if is_certain or header in lost else "warning"
            yield Finding.at(site, KIND, level, f"A rule {change} a site's {header} header.", _MEND)
    listeners = dict(_in_listeners(package))
    for header in sorted((lost | listeners.keys()) - {header for _, header in told}):
        site = listeners.get(header) or package.site_of_key("permissions")
        if header in lost:
            yield Finding.at(site, KIND, grave, f"A page that was sent with {header} lost its protection.", _MEND)
        else:
            message = f"A listener that can change a site's headers names {header}. It left our page's as it was."
            yield Finding.at(site, KIND, "note", message, f"If it removes or loosens that header on any site: {_MEND}")


def _weakening(header: str, operation: str, value: str) -> tuple[str, bool] | None:
    """The change as a verb, and whether it surely protects less."""
    if operation == "remove" and header in _STRICT_VALUES:
        return "removes", True
    if operation == "set" and header == _ANY_ORIGIN:
        return "sets", False
    if operation != "set" or header not in _STRICT_VALUES:
        return None
    if value and re.fullmatch(_STRICT_VALUES[header], value.strip(), re.IGNORECASE):
        return None
    # A policy of the extension's own may be stricter than the site's.
    is_open = not value.strip() or bool(re.search(r"unsafe-|\*|allowall|max-age=0", value, re.IGNORECASE))
    return "replaces", is_open and UNKNOWN not in value


def _in_rule_files(package: Package) -> Iterator[tuple[Site, str, str, bool]]:
    files = package.build.files
    for _, path in strings_at(package.manifest, "declarative_net_request.rule_resources.[].path"):
        content = files.get(name := file_path(path), b"")
        with suppress(ValueError, RecursionError):  # The browser says so.
            rules = json.loads(content) if b"responseHeaders" in content else []
            for _, change in objects_at(rules, "[].action.responseHeaders.[]"):
                header = str(change.get("header")).lower()
                if found := _weakening(header, str(change.get("operation")), str(change.get("value", ""))):
                    yield package.site_in(name, max(content.lower().find(f'"{header}"'.encode()), 0)), header, *found


def _in_rules_of_code(package: Package) -> Iterator[tuple[Site, str, str, bool]]:
    if not any(name.startswith("declarativeNetRequest") for name in permissions(package.manifest)):
        return
    flow = Flow(package)
    for key in package.find(r"""(operation)["']?\s*[:,}]"""):
        change = next((one for one in ancestors(key) if one.type == "object"), None)
        given = {key_of(pair): field(pair, "value") or pair for pair in parts_of(change)}
        if change is None or not {"header", "operation"} <= given.keys() or _is_for_requests(change):
            continue
        operations = [one.value for one in flow.texts(given["operation"])]
        # Such as `HeaderOperation.REMOVE`.
        operation = text_of(given["operation"]).rpartition(".")[2] if operations == [UNKNOWN] else operations[0]
        value = flow.texts(given["value"])[0].value if "value" in given else ""
        for header in flow.texts(given["header"]):
            if found := _weakening(header.value.lower(), operation.lower(), value):
                yield package.site_of(header.node), header.value.lower(), found[0], found[1] and len(operations) == 1


def _is_for_requests(change: Node) -> bool:
    return next((key_of(one) for one in ancestors(change) if one.type == "pair"), "") == "requestHeaders"


def _in_listeners(package: Package) -> Iterator[tuple[str, Site]]:
    if "webRequestBlocking" in permissions(package.manifest) and any(package.find("onHeadersReceived")):
        for header in _STRICT_VALUES:
            for node in package.find(f"(?i){header}(?![\\w-])"):
                if any(word in package.scripts[package.file_of(node)] for word in (b"responseHeaders", b"onHeaders")):
                    yield header, package.site_of(node)
                    break
