"""The messages that `__MSG_name__` placeholders stand for."""

import re

from manifest_adapters.commented_json import read_object
from manifest_adapters.records import Files, Manifest
from manifest_adapters.shapes import as_object, strings_at

PLACEHOLDER = re.compile(r"__MSG_([A-Za-z0-9@_]+?)__")


def default_messages_file(manifest: Manifest) -> str | None:
    locale = manifest.get("default_locale")
    return f"_locales/{locale}/messages.json" if isinstance(locale, str) and locale else None


def default_messages(manifest: Manifest, files: Files) -> dict[str, str]:
    """The default locale's texts by lower-case name. Raises ManifestError when its file cannot be read."""
    file = default_messages_file(manifest)
    if file is None or file not in files:
        return {}
    entries, _ = read_object(files[file], file)
    return {name.lower(): _text_of(as_object(entry)) for name, entry in entries.items()}


def _text_of(entry: dict[str, object]) -> str:
    contents = {str(path[1]).lower(): content for path, content in strings_at(entry, "placeholders.*.content")}
    return re.sub(
        r"\$([\w@]+)\$", lambda match: contents.get(match[1].lower(), match[0]), str(entry.get("message", ""))
    )


def messages_in(tag: str, manifest: Manifest, files: Files) -> dict[str, object]:
    """The entries that a browser in that language finds: its region's, then its language's, then the default ones."""
    parts = tag.split("-")
    folders = [manifest.get("default_locale"), *("_".join(parts[: count + 1]) for count in range(len(parts)))]
    found = (file for folder in folders if (file := f"_locales/{folder}/messages.json") in files)
    return {name.lower(): entry for file in found for name, entry in read_object(files[file], file)[0].items()}
