"""JSON that Chromium reads and Firefox refuses."""

import re
from collections.abc import Iterator

from manifest_adapters import commented_json
from manifest_adapters.draft import Change, Draft
from manifest_adapters.records import MANIFEST_FILE, ManifestError

_MESSAGES_FILE = re.compile(r"_locales/[^/]+/messages\.json")


def rewrite_as_plain_json(draft: Draft) -> Iterator[Change]:
    for file in (MANIFEST_FILE, *sorted(filter(_MESSAGES_FILE.fullmatch, draft.source))):
        data = draft.source[file]
        try:
            if not commented_json.needs_chromium_leniency(data):
                continue
            value, _ = commented_json.read_object(data, file)
        except (UnicodeDecodeError, ManifestError):
            continue  # Firefox refuses it in its own words.
        draft.files[file] = commented_json.write(value)
        yield Change(
            f"Rewrote {file} as plain JSON: Firefox refuses /* */ comments, and \\x or a line break in a string."
        )
