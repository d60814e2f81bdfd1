"""How surely an extension can load each file of its folder, going by what its manifest and its code name."""

import posixpath
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from itertools import takewhile

from manifest_adapters.globs import glob_matches
from manifest_adapters.parse import parse_manifest, resolve_prefixes
from manifest_adapters.records import FAMILIES, MANIFEST_FILE, ManifestError
from manifest_adapters.references import references
from manifest_adapters.shapes import strings_at
from orchestrator.build.blobs import Blob
from orchestrator.build.kinds import MEDIA, PAGES, SCRIPT_SOURCES, SCRIPTS, SOURCES, stem_of, suffix_of
from orchestrator.build.links.strings import COMPUTED, Written, first_word, reader_of_strings

_ONLY_A_SUFFIX = re.compile(rf"[{COMPUTED}/._-]*(\.\w+)+")
_FOR_A_BROWSER = (*SCRIPTS, *PAGES, ".css", ".wasm", *MEDIA)
_IMPLIED = (*SCRIPTS, *SOURCES, ".json", ".css")
_WEB_ACCESSIBLE = ("web_accessible_resources.[]", "web_accessible_resources.[].resources.[]")
_PUBLIC = ("public", "../public")


class Reach(IntEnum):
    NONE = 0
    POSSIBLE = 1
    """It fits a name of which little is written, such as `name + ".js"`."""
    MATCHED = 2
    """It fits a name with a written start, such as `data/${name}.json`."""
    NAMED = 3
    LOADED = 4
    """It is named where a file is asked for."""
    NEVER = 5
    """No file has this: as a demand, it keeps a file out whatever names it."""


@dataclass(frozen=True)
class Reached:
    reach: Reach
    by: str


def reached_files(
    blobs: Mapping[str, Blob], demands: Mapping[str, Reach], is_ignored_folder: Callable[[str], bool]
) -> dict[str, Reached]:
    """A file with a demand ships only if it is reached that surely, and only then do the names in it count."""
    search = _Search(blobs, demands, is_ignored_folder)
    search.run()
    return search.reached


def _calls_extension_apis(code: bytes) -> bool:
    return re.search(rb"\.getURL\(|\bimportScripts\(", code) is not None


