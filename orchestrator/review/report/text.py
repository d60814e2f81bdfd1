"""A review for a terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence

from manifest_adapters.wording import listing
from orchestrator.lint.report import finding_row
from orchestrator.review.findings import Finding
from orchestrator.review.report.words import LIMITS, STATUSES, STORES, label_of, sent_phrase, tally, what_ran
from orchestrator.review.result import Host, Review
from orchestrator.text import columns, counted, hanging, indent, one_line

_MOST_OF_A_RULE, _MOST_SITES, _MOST_ROWS = 3, 3, 40


def review_text(review: Review) -> str:
    title = one_line(f"{review.name or review.path} {review.version}".strip())
    permissions = [
        (
            one_line(label_of(one)),
            STATUSES[one.use.status],
            one_line(" ".join([one.use.reason, _places(one.use.sites)])),
        )
        for one in review.permissions
    ]
    parts = [
        findings_text(review.findings),
        f"Permissions\n{indent(_table(permissions) or 'It asks for none.')}",
        f"Hosts contacted\n{indent(_table(list(map(_host_row, review.hosts))) or 'None.')}\n{indent(LIMITS)}",
        "\n".join([*(hanging("Not reviewed: ", gap) for gap in review.gaps), what_ran(review), *review.remarks]),
        f"{review.verdict} {title}: {tally(review)}.",
    ]
    return "\n\n".join(filter(None, parts))


def findings_text(findings: Sequence[Finding]) -> str:
    """The linters can give hundreds of warnings of one rule, so only their first are listed."""
    counts, lines = Counter[str](), []
    for finding in findings:
        counts[finding.rule] += not finding.mend and finding.level != "error"
        if counts[finding.rule] <= _MOST_OF_A_RULE:
            lines += [finding_row(finding), *map(indent, _advice(finding))]
    more = (f"{count - _MOST_OF_A_RULE} of {rule}" for rule, count in counts.items() if count > _MOST_OF_A_RULE)
    return "\n".join([*lines, *(f"--json and --html have more: {names}." for names in filter(None, [", ".join(more)]))])


def _advice(finding: Finding) -> Iterator[str]:
    if finding.mend:
        yield one_line(finding.mend)
    if finding.mend or finding.level == "error":
        yield from (f"{STORES[family]}: {address}" for family, address in finding.store_rules.items())


def _places(sites: Sequence[object]) -> str:
    return f"({', '.join(map(str, sites[:_MOST_SITES]))})" if sites else ""


def _host_row(host: Host) -> tuple[str, ...]:
    by_occasion: dict[str, list[str]] = {}
    for sent, when in host.sent.items():
        by_occasion.setdefault(when, []).append(sent_phrase(sent))
    what = "; ".join(f"{listing(data)}, {when}" for when, data in by_occasion.items())
    name = host.name + " (plain http)" * host.is_plain_http + " (in a tab)" * all(one.is_tab for one in host.contacts)
    return one_line(name), one_line(what or f"no marked data, {host.contacts[0].when}")


def _table(rows: Sequence[Sequence[str]]) -> str:
    more = f"\nand {counted(len(rows) - _MOST_ROWS, 'more row')}, in --json and --html" * (len(rows) > _MOST_ROWS)
    return columns(rows[:_MOST_ROWS]) + more
