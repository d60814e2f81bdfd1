"""A comparison of two versions or two recordings, as text, JSON and GitHub's job summary."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import Any

from engines.selector_uses import Traits
from orchestrator.errors import Exit
from orchestrator.notes import EXIT_OF, Note, Verdict
from orchestrator.reply import Reply
from orchestrator.reports.github.runner import WorkflowCommand, workflow_command
from orchestrator.reports.github.summary import MARKS, fenced, within_limit
from orchestrator.reports.places import Repository
from orchestrator.text import counted, hanging, indent, one_line, shortened
from orchestrator.verify.changes.change import Change, Compared, Comparison, Listed

_LONGEST_VALUE, _SHARED_START_KEPT, _MOST_STEPS_SHOWN, _MOST_ANNOTATIONS = 300, 40, 30, 10
_NOT_SHORTENED = "These steps could not be shortened. A longer --budget gives more time for that."


@dataclass(frozen=True)
class Group:
    """The changes that one list of steps shows. With no list, the manifests show them."""

    steps: tuple[str, ...] | None
    listed: tuple[Listed, ...]

    @property
    def title(self) -> str:
        if self.steps is None:
            return "In the manifest"
        return f"After {counted(len(self.steps), 'step')}" if self.steps else "On a new installation"

    @property
    def blocks(self) -> list[list[Listed]]:
        return blocks_of(self.listed)

    @property
    def remark(self) -> str | None:
        return None if all(one.best.is_shortened for one in self.listed) else _NOT_SHORTENED


def blocks_of(listed: Iterable[Listed]) -> list[list[Listed]]:
    """Those that can stand under one title."""
    blocks: dict[object, list[Listed]] = {}
    for one in listed:
        blocks.setdefault((one.change.kind, one.change.where, one.change.origin, *one.by_browser), []).append(one)
    return list(blocks.values())


def groups_of(comparison: Comparison, *, accepted: bool = False) -> list[Group]:
    by_steps: dict[tuple[str, ...] | None, list[Listed]] = {}
    for one in (one for one in comparison.listed if one.is_accepted == accepted):
        by_steps.setdefault(one.best.steps, []).append(one)
    groups = (Group(steps, tuple(listed)) for steps, listed in by_steps.items())
    return sorted(groups, key=lambda group: -1 if group.steps is None else len(group.steps))


def verdict_of(comparison: Comparison) -> Verdict:
    if any(not one.is_accepted for one in comparison.listed):
        return "FAIL"
    return "UNJUDGED" if any(run.stopped_by for run in comparison.runs) else "PASS"


def headline(comparison: Comparison) -> str:
    accepted = sum(one.is_accepted for one in comparison.listed)
    left, span = len(comparison.listed) - accepted, f"from {comparison.old} to {comparison.new}"
    besides = f", besides {accepted} accepted" if accepted else ""
    if verdict_of(comparison) == "UNJUDGED":
        return f"The comparison {span} is not complete{besides and f', with {accepted} accepted'}."
    if comparison.subject == "versions":
        return f"{counted(left, 'change') if left else 'No change'} {span}{besides}."
    losses = f"{left} {'loss' if left == 1 else 'losses'}" if left else "No loss"
    return f"{losses} in what the extension finds and does, {span}{besides}."


def extent_of(run: Compared) -> str:
    """How far one browser got."""
    parts = [
        run.stopped_by and f"{run.stopped_by.code}: {run.stopped_by.sentence}",
        run.moves_made and f"{counted(run.moves_made, 'move')} of exploring compared.",
        not (run.moves_made or run.stopped_by) and "Its pages were compared. Exploring found nothing to use.",
        run.moves_left and f"{run.moves_left} more were left when the budget ran out.",
        run.steps_left_out and f"Left out: {counted(run.steps_left_out, 'step')} that only one of the two can do.",
    ]
    return f"{run.browser.title}: {' '.join(part for part in parts if part)}"


def only_in(listed: Listed, comparison: Comparison) -> str | None:
    is_in_all = len(listed.by_browser) == len(comparison.runs)
    return None if is_in_all else f"Seen in {' and '.join(one.title for one in listed.by_browser)} only"


def location_of(change: Change) -> str:
    return Note("", file=change.origin.file, line=change.origin.line).location


def values_of(change: Change) -> tuple[str, str]:
    """A long start that both share would use up the room."""
    shared = len(commonprefix([change.old, change.new]))  # noqa: RUF071
    start = shared - _SHARED_START_KEPT if shared > _LONGEST_VALUE / 2 else 0
    old, new = (shortened("…" * bool(start) + value[start:], _LONGEST_VALUE) for value in (change.old, change.new))
    return old, new


def remarks_on(listed: Listed) -> Iterator[str]:
    change = listed.change
    if change.kind == "picture":
        yield "It looks different, with the same text and controls."
    if change.kind == "selector":
        yield f"It matched {_element(change.lost) if change.lost else 'in a frame'}, and now matches nothing."
        if nearest := next(filter(None, (one.nearest for one in listed.by_browser.values())), None):
            at = f", at {nearest.selector}" if nearest.selector else ""
            yield f"The nearest element is now {_element(nearest.traits)}{at}"
        elif change.lost:
            yield "The new page has no element like it."


def _element(traits: Traits) -> str:
    ids, classes = (" ".join(name[1:] for name in traits.names if name[0] == sign) for sign in "#.")
    pairs = [("id", ids), ("class", classes), *(one.split("=", 1) for one in traits.attributes[:3])]
    opening = " ".join([traits.tag, *(f'{name}="{value}"' for name, value in pairs if value)])
    return f"<{opening}>{traits.text[:40]}</{traits.tag}>"


def _told(block: Sequence[Listed], comparison: Comparison) -> str:
    change, browsers = block[0].change, only_in(block[0], comparison)
    about = ", ".join(filter(None, [location_of(change), one_line(change.where)]))
    lines = []
    for one in block:
        lines += [
            hanging(sign, value) for sign, value in zip(("- ", "+ "), values_of(one.change), strict=True) if value
        ]
        lines += remarks_on(one)
    title = f"{change.kind}{about and ': '}{about}{f' ({browsers})' if browsers else ''}"
    return "\n".join([title, indent("\n".join(lines))])


def _group_text(group: Group, comparison: Comparison) -> str:
    steps = group.steps or ()
    earlier = [f"… {counted(len(steps) - _MOST_STEPS_SHOWN, 'earlier step')}, which --json has"]
    shown = [*earlier * (len(steps) > _MOST_STEPS_SHOWN), *steps[-_MOST_STEPS_SHOWN:]]
    lines = [*(f"  > {one_line(line)}" for line in shown), *filter(None, [group.remark and f"  {group.remark}"])]
    return "\n".join([f"{group.title}:", *lines, *(indent(_told(one, comparison)) for one in group.blocks)])


def comparison_reply(comparison: Comparison) -> Reply:
    verdict = verdict_of(comparison)
    groups = (_group_text(group, comparison) for group in groups_of(comparison))
    text = "\n\n".join([*groups, "\n".join([*map(extent_of, comparison.runs), headline(comparison)])])
    data = {
        "verdict": verdict,
        "old": comparison.old,
        "new": comparison.new,
        "changes": list(map(_change_json, comparison.listed)),
        "engines": {run.browser.id: _run_json(run) for run in comparison.runs},
    }
    return Reply(text, data, Exit(EXIT_OF[verdict]))


def _change_json(listed: Listed) -> dict[str, Any]:
    change, best = listed.change, listed.best
    nearest = next(filter(None, (one.nearest for one in listed.by_browser.values())), None)
    of_a_selector = {
        "matched": change.lost and _element(change.lost),
        "nearest": nearest and {"selector": nearest.selector, "element": _element(nearest.traits)},
    }
    return {
        "kind": change.kind,
        "where": change.where,
        "old": change.old or None,
        "new": change.new or None,
        "file": change.origin.file,
        "line": change.origin.line,
        "steps": list(best.steps or ()),
        "engines": [browser.id for browser in listed.by_browser],
        "accepted": listed.is_accepted,
        **(of_a_selector if change.kind == "selector" else {}),
    }


def _run_json(run: Compared) -> dict[str, Any]:
    error = run.stopped_by and {"code": run.stopped_by.code, "message": run.stopped_by.sentence}
    return {"moves": run.moves_made, "moves_left": run.moves_left, "steps_left_out": run.steps_left_out, "error": error}


def comparison_summary(comparison: Comparison) -> str:
    command = "compare" if comparison.subject == "versions" else "site compare"
    accepted = "\n".join(
        _told(one, comparison) for one in blocks_of(one for one in comparison.listed if one.is_accepted)
    )
    return within_limit(
        [
            f"### orchestrator {command}: {MARKS[verdict_of(comparison)]}\n\n",
            fenced("\n".join([headline(comparison), *map(extent_of, comparison.runs)])),
            *(fenced(_group_text(group, comparison)) for group in groups_of(comparison)),
            *[f"\n<details><summary>Accepted</summary>\n\n{fenced(accepted)}\n</details>\n"] * bool(accepted),
        ]
    )


def comparison_annotations(comparison: Comparison, path: str, repository: Repository) -> list[WorkflowCommand]:
    """For the changes that have a line. `path` is the extension's."""
    lines = []
    for one in (one for one in comparison.listed if one.change.origin.file and not one.is_accepted):
        place = repository.place(path, Note("", file=one.change.origin.file, line=one.change.origin.line))
        title = f"Changed since {comparison.old}"
        lines.append(workflow_command("error", _told([one], comparison), file=place.file, line=place.line, title=title))
    return lines[:_MOST_ANNOTATIONS]