class _Search:
    def __init__(
        self, blobs: Mapping[str, Blob], demands: Mapping[str, Reach], is_ignored_folder: Callable[[str], bool]
    ) -> None:
        self.reached: dict[str, Reached] = {}
        self._blobs = blobs
        self._demands = demands
        self._is_ignored_folder = is_ignored_folder
        self._names = sorted(blobs)
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        self._folders: dict[str, set[str]] = defaultdict(set)
        """By their own name."""
        for name in self._names:
            self._by_stem[first_word(name)].append(name)
            while name := posixpath.dirname(name):
                self._folders[posixpath.basename(name)].add(name)
        self._first_words = {*self._by_stem, *map(first_word, self._folders)}
        self._pending: list[str] = []
        self._bases = {"", *(folder for folder in _PUBLIC if folder in self._folders.get("public", ()))}
        """The folders that any script's URL may count from."""
        self._pages: dict[str, set[str]] = defaultdict(set)
        """The folders of the pages and workers that load a script, since its URLs count from those."""
        self._words: set[str] = set()
        self._suffixes: dict[str, str] = {}
        """Those that end a computed name, each with a file that does so."""
        self._file_names: dict[str, str] = {}
        """Those that are written with no folder and are not found without one, each with a file that has it."""
        self._opened_folders: set[str] = set()

    def run(self) -> None:
        self._follow_manifest()
        for name, blob in self._blobs.items():
            # A user can open any page, and a script may be injected under a name that we cannot follow.
            is_script = name.endswith(SCRIPTS + SCRIPT_SOURCES)
            if name not in self._demands and (name.endswith(PAGES) or (is_script and blob.fact(_calls_extension_apis))):
                self._add([name], Reach.POSSIBLE, name)
        while self._pending:
            while self._pending:
                self._follow(self._pending.pop())
            self._join_parts()

    def _follow_manifest(self) -> None:
        self._add([MANIFEST_FILE], Reach.LOADED, MANIFEST_FILE)
        locales = (name for base in self._bases for name in self._below(posixpath.join(base, "_locales/")))
        self._add((name for name in locales if name.endswith("/messages.json")), Reach.LOADED, MANIFEST_FILE)
        with suppress(ManifestError):
            written = parse_manifest(self._blobs[MANIFEST_FILE].read()).data
            for manifest in (resolve_prefixes(written, family) for family in FAMILIES):
                for reference in references(manifest):
                    self._add(self._exactly(reference.path, self._bases, True), Reach.LOADED, MANIFEST_FILE)
                for _, glob in (found for key in _WEB_ACCESSIBLE for found in strings_at(manifest, key)):
                    self._follow_glob(glob.removeprefix("./").lstrip("/"))

    def _follow_glob(self, glob: str) -> None:
        reach = Reach.POSSIBLE if glob.startswith("*") else Reach.MATCHED
        for pattern in {posixpath.join(base, one) for base in self._bases for one in (glob, glob.replace("**/", ""))}:
            self._add(self._matching(pattern.replace("*", COMPUTED), True), reach, MANIFEST_FILE)

    def _follow(self, holder: str) -> None:
        # An extension may read its version from package.json, whose paths are for Node.
        if holder == "package.json" or not (read := reader_of_strings(holder)):
            return
        own = self.reached[holder].reach
        surest = Reach.LOADED if own >= Reach.NAMED else own
        folder = posixpath.dirname(holder)
        pages = self._pages[holder] or {folder}
        bases = {*self._bases, folder, *pages}
        strings = self._blobs[holder].fact(read)
        self._words |= strings.words
        whole = (one for key in sorted(self._first_words.intersection(strings.whole)) for one in strings.whole[key])
        for written in (*strings.partial, *whole):
            for names, reach in self._meanings(written, holder, bases):
                for name in names:
                    is_new_base = name.endswith(SCRIPTS + SOURCES) and not pages <= self._pages[name]
                    if is_new_base and reach >= Reach.NAMED and holder != MANIFEST_FILE:
                        self._pages[name] |= pages
                        self._pending += [name] * self._ships(name)
                    self._add([name], min(reach, surest), holder)
        if holder.endswith((*SCRIPTS, *PAGES)) and own >= Reach.NAMED:
            self._open_folder_of(holder)

    def _meanings(self, written: Written, holder: str, bases: set[str]) -> Iterator[tuple[Iterable[str], Reach]]:
        text = written.text
        if _ONLY_A_SUFFIX.fullmatch(text) and not self._exactly(text, bases, False):
            is_for_a_browser = text.endswith(_FOR_A_BROWSER)
            if written.is_loaded or is_for_a_browser or COMPUTED in text:
                self._suffixes.setdefault(suffix_of(text), holder)
            if written.is_loaded or is_for_a_browser:
                for base in bases:
                    yield self._matching(posixpath.join(base, COMPUTED + suffix_of(text)), False), Reach.POSSIBLE
            return
        # What comes before `/name` may as well be a server's address.
        is_vague = text.startswith(f"{COMPUTED}/") and not written.is_loaded
        if text.startswith(COMPUTED) and not text.startswith(f"{COMPUTED}/") and written.is_loaded:
            yield (name for base in bases for name in self._matching(_joined(base, text), False)), Reach.POSSIBLE
        has_lead, text = text.startswith(COMPUTED), text.lstrip(COMPUTED)
        if not text.strip(f"{COMPUTED}./"):
            return
        if names := self._exactly(text.rstrip(COMPUTED), bases, written.is_loaded):
            yield names, Reach.POSSIBLE if is_vague else Reach.LOADED if written.is_loaded else Reach.NAMED
        elif names := self._fitting(text, bases, written.is_loaded):
            yield names, Reach.POSSIBLE if is_vague else Reach.MATCHED
        elif has_lead or "/" in text.lstrip("./"):
            yield self._anywhere(text), Reach.POSSIBLE
        else:
            self._file_names.setdefault(text, holder)

    def _exactly(self, text: str, bases: Iterable[str], is_loaded: bool) -> list[str]:
        """An import may leave out the suffix, or name the compiled file for its source."""
        if first_word(text) not in self._first_words:
            return []
        paths = [_joined(base, text) for base in bases]
        if suffix_of(text) in (*SCRIPTS, ".css"):
            paths += [stem_of(path) + suffix for path in paths for suffix in SOURCES]
        elif is_loaded:
            partials = [posixpath.join(posixpath.dirname(path), f"_{posixpath.basename(path)}") for path in paths]
            stems = [*paths, *partials, *(f"{path}/index" for path in paths)]
            paths += [stem + suffix for stem in stems for suffix in _IMPLIED]
        return [path for path in paths if path in self._blobs]

    def _fitting(self, text: str, bases: Iterable[str], is_loaded: bool) -> list[str]:
        """The files that a computed name, or the name of a folder, may stand for."""
        start = text.partition(COMPUTED)[0]
        has_folder = "/" in start.lstrip("./")
        if COMPUTED in text:
            pattern = text + COMPUTED * text.endswith("/") if has_folder or suffix_of(text) or is_loaded else None
        else:
            pattern = f"{text.rstrip('/')}/{COMPUTED}" if has_folder or is_loaded else None
        return (
            [name for base in bases for name in self._matching(_joined(base, pattern), has_folder)] if pattern else []
        )

    def _anywhere(self, text: str) -> list[str]:
        """Code may put a folder in front, which it keeps in a variable."""
        tail = text.lstrip("./")
        if first := tail.partition("/")[0] if "/" in tail else None:
            bases = [posixpath.dirname(folder) for folder in self._folders.get(first, ())]
            return self._exactly(tail, bases, True) or self._fitting(tail, bases, False)
        return [name for name in self._by_stem.get(first_word(tail), ()) if name.endswith(f"/{tail}")]

    def _matching(self, pattern: str, crosses_folders: bool) -> Iterator[str]:
        """As in a shell, a computed part does not stand for a hidden name."""
        start = pattern.partition(COMPUTED)[0]
        crosses_folders |= pattern.endswith(f"/{COMPUTED}")
        for name in self._below(start):
            is_hidden = "/." in f"/{name}"[start.rfind("/") + 1 :] and "/." not in f"/{pattern}"[start.rfind("/") + 1 :]
            is_deep = not crosses_folders and name.count("/") > pattern.count("/")
            if not (is_hidden or is_deep) and glob_matches(pattern.replace(COMPUTED, "*"), name):
                yield name

    def _below(self, start: str) -> Iterator[str]:
        later = (self._names[at] for at in range(bisect_left(self._names, start), len(self._names)))
        return takewhile(lambda name: name.startswith(start), later)

    def _open_folder_of(self, name: str) -> None:
        """An ignored folder that code is loaded from is a build's or a library's, whose parts load each other."""
        parts = name.split("/")[:-1]
        folders = ("/".join(parts[:length]) + "/" for length in range(1, len(parts) + 1))
        folder = next(filter(self._is_ignored_folder, folders), None)
        if folder and folder not in self._opened_folders:
            self._opened_folders.add(folder)
            self._add((other for other in self._below(folder) if other.endswith(_FOR_A_BROWSER)), Reach.POSSIBLE, name)

    def _join_parts(self) -> None:
        """As in `${folder}/${name}.json`, where another string has the folder or the name."""
        for name in self._demands:
            *folders, last = name.split("/")
            if holder := self._file_names.get(last) or self._suffixes.get(suffix_of(name)):
                if folders and self._words.issuperset(folders):
                    self._add([name], Reach.MATCHED, holder)
                elif (not folders and stem_of(last) in self._words) or name.startswith(tuple(self._opened_folders)):
                    self._add([name], Reach.POSSIBLE, holder)

    def _add(self, names: Iterable[str], reach: Reach, by: str) -> None:
        for name in names:
            if name not in self.reached or self.reached[name].reach < reach:
                self.reached[name] = Reached(reach, by)
                self._pending += [name] * self._ships(name)

    def _ships(self, name: str) -> bool:
        return name in self.reached and self.reached[name].reach >= self._demands.get(name, Reach.NONE)


def _joined(base: str, path: str) -> str:
    """As in a browser, `..` stops at the root."""
    joined = posixpath.normpath(f"/{base.removeprefix('../')}/{path}").lstrip("/")
    return "../" * (base.startswith("../") and joined.startswith("public/")) + joined
