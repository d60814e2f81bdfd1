"""Ships one script or style sheet for one way of loading it, compiled if it must be."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from engines.errors import BrowserUnavailable
from manifest_adapters.records import Finding
from orchestrator.build.bundlers import own_bundler
from orchestrator.build.compile.bundler import Bundler
from orchestrator.build.compile.file_resolver import FileResolver
from orchestrator.build.compile.jobs import Bundle, Format, Job
from orchestrator.build.compile.needs import Needs
from orchestrator.build.compile.outputs import Outputs, Shipped, compiled_name
from orchestrator.build.compile.project import Project
from orchestrator.build.compile.replies import NEEDS_NODE
from orchestrator.build.kinds import PAGES, SCRIPT_SOURCES, SCRIPTS, STYLES, stem_of
from orchestrator.build.misplaced import not_built
from orchestrator.errors import BuildError, NotBuilt


@dataclass(frozen=True)
class Role:
    format: Format
    in_web_page: bool = False
    carries_style: bool = False
    """Set where we cannot make the loader load the script's CSS."""


def at_run_time(format: Format) -> Role:
    return Role(format, in_web_page=True, carries_style=True)


class Shipper:
    def __init__(self, project: Project, resolver: FileResolver, bundler: Bundler) -> None:
        self.project = project
        self.resolver = resolver
        self.outputs = Outputs(project, resolver)
        self.needs = Needs(project, resolver, self.outputs.files)
        self._bundler = bundler
        self.jobs: set[Job] = set()
        self.bundles: list[Bundle] = []
        self.errors: list[BuildError] = []
        self.findings: list[Finding] = []
        self.is_guessing = False
        """Whether the files now being shipped may well be unused, so that their faults only warn."""
        self.unread: deque[tuple[str, str]] = deque()
        """Shipped files whose own links are still to be followed, each with the page or worker that loads it."""
        self.latest: dict[str, Shipped] = {}
        self._shipped: dict[tuple[str, Role], Shipped] = {}

    @cached_property
    def own_bundler(self) -> str | None:
        return own_bundler(self.project.source.root)

    def ship(self, asked: str, role: Role | None, base: str = "", *, has_import_map: bool = False) -> Shipped | None:
        """None when there is no such file, or it does not compile. With no role, the file goes as it is."""
        source = self.resolver.find(asked)
        if source is None:
            return None
        if role is None or source.endswith(PAGES) or not source.endswith(_suffixes_for(role)):
            return self._keep([source], base)
        if (source, role) not in self._shipped:
            if plain := self._as_it_stands(source, role, has_import_map):
                self._shipped[source, role] = self._keep(plain, base)
            elif shipped := self._compile([source], compiled_name(source, asked), role, base):
                self._shipped[source, role] = self.latest[source] = shipped
        return self._shipped.get((source, role))

    def ship_together(self, sources: Sequence[str], page: str) -> Shipped | None:
        """A page's modules, as one: apart, each would have its own copy of whatever they share."""
        return self._compile(sources, f"{stem_of(page)}.modules.js", Role("module"), page)

    @contextmanager
    def noting_faults(self, name: str) -> Iterator[None]:
        try:
            yield
        except NotBuilt:
            # It is about the whole project, and no fault of this file's.
            raise
        except BuildError as error:
            if not self.is_guessing:
                self.errors.append(error)
            elif not any(NEEDS_NODE in each.message for each in (error, *error.others)):  # A tool of the project's.
                self.findings.append(Finding(f"Not compiled, and not seen to be used. {error.sentence}", name, None))
        except BrowserUnavailable as error:
            if not self.is_guessing:
                raise
            self.findings.append(Finding(f"Not compiled, and not seen to be used. {error}", name, None))

    def _as_it_stands(self, source: str, role: Role, has_import_map: bool) -> list[str] | None:
        if role.format in ("module", "either"):
            return self.needs.native_modules(source, has_import_map=has_import_map)
        needs = self.needs.as_style if role.format == "style" else self.needs.as_classic
        return None if needs(source) else [source]

    def _keep(self, names: Sequence[str], base: str) -> Shipped:
        self.outputs.kept.update(names)
        self.unread.extend((name, base) for name in names)
        return Shipped(names[0])

    def _compile(self, sources: Sequence[str], wanted: str, role: Role, base: str) -> Shipped | None:
        if self.own_bundler:
            if not self.is_guessing:
                raise not_built(self.project.source.root)
            return None
        job = Job(tuple(map(self.resolver.path_of, sources)), role.format, role.in_web_page)
        self.jobs.add(job)
        with self.noting_faults(sources[0]):
            bundle = self._bundler.bundle(self.project, job, may_install=not self.is_guessing)
            self.bundles.append(bundle)
            self.findings += bundle.findings
            shipped = self.outputs.add(sources[0], wanted, bundle, carries_style=role.carries_style)
            if role.format != "style":
                self.unread.append((shipped.name, base))
            return shipped
        return None


def _suffixes_for(role: Role) -> tuple[str, ...]:
    return STYLES if role.format == "style" else SCRIPTS + SCRIPT_SOURCES
