"""Follows every link from the manifest, and puts the package together from what was shipped."""

from dataclasses import replace

from manifest_adapters.records import Manifest
from orchestrator.build.blobs import Blob, Tree
from orchestrator.build.compile.from_manifest import ship_manifest
from orchestrator.build.compile.from_markup import ship_links
from orchestrator.build.compile.from_scripts import ship_mentions
from orchestrator.build.compile.jobs import with_others
from orchestrator.build.compile.project import PUBLIC, is_settings_file
from orchestrator.build.compile.shipper import Shipper, at_run_time
from orchestrator.build.compiled import Compiled
from orchestrator.build.kinds import (
    PAGES,
    SCRIPT_SOURCES,
    SCRIPTS,
    SOURCES,
    STYLES,
    is_code,
    is_for_development,
    stem_of,
)
from orchestrator.build.links.imports import apparent_syntax
from orchestrator.build.run_files import Words, computed_suffixes
from orchestrator.build.source import Source

_OTHER_LOCK_FILES = ("yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb")
_INPUTS = (*SOURCES, ".json", *_OTHER_LOCK_FILES)


class Assembly:
    def __init__(self, shipper: Shipper) -> None:
        self._shipper = shipper
        self._project = shipper.project
        self._resolver = shipper.resolver
        self._outputs = shipper.outputs
        self._read: set[str] = set()
        self._doubtful: dict[str, None] = {}

    def run(self, manifest: Manifest) -> Compiled:
        """Raises BuildError, with every diagnostic."""
        ship_manifest(self._shipper, manifest)
        self._follow()
        if self._shipper.errors:
            raise with_others(self._shipper.errors)
        self._shipper.is_guessing = True
        self._ship_unnamed()
        return self._package()

    def _follow(self) -> None:
        shipper = self._shipper
        while shipper.unread:
            name, base = shipper.unread.popleft()
            if name in self._read:
                continue
            self._read.add(name)
            with shipper.noting_faults(name):
                if name.endswith((*PAGES, ".css")):
                    ship_links(shipper, name)
                elif name.endswith(SCRIPTS):
                    for other in ship_mentions(shipper, name, base):
                        # A page in a string is meant to be opened; a script's name may be a mere word.
                        if other.endswith(SCRIPTS):
                            self._doubtful[other] = None
                        else:
                            self._ship(other)

    def _ship(self, name: str) -> None:
        self._shipper.ship(name, at_run_time("style" if name.endswith(STYLES) else "either"))

    def _ship_unnamed(self) -> None:
        """Code may compute a name, or read it from data."""
        self._ship_doubtful()
        scripts = [self._blob(name) for name in self._read if name.endswith(SCRIPTS)]
        computed = {suffix for blob in scripts for suffix in blob.fact(computed_suffixes)}
        is_compiled = bool(self._shipper.bundles)
        if not is_compiled and ".js" not in computed:
            return
        suffixes = (*PAGES, *SOURCES, *SCRIPTS) if is_compiled else SCRIPT_SOURCES
        used = self._read.union(self._outputs.kept, self._shipper.latest, *self._outputs.bundled.values())
        names = [name for name in self._project.source.files if name.endswith(suffixes) and name not in used]
        # Pages first, since they tell how their scripts are loaded.
        for name in sorted(names, key=lambda name: not name.endswith(PAGES)):
            if name not in used and self._may_be_loaded(name, computed):
                made = len(self._outputs.bundled)
                self._ship(name)
                self._follow()
                self._ship_doubtful()
                if len(self._outputs.bundled) > made:
                    used.update(*self._outputs.bundled.values())

    def _ship_doubtful(self) -> None:
        while self._doubtful:
            name, _ = self._doubtful.popitem()
            if name not in self._read and name not in self._shipper.latest:
                self._ship(name)
                self._follow()

    def _may_be_loaded(self, name: str, computed: set[str]) -> bool:
        if name.endswith(SCRIPTS):
            syntax = self._resolver.blob(name).fact(apparent_syntax)
            return bool(syntax.imports) and not syntax.has_exports and not is_for_development(name)
        if is_for_development(name):
            return False
        if name.endswith(PAGES):
            return True
        if name.endswith(STYLES):
            return not name.rpartition("/")[2].startswith("_") and not self._resolver.holds(f"{stem_of(name)}.css")
        # A file with exports is a library, which only a computed import() would load by name.
        is_library = self._resolver.blob(name).fact(apparent_syntax).has_exports and ".js" not in computed
        return not is_library and not self._resolver.holds(f"{stem_of(name)}.js")

    def _blob(self, name: str) -> Blob:
        return self._outputs.files.get(name) or self._resolver.blob(name)

    def _package(self) -> Compiled:
        project, outputs, resolver = self._project, self._outputs, self._resolver
        source, is_compiled = project.source, bool(self._shipper.bundles)
        findings = tuple(dict.fromkeys(self._shipper.findings))
        if not (is_compiled or resolver.uses_public or resolver.borrowed):
            return Compiled(source, source.files, findings=findings)
        moved = {name: path for name, (path, _) in resolver.borrowed.items()}
        if is_compiled or resolver.uses_public:
            moved |= {name: path for name, path in project.public.items() if name not in source.files}
        files = {name: resolver.blob(name) for name in moved} | source.files.blobs
        if is_compiled:
            files = {
                name: blob for name, blob in files.items() if not (name.endswith(_INPUTS) and self._is_input(name))
            }
        files |= outputs.files | outputs.edited
        if (
            is_compiled
            and project.public
            and not any(blob.fact(Words).among({PUBLIC}) for name, blob in files.items() if is_code(name))
        ):
            spare = {path for path in moved.values() if project.name_of(path) not in outputs.kept}
            files = {name: blob for name, blob in files.items() if project.top + name not in spare}
        origins = {name: project.name_of(path) for name, path in moved.items()} | outputs.origins
        return Compiled(self._whole_source(), Tree(files), origins, outputs.maps, outputs.bundled, findings)

    def _is_input(self, name: str) -> bool:
        is_input = self._resolver.is_source(name) or is_settings_file(name) or name in _OTHER_LOCK_FILES
        return is_input and name not in self._outputs.kept

    def _whole_source(self) -> Source:
        """The source, with a digest that also covers what was taken from beside it, or imported and left out."""
        project = self._project
        used = {path: project.files[path] for bundle in self._shipper.bundles for path in bundle.inputs}
        if not project.top and used.keys() <= project.source.files.keys():
            return project.source
        beside = {**project.near.blobs, **used, "": Blob.of(project.source.digest.encode())}
        return replace(project.source, digest=Tree(beside).digest[:12])
