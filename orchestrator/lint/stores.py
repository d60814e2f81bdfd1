"""What the Chrome Web Store and addons.mozilla.org turn away. docs/lint.md gives each rule's source."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from manifest_adapters.globs import glob_matches
from manifest_adapters.locales import PLACEHOLDER, default_messages
from manifest_adapters.parse import display_name
from manifest_adapters.paths import url_path
from manifest_adapters.records import MANIFEST_FILE, Family, Manifest, ManifestError
from manifest_adapters.shapes import select, strings_at
from orchestrator.build.kinds import PAGES
from orchestrator.build.links.markup import read_page
from orchestrator.lint.extension import Extension
from orchestrator.lint.findings import Finding, place_at
from orchestrator.lint.scripts.script import FROM_SERVER, scripts_of

_VERSION = re.compile(r"[0-9]{1,9}(\.[0-9]{1,9}){0,3}")
_SETTINGS = ("browser_specific_settings", "applications")
_NOT_EXTENSIONS = ("theme", "dictionaries", "langpack_id")


@dataclass(frozen=True)
class _Store:
    title: str
    max_lengths: Mapping[str, int]
    max_version_number: int | None = None
    """A store with this limit also refuses a version of all zeros."""
    own_checks: tuple[Callable[[Extension], Iterator[Finding]], ...] = ()


def store_faults(extension: Extension) -> Iterator[Finding]:
    store = _STORES[extension.family]
    yield from _long_texts(extension, store)
    yield from _version(extension, store)
    yield from _remote_code(extension)
    for check in store.own_checks:
        yield from check(extension)


def _long_texts(extension: Extension, store: _Store) -> Iterator[Finding]:
    messages: dict[str, str] = {}
    with suppress(ManifestError):  # The schema's findings say so.
        messages = default_messages(extension.manifest, extension.files)
    for key, longest in store.max_lengths.items():
        for key_path, written in strings_at(extension.manifest, key):
            length = len(PLACEHOLDER.sub(lambda found: messages.get(found[1].lower(), ""), written))
            if length > longest:
                message = f"The {key} has {length} characters, and {store.title} takes {longest}."
                yield extension.at_key(key_path, "store-text-length", "warning", message)


def _version(extension: Extension, store: _Store) -> Iterator[Finding]:
    for key_path, version in strings_at(extension.manifest, "version"):
        if not _VERSION.fullmatch(version):
            continue
        numbers = [int(part) for part in version.split(".")]
        if ".".join(map(str, numbers)) != version:
            fault = "The stores take no leading zeros in a version"
        elif store.max_version_number and not 0 < max(numbers) <= store.max_version_number:
            subject = store.title.replace("the ", "The ", 1)
            fault = f"{subject} takes numbers up to {store.max_version_number}, not all zero, in a version"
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


def _trademarks(extension: Extension) -> Iterator[Finding]:
    name = display_name(extension.manifest, extension.files) or ""
    words = " ".join(re.sub(r"[^\w\s]", "", name).lower().split())
    if re.search("firefox|mozilla", re.sub(" for (firefox|mozilla)$", "", words)):
        message = f'addons.mozilla.org refuses the name {name}: it may only end in "for Firefox".'
        yield extension.at_key(("name",), "store-name", "warning", message)


def _chrome_package(extension: Extension) -> Iterator[Finding]:
    for rule, file, message in chrome_store_faults(extension.manifest, extension.files):
        yield (
            extension.at_key(("key",), rule, "warning", message)
            if file == MANIFEST_FILE
            else Finding(rule, "warning", message, file)
        )


def chrome_store_faults(manifest: Manifest, names: Iterable[str]) -> Iterator[tuple[str, str, str]]:
    """Each as its rule, its file and its message."""
    if "key" in manifest:
        yield (
            "store-key",
            MANIFEST_FILE,
            "The Chrome Web Store refuses a first upload with a key: leave it out of that one.",
        )
    for name in names:
        if name.endswith(f"/{MANIFEST_FILE}"):
            yield (
                "store-second-manifest",
                name,
                f"The Chrome Web Store refuses a second manifest: rename or remove {name}.",
            )


_STORES: Mapping[Family, _Store] = {
    "chromium": _Store("the Chrome Web Store", {"name": 75, "description": 132}, 65535, (_chrome_package,)),
    "firefox": _Store("addons.mozilla.org", {"name": 45}, own_checks=(_gecko_settings, _trademarks)),
}
