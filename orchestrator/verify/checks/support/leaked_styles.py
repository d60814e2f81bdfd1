"""Whether a rule that was written for the extension's own elements also restyles the host page's.

Many extensions restyle pages on purpose. So a difference counts only with evidence of a leak, and none of a purpose.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from engines.page_looks import PageStyles, StyleRule
from orchestrator.verify.record.host_page import HostReading

_SAYS_IT_RESTYLES = re.compile(
    r"dark|night|theme|styl|skin|font|typeface|typograph|reader|readab|reading (mode|view)|contrast|zoom|larger|bigger"
    r"|dyslex|distraction|clutter|appearance|layout|\bcss|accessib|print|sepia|colou?r.?(blind|scheme)|\bhid(e|ing)",
    re.IGNORECASE,
)
_NAMES_SOMETHING = re.compile(r"[.#]|\[(?!type\b)")
_RESET = {"box-sizing", "margin-top", "padding-top"}
_WHOLE_PAGE = ("html", "html>body")
_PALE = re.compile(r"rgba\(.*, 0\)|rgb\((2[3-5]\d(, |\))){3}")


@dataclass(frozen=True)
class Leak:
    """`properties` differ on the element that `selector` finds. `value` is the first one's without the extension."""

    rule: StyleRule
    selector: str
    properties: tuple[str, ...]
    value: str
    value_now: str


def may_leak(styles: PageStyles) -> bool:
    """Whether the page is worth a look without the extension."""
    return any(rule.matched and rule.properties for rule in styles.rules)


def leaks(reading: HostReading, without: PageStyles) -> list[Leak]:
    styles = reading.styles
    if styles is None:
        return []
    pages_own = {rule.selector for rule in without.rules}
    rules = [rule for rule in styles.rules if rule.file or rule.selector not in pages_own]
    added = styles.elements.keys() - without.elements.keys()
    changes = [leak for rule in rules for leak in _changes_by(rule, styles, without)]
    if _recolours_the_page(styles, without) or any(one.rule.is_important and _is_generic(one) for one in changes):
        return []

    def serves_own_elements(rule: StyleRule) -> bool:
        return bool(added.intersection(rule.matched)) and "*" not in rule.selector

    # One rule for both an element that it added and one of the page's, as with a class that both use.
    shared = [one for one in changes if serves_own_elements(one.rule) and not one.rule.is_important]
    if any(one.value_now == "none" and one.properties[0] == "display" for one in changes if one not in shared):
        return []
    generic = [one for one in changes if _is_generic(one)]
    has_own_rules = any(
        serves_own_elements(rule) or (not rule.matched and reading.names_in_scripts.intersection(rule.names))
        for rule in rules
    )
    has_reset = any(_subjects_of(rule) >= {"*"} and _RESET.intersection(rule.properties) for rule in rules)
    if _SAYS_IT_RESTYLES.search(reading.about):
        return []
    is_for_own_elements = has_own_rules or (has_reset and bool(added))
    return [one for one in changes if one in shared or (is_for_own_elements and one in generic)]


def _changes_by(rule: StyleRule, styles: PageStyles, without: PageStyles) -> Iterator[Leak]:
    """At the first of the page's own elements that it matches and that differs in what it sets."""
    for path in rule.matched:
        now, before = styles.elements[path], without.elements.get(path)
        if before and now.selector:
            differing = tuple(one for one in rule.properties if now.values[one] != before.values[one])
            has_no_edges = {before.values["padding-left"], before.values["border-top-width"]} == {"0px"}
            differing = tuple(one for one in differing if not (one == "box-sizing" and has_no_edges))
            if differing:
                yield Leak(rule, now.selector, differing, before.values[differing[0]], now.values[differing[0]])
                return


def _subjects_of(rule: StyleRule) -> set[str]:
    """The tags that it styles wherever they are, with no class, id or attribute to narrow them."""
    parts = (part.strip() for part in rule.selector.split(",") if not _NAMES_SOMETHING.search(part))
    lasts = (re.split(r"[\s>+~]", part.replace(":root", "html"))[-1] for part in parts)
    return {re.split(r"[:\[]", last)[0] for last in lasts}


def _is_generic(change: Leak) -> bool:
    tag = re.split(r"[.#]", change.selector.rpartition(">")[2])[0]
    return bool(_subjects_of(change.rule) & {"*", tag})


def _recolours_the_page(styles: PageStyles, without: PageStyles) -> bool:
    """As a dark mode does. A framework gives the page a white background."""
    pairs = [
        (one.elements[path].values for one in (styles, without))
        for path in _WHOLE_PAGE
        if path in styles.elements.keys() & without.elements.keys()
    ]
    return any(
        now["filter"] != before["filter"]
        or (now["background-color"] != before["background-color"] and not _PALE.fullmatch(now["background-color"]))
        for now, before in pairs
    )
