"""Which parts of a running extension load each file of its package."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Literal

from manifest_adapters.firefox.imports.calls import imports_in
from manifest_adapters.firefox.imports.syntax import Script
from manifest_adapters.paths import url_path
from manifest_adapters.records import Manifest
from manifest_adapters.references import Reference, references
from manifest_adapters.surfaces import declared_surfaces
from orchestrator.build.blobs import Blob
from orchestrator.build.kinds import PAGES, SCRIPTS, is_code
from orchestrator.build.links.imports import apparent_syntax
from orchestrator.build.links.markup import read_page, read_style
from orchestrator.build.links.mentions import Mention, mentions_in
from orchestrator.build.links.urls import target_of
from orchestrator.build.run_files import computed_suffixes

# `full` stands for the browser itself, and for any user that cannot be told.
User = Literal["frame", "content", "worker", "full"]


def users_of(
    manifest: Manifest, blobs: Mapping[str, Blob], bundled: Mapping[str, Sequence[str]], added: Container[str]
) -> dict[str, set[User]]:
    """A file that nothing is seen to load is absent.

    `bundled` gives the files that went into each bundle. The adapter's scripts, `added`, load nothing of their own.
    """
    surfaces = set(map(url_path, declared_surfaces(manifest).values()))
    users: dict[str, set[User]] = defaultdict(set)
    # With each file goes the page or worker that loaded it, since a script's URLs are relative to that.
    pending = [(found.path, user, found.path) for found in references(manifest) if (user := _user(found, surfaces))]
    seen = set()
    while pending:
        name, user, base = step = pending.pop()
        if name not in blobs or step in seen:
            continue
        seen.add(step)
        users[name].add(user)
        for part in bundled.get(name, ()):
            users[part].add(user)
        if name.endswith(PAGES):
            pending += [(target, user, name) for target in _linked(name, blobs[name])]
        elif name.endswith(".css"):
            pending += [(target, user, base) for target in _linked(name, blobs[name])]
        elif name.endswith(SCRIPTS) and name not in added:
            pending += [(target, user, base) for target in _imported(name, blobs[name])]
            pending += [(target, by, base) for target, by in _loaded_by_script(name, base, user, blobs, surfaces)]
    return dict(users)


def _user(reference: Reference, surfaces: set[str]) -> User | None:
    match reference.key_path[0]:
        case "background":
            return "worker"
        case "content_scripts":
            return "content"
        case "web_accessible_resources" | "sandbox":
            return None
    return "frame" if reference.kind == "page" and reference.path in surfaces else "full"


def _linked(name: str, blob: Blob) -> list[str]:
    markup = blob.fact(read_style if name.endswith(".css") else read_page)
    return [target for link in markup.links if (target := target_of(link.url, name))]


def _imported(name: str, blob: Blob) -> list[str]:
    return [target for found in blob.fact(apparent_syntax).imports if (target := target_of(found.specifier, name))]


def _loaded_by_script(
    name: str, base: str, user: User, blobs: Mapping[str, Blob], surfaces: set[str]
) -> Iterator[tuple[str, User]]:
    for mention in blobs[name].fact(mentions_in):
        for target in {target_of(mention.path, holder) for holder in ("", base, name)}:
            if target and target != name and target in blobs and (by := _mentioner(mention, target, user, surfaces)):
                yield target, by
    if user in ("worker", "content") and (suffixes := tuple(blobs[name].fact(computed_suffixes))):
        yield from ((other, user) for other in blobs if other.endswith(suffixes) and not is_code(other))
    if user == "worker" and blobs[name].fact(_imports_computed_scripts):
        yield from ((other, user) for other in blobs if other.endswith(SCRIPTS))


def _mentioner(mention: Mention, target: str, user: User, surfaces: set[str]) -> User | None:
    use = mention.use
    if use == "label":
        return None
    if target.endswith(PAGES) and user == "worker" and use != "fetch":
        # The worker only opens it, and an offscreen page or a tab outlives the worker.
        return None if target in surfaces else "full"
    may_be_injected = use in ("unknown", "url") and target.endswith((*SCRIPTS, ".css")) and user != "content"
    return "full" if use == "inject" or may_be_injected else user


def _imports_computed_scripts(code: bytes) -> bool:
    return b"importScripts" in code and any(found.url is None for found in imports_in(Script(code)))
