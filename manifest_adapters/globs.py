"""Wildcard text, where `*` is any run of characters and `?` is one."""

from collections import deque
from fnmatch import fnmatchcase


def glob_matches(glob: str, text: str, *, literal_question_mark: bool = False) -> bool:
    # fnmatch, unlike a plain regular expression, does not backtrack without end on many stars.
    escaped = glob.replace("[", "[[]")
    return fnmatchcase(text, escaped.replace("?", "[?]") if literal_question_mark else escaped)


def shortest_common_text(pattern: str, glob: str) -> str | None:
    """The shortest text that fits both. Only `*` is a wildcard in `pattern`."""
    texts = {(0, 0): ""}
    queue = deque(texts)
    while queue:
        i, j = position = queue.popleft()
        ours, theirs = pattern[i : i + 1], glob[j : j + 1]
        if not ours and not theirs:
            return texts[position]
        steps = []
        if ours == "*":
            steps.append(((i + 1, j), ""))
        if theirs == "*":
            steps.append(((i, j + 1), ""))
        if ours and theirs and (ours in ("*", theirs) or theirs in "*?"):
            character = ours if ours != "*" else theirs.replace("?", "a")
            steps.append(((i + (ours != "*"), j + (theirs != "*")), character))
        for following, character in steps:
            text = texts[position] + character
            if following not in texts or len(text) < len(texts[following]):
                texts[following] = text
                (queue.append if character else queue.appendleft)(following)
    return None
