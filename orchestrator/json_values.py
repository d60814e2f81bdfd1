"""JSON values in messages and comparisons."""

import json

_LONGEST_QUOTE = 200


class Absent:
    """There is no such key, which is not the same as null."""


ABSENT = Absent()


def quoted(value: object) -> str:
    text = "nothing" if value is ABSENT else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}…"
