"""The package's pages that have a script and are no surface, and whether each can be opened directly."""

import posixpath
import re
from dataclasses import dataclass

from engines.base import file_of
from manifest_adapters.code import Code
from manifest_adapters.shapes import as_object
from manifest_adapters.surfaces import declared_surfaces
from orchestrator.build.kinds import PAGES, SCRIPTS
from orchestrator.build.links.markup import read_page
from orchestrator.build.links.urls import target_of
from orchestrator.build.package import Build

_READS_ITS_ADDRESS = re.compile(rb"location\.(search|hash)|[sS]earchParams|\bopener\b|\bparent\.")
_NEAR_THE_CALL = 400


@dataclass(frozen=True)
class PackagedPage:
    file: str
    reads_its_address: bool = False
    """Or its opener, so it may well fail when it is opened directly."""
    is_named: bool = True
    """Another of the package's files names it, so a user may get there."""
    why_not_opened: str | None = None


def packaged_pages(build: Build) -> dict[str, PackagedPage]:
    manifest, code = build.manifest, Code.of(build.files)
    declared = (*declared_surfaces(manifest).values(), as_object(manifest.get("background")).get("page"))
    others = {file_of(page) for page in declared if isinstance(page, str)}
    naming = Code(build.files, tuple(name for name in build.files if name.endswith((*SCRIPTS, *PAGES, ".json"))))
    sandboxed = str(as_object(manifest.get("sandbox")).get("pages"))
    in_devtools = Code(build.files, _scripts_of(build, declared_surfaces(manifest).get("devtools")))
    found = {}
    for page in (name for name in build.compiled.files if name.endswith(PAGES) and name not in others):
        if script := b"\n".join(build.files[path] for path in _scripts_of(build, page)):
            name = posixpath.basename(page)
            named_in = set(naming.mentioning(name).paths) - {page}
            reasons = {
                "The manifest puts it in a sandbox, where only another page can use it.": page in sandboxed,
                "It runs only inside DevTools.": bool(in_devtools.mentioning(name)),
                "It is an offscreen document, which only the extension can open.": _is_offscreen(name, code),
            }
            why_not = next((reason for reason, is_so in reasons.items() if is_so), None)
            found[page] = PackagedPage(page, bool(_READS_ITS_ADDRESS.search(script)), bool(named_in), why_not)
    return found


def _scripts_of(build: Build, page: str | None) -> tuple[str, ...]:
    if not page or (file := file_of(page) if page not in build.files else page) not in build.files:
        return ()
    linked = (target_of(link.url, file) for link in build.files.blobs[file].fact(read_page).links)
    return Code.of(build.files).reached_from(filter(None, linked)).paths


def _is_offscreen(name: str, code: Code) -> bool:
    creators, given = code.mentioning("createDocument").mentioning(name), re.escape(name)
    in_the_call = rf"(?s)createDocument\(.{{0,{_NEAR_THE_CALL}}}?{given}"
    return creators.has(in_the_call) or ("offscreen" in name.lower() and bool(creators))
