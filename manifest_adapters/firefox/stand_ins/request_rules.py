"""declarativeNetRequest: its reports of what it did, and older spellings in its rule files."""

import json
from collections.abc import Iterator
from contextlib import suppress

from manifest_adapters.draft import Change, Draft, provides
from manifest_adapters.firefox.csp import allow_own_files
from manifest_adapters.paths import file_path
from manifest_adapters.shapes import as_object, objects_at, strings_at
from manifest_adapters.wording import listing

FEEDBACK = ("onRuleMatchedDebug", "getMatchedRules", "setExtensionActionOptions")
RENAMED_CONDITIONS = {"domains": "initiatorDomains", "excludedDomains": "excludedInitiatorDomains"}
# Chromium ignores a name that it does not know, as Firefox does, so only these make the two differ.
_CHROMIUM_CONDITIONS = ("responseHeaders", "excludedResponseHeaders", "topDomains", "excludedTopDomains")
_RULES_NAMED = 5
_PERMISSIONS = {"declarativeNetRequest", "declarativeNetRequestWithHostAccess"}


@provides(*(f"declarativeNetRequest.{name}" for name in FEEDBACK))
def provide_feedback(draft: Draft) -> Iterator[Change]:
    if (
        not draft.takes_stand_ins
        or _PERMISSIONS.isdisjoint(draft.strings("permissions"))
        or draft.ships("request-feedback.js")
    ):
        return
    # An alias or a minifier keeps a method's name, and shipping without need would add a permission.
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


def fit_conditions(draft: Draft) -> Iterator[Change]:
    for _, written in strings_at(draft.manifest, "declarative_net_request.rule_resources.[].path"):
        path = file_path(written)
        text = draft.source.get(path, b"")
        names = (*RENAMED_CONDITIONS, *_CHROMIUM_CONDITIONS)
        if path in draft.files or not any(f'"{name}"'.encode() in text for name in names):
            continue
        with suppress(ValueError, RecursionError):  # Firefox refuses it in its own words.
            rules = json.loads(text)
            if changes := [*_rename_conditions(path, rules), *_drop_rules(path, rules)]:
                draft.files[path] = json.dumps(rules).encode()
                yield from changes


def _rename_conditions(path: str, rules: object) -> Iterator[Change]:
    conditions = [condition for _, condition in objects_at(rules, "[].condition")]
    found = [(each, old) for each in conditions for old in RENAMED_CONDITIONS if old in each]
    for condition, old in found:
        condition.setdefault(RENAMED_CONDITIONS[old], condition.pop(old))
    if found:
        yield Change(f"In {path}, domains became initiatorDomains: Firefox knows only the newer names.")


def _drop_rules(path: str, rules: object) -> Iterator[Change]:
    """Without its condition a rule would apply far more widely: "block PDFs" would block every page."""
    if not isinstance(rules, list):
        return
    lacking = [_lacking_conditions(rule) for rule in rules]
    if ids := [str(rule.get("id")) for rule, names in zip(rules, lacking, strict=True) if names]:
        rules[:] = [rule for rule, names in zip(rules, lacking, strict=True) if not names]
        which = listing(ids[:_RULES_NAMED] + [f"{len(ids) - _RULES_NAMED} more"] * (len(ids) > _RULES_NAMED))
        conditions = listing(dict.fromkeys(name for names in lacking for name in names))
        yield Change(
            f"Dropped from {path} the {'rules' if ids[1:] else 'rule'} with id {which}: Firefox lacks the condition "
            f"{conditions}, and would apply a rule without it.",
            "reduced",
        )


def _lacking_conditions(rule: object) -> list[str]:
    condition = as_object(as_object(rule).get("condition"))
    return [name for name in _CHROMIUM_CONDITIONS if condition.get(name)]
