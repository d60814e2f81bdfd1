"""What the Chrome Web Store and addons.mozilla.org turn away. docs/lint.md gives each rule's source."""

import re
from collections.abc import Iterator
from contextlib import suppress

from manifest_adapters.globs import glob_matches
from manifest_adapters.locales import PLACEHOLDER, default_messages
from manifest_adapters.paths import url_path
from manifest_adapters.records import ManifestError
from manifest_adapters.shapes import select, strings_at
from orchestrator.build.kinds import PAGES
from orchestrator.build.links.markup import read_page
from orchestrator.lint.extension import Extension
from orchestrator.lint.findings import Finding, place_at
from orchestrator.lint.scripts.script import FROM_SERVER, scripts_of

_STORES = {"chromium": "the Chrome Web Store", "firefox": "addons.mozilla.org"}
_LONGEST = {"chromium": {"name": 75, "description": 132}, "firefox": {"name": 45}}
_LARGEST_IN_CHROME = 65535
_VERSION = re.compile(r"[0-9]{1,9}(\.[0-9]{1,9}){0,3}")
_SETTINGS = ("browser_specific_settings", "applications")
_NOT_EXTENSIONS = ("theme", "dictionaries", "langpack_id")


def store_faults(extension: Extension) -> Iterator[Finding]:
    yield from _long_texts(extension)
    yield from _version(extension)
    yield from _remote_code(extension)
    if extension.browser == "firefox":
        yield from _gecko_settings(extension)


def _long_texts(extension: Extension) -> Iterator[Finding]:
    messages: dict[str, str] = {}
    with suppress(ManifestError):  # The schema's findings say so.
        messages = default_messages(extension.manifest, extension.files)
    for key, longest in _LONGEST[extension.browser].items():
        for key_path, written in strings_at(extension.manifest, key):
            length = len(PLACEHOLDER.sub(lambda found: messages.get(found[1].lower(), ""), written))
            if length > longest:
                message = f"The {key} has {length} characters, and {_STORES[extension.browser]} takes {longest}."
                yield extension.at_key(key_path, "store-text-length", "warning", message)


def _version(extension: Extension) -> Iterator[Finding]:
    for key_path, version in strings_at(extension.manifest, "version"):
        if not _VERSION.fullmatch(version):
            continue
        numbers = [int(part) for part in version.split(".")]
        if ".".join(map(str, numbers)) != version:
            fault = "The stores take no leading zeros in a version"
        elif extension.browser == "chromium" and not 0 < max(numbers) <= _LARGEST_IN_CHROME:
            fault = f"The Chrome Web Store takes numbers up to {_LARGEST_IN_CHROME}, not all zero, in a version"
        else:
            continue
        yield extension.at_key(key_path, "store-version", "warning", f"{fault}: change {version}.")


def _remote_code(extension: Extension) -> Iterator[Finding]:
    def finding(url: str, file: str, place: tuple[int, int]) -> Finding:
        message = f"The stores take no code from a server: put a copy of {url.strip()[:200]} into the extension."
        return Finding("store-remote-code", "warning", message, file, *place)

    sandboxed = [url_path(page) for _, page in strings_at(extension.manifest, "sandbox.pages.[]")]
    for page, blob in extension.shipped(PAGES).items():
        if not any(glob_matches(pattern, page) for pattern in sandboxed):
            for link in blob.fact(read_page).links:
                if link.kind in ("classic", "module") and FROM_SERVER.match(link.url):
                    yield finding(link.url, page, place_at(blob.read(), link.start))
    for name, script in scripts_of(extension):
        for url, offset in script.remote_imports:
            yield finding(url, name, place_at(script.code, offset))


def _gecko_settings(extension: Extension) -> Iterator[Finding]:
    def found(key: str) -> list[tuple[str | int, ...]]:
        return [path for holder in _SETTINGS for path, _ in select(extension.manifest, f"{holder}.gecko.{key}")]

    for key_path in found("update_url"):
        message = "addons.mozilla.org lists no add-on that has an update_url: keep it only if you host the add-on."
        yield extension.at_key(key_path, "store-update-url", "warning", message)
    if not found("data_collection_permissions") and extension.manifest.keys().isdisjoint(_NOT_EXTENSIONS):
        message = (
            "A new add-on on addons.mozilla.org needs browser_specific_settings.gecko.data_collection_permissions, "
            'such as {"required": ["none"]}.'
        )
        yield extension.at_key(_SETTINGS[:1], "store-data-collection", "note", message)
