"""A package's scripts, searched by their bytes and parsed only where a search finds something."""

import re
from collections.abc import Iterator
from functools import cached_property

import tree_sitter_javascript
from tree_sitter import Node

from manifest_adapters.code import Code
from manifest_adapters.globs import glob_matches
from manifest_adapters.parse import ParsedManifest, parse_manifest, resolve_prefixes
from manifest_adapters.paths import url_path
from manifest_adapters.records import MANIFEST_FILE, Family, Manifest
from manifest_adapters.shapes import strings_at
from orchestrator.build.kinds import MEDIA, PAGES, SCRIPTS, is_code
from orchestrator.build.links.markup import read_page
from orchestrator.build.links.urls import target_of
from orchestrator.build.package import Build
from orchestrator.lint.findings import place_at
from orchestrator.lint.scripts.names import ancestors
from orchestrator.lint.scripts.script import Script
from orchestrator.review.findings import Site

_INLINE_SCRIPT = re.compile(rb"<!--.*?-->|<script\b[^>]*>(.*?)</script", re.DOTALL | re.IGNORECASE)
_NPM_PACKAGE = re.compile(r".*node_modules/((?:@[^/]+/)?[^/]+)/")
_STAND_IN = re.compile(r"(firefox|chromium)-stand-ins(-\d+)?/")
_IN_A_NAME = re.compile(rb"[\w$]")


class Package:
    """The files that one store gets. Raises ManifestError if its manifest cannot be read."""

    def __init__(self, build: Build) -> None:
        self.build = build
        self.family = build.family
        self.manifest = build.manifest
        self._written: ParsedManifest = parse_manifest(build.source.files[MANIFEST_FILE])
        self._parsed: dict[str, Script] = {}
        self._by_root: dict[int, str] = {}

    @cached_property
    def scripts(self) -> dict[str, bytes]:
        """A page counts as its inline scripts, each at its own offset. The adapter's stand-ins are left out."""
        files = self.build.files
        inline = {name: _inline_scripts(files[name]) for name in self.pages}
        names = (name for name in files if name.lower().endswith(SCRIPTS) or self._is_loaded_as_a_script(name))
        own = {name: files[name] for name in names if not _STAND_IN.match(name)}
        found = own | {name: code for name, code in inline.items() if code.strip()}
        # A search gives first what the extension is seen to load.
        return dict(sorted(found.items(), key=lambda pair: pair[0] not in self.build.users))

    @cached_property
    def pages(self) -> list[str]:
        return [name for name in self.build.files if name.lower().endswith(PAGES)]

    def written_for(self, family: Family) -> Manifest:
        """The manifest as the author wrote it, before it was adapted."""
        return resolve_prefixes(self._written.data, family)

    def holds(self, text: str) -> bool:
        """Whether any of its code or data has this text, in either case."""
        return any(text.lower().encode() in content for content in self._lower_case)

    def find(self, pattern: str, *, within: Node | None = None) -> Iterator[Node]:
        """The smallest node around each match, or around its group. A match starts no word in its middle.

        Comments are passed over. A pattern that starts with plain text is sought far more quickly.
        """
        sought = re.compile(pattern.encode())
        for name in [self.file_of(within)] if within else self.scripts:
            code = self.scripts[name]
            for found in sought.finditer(code, *(within.byte_range if within else ())):
                start = found.start()
                if start and _IN_A_NAME.match(code, start) and _IN_A_NAME.match(code, start - 1):
                    continue
                node = self._script(name).root.descendant_for_byte_range(*found.span(sought.groups and 1))
                if node and node.type != "comment":
                    yield node

    def file_of(self, node: Node) -> str:
        *_, root = node, *ancestors(node)
        return self._by_root[root.id]

    def site_of(self, node: Node) -> Site:
        return self.site_in(self.file_of(node), node.start_byte)

    def site_in(self, name: str, offset: int) -> Site:
        file, line, column = self.build.source_place(name, *place_at(self.build.files[name], offset))
        package = _NPM_PACKAGE.match(file)
        return Site(file, line, column, package[1] if package else None)

    def site_of_key(self, *key_path: str | int) -> Site:
        """The nearest key above it, if it is not there."""
        lines = (self._written.line_of(key_path[:end], self.family) for end in range(len(key_path), 0, -1))
        return Site(self.build.compiled.shown(MANIFEST_FILE), next(filter(None, lines), None))

    @cached_property
    def sandboxed(self) -> frozenset[str]:
        """The sandboxed pages, and the scripts that nothing else loads."""
        patterns = [url_path(page) for _, page in strings_at(self.manifest, "sandbox.pages.[]")]
        pages = {page for page in self.pages if any(glob_matches(pattern, page) for pattern in patterns)}
        if not pages:
            return frozenset()
        in_manifest = ("background.service_worker", "background.scripts.[]", "content_scripts.[].js.[]")
        others = {url_path(name) for key in in_manifest for _, name in strings_at(self.manifest, key)}
        return frozenset(pages | (self._loaded_by(pages) - self._loaded_by(set(self.pages) - pages, *others)))

    def _is_loaded_as_a_script(self, name: str) -> bool:
        """A browser runs one whatever its suffix."""
        return name in self.build.users and not name.lower().endswith((*PAGES, *MEDIA, ".css", ".json", ".wasm"))

    def _loaded_by(self, pages: set[str], *scripts: str) -> set[str]:
        links = (target_of(link.url, page) for page in pages for link in read_page(self.build.files[page]).links)
        return set(Code.of(self.build.files).reached_from([*filter(None, links), *scripts]).paths)

    @cached_property
    def _lower_case(self) -> list[bytes]:
        files = self.build.files
        return [files[name].lower() for name in files if is_code(name) or name.endswith(".json")]

    def _script(self, name: str) -> Script:
        if name not in self._parsed:
            self._parsed[name] = Script(self.scripts[name], tree_sitter_javascript.language)
            self._by_root[self._parsed[name].root.id] = name
        return self._parsed[name]


def _inline_scripts(page: bytes) -> bytes:
    code = bytearray(b" " * len(page))
    for found in _INLINE_SCRIPT.finditer(page):
        if found[1] and found[1].strip():
            code[found.start(1) : found.end(1) + 2] = found[1] + b"\n;"
    return bytes(code)
