"""declarativeNetRequest: its reports of what it did, and older spellings in its rule files."""

import json
from collections.abc import Iterator
from contextlib import suppress

from manifest_adapters.draft import Change, Draft, provides
from manifest_adapters.firefox.csp import allow_own_files
from manifest_adapters.paths import file_path
from manifest_adapters.shapes import objects_at, strings_at
from manifest_adapters.wording import listing

FEEDBACK = ("onRuleMatchedDebug", "getMatchedRules", "setExtensionActionOptions")
RENAMED_CONDITIONS = {"domains": "initiatorDomains", "excludedDomains": "excludedInitiatorDomains"}
_PERMISSIONS = {"declarativeNetRequest", "declarativeNetRequestWithHostAccess"}


@provides(*(f"declarativeNetRequest.{name}" for name in FEEDBACK))
def provide_feedback(draft: Draft) -> Iterator[Change]:
    if (
        not draft.takes_stand_ins
        or _PERMISSIONS.isdisjoint(draft.strings("permissions"))
        or draft.ships("request-feedback.js")
    ):
        return
    if not (used := [name for name in FEEDBACK if draft.code.mentioning(name)]):
        return
    draft.add_stand_in("request-rules.js", "background")
    draft.add_stand_in("request-feedback.js", needs_background=True)
    added = ' The "webRequest" permission, which has no prompt, was added for it.'
    yield Change(
        f"A stand-in provides declarativeNetRequest's {listing(used)}, by matching each request against the rules."
        + (added if draft.require("permissions", "webRequest") else "")
    )
    yield from allow_own_files(draft, ("connect-src", "default-src"), "the stand-in reads the rule files")
    if {"<all_urls>", "*://*/*"}.isdisjoint(draft.strings("host_permissions")):
        yield Change(
            "In Firefox a rule's match is reported and counted only on sites that the extension has "
            "a host permission for. The rules themselves apply as before.",
            "reduced",
        )


def rename_conditions(draft: Draft) -> Iterator[Change]:
    for _, written in strings_at(draft.manifest, "declarative_net_request.rule_resources.[].path"):
        path = file_path(written)
        text = draft.source.get(path, b"")
        if path in draft.files or not any(f'"{name}"'.encode() in text for name in RENAMED_CONDITIONS):
            continue
        with suppress(ValueError, RecursionError):  # Firefox refuses it in its own words.
            rules = json.loads(text)
            conditions = [condition for _, condition in objects_at(rules, "[].condition")]
            found = [(each, old) for each in conditions for old in RENAMED_CONDITIONS if old in each]
            for condition, old in found:
                condition.setdefault(RENAMED_CONDITIONS[old], condition.pop(old))
            if found:
                draft.files[path] = json.dumps(rules).encode()
                yield Change(f"In {path}, domains became initiatorDomains: Firefox knows only the newer names.")
