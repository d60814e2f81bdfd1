"""Compiles one folder again and again. When nothing has changed, that costs a stat of each file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from manifest_adapters.parse import parse_manifest
from manifest_adapters.records import MANIFEST_FILE, ManifestError
from orchestrator.build.compile.assembly import Assembly
from orchestrator.build.compile.bundler import Bundler, install_stamps
from orchestrator.build.compile.file_resolver import FileResolver
from orchestrator.build.compile.npm import Npm
from orchestrator.build.compile.packages import INSTALL_FAILED, Packages, Stamps, still_hold
from orchestrator.build.compile.project import Memory, Project
from orchestrator.build.compile.shipper import Shipper
from orchestrator.build.compiled import Compiled
from orchestrator.build.source import Location
from orchestrator.errors import BuildError

# These depend on the network, or on folders that the walk does not cover.
_MAY_MEND_UNSEEN = (INSTALL_FAILED, "not-built")


@dataclass(frozen=True)
class _Outcome:
    result: Compiled | BuildError
    near: object
    far: str | None
    stamps: Stamps

    def holds_for(self, project: Project) -> bool:
        return (
            self.near == _near(project)
            and (self.far is None or self.far == project.far.digest)
            and still_hold(self.stamps)
        )


class Compiler:
    def __init__(self, location: Location, env: Mapping[str, str], progress: Callable[[str], None]) -> None:
        self._location = location
        self._memory = Memory()
        npm = Npm(env, progress)
        self._packages = Packages(npm)
        self._bundler = Bundler(npm, self._packages)
        self._latest: _Outcome | None = None

    def compile(self) -> Compiled:
        """The same object for as long as nothing changes. Raises BuildError."""
        project = Project(self._location, self._memory)
        if self._latest is None or not self._latest.holds_for(project):
            self._latest = None
            self._latest = self._outcome(project)
        if isinstance(self._latest.result, BuildError):
            raise self._latest.result.with_traceback(None)
        return self._latest.result

    def close(self) -> None:
        self._bundler.close()

    def _outcome(self, project: Project) -> _Outcome:
        source = project.source
        try:
            manifest = None if source.is_finished else parse_manifest(source.files[MANIFEST_FILE]).data
        except ManifestError:
            manifest = None  # Packaging reports it, or leaves it to the browser.
        if manifest is None:
            return _Outcome(Compiled(source, source.files), _near(project), None, {})
        installs = install_stamps(project)
        shipper = Shipper(project, FileResolver(project, self._packages), self._bundler)
        result: Compiled | BuildError
        try:
            result = Assembly(shipper).run(manifest)
            self._bundler.keep_only(shipper.jobs)
        except BuildError as error:
            if any(each.code in _MAY_MEND_UNSEEN for each in (error, *error.others)):
                raise
            result = error
        stamps = installs | shipper.resolver.stamps
        for bundle in shipper.bundles:
            stamps |= bundle.stamps
        return _Outcome(result, _near(project), project.far.digest if shipper.jobs else None, stamps)


def _near(project: Project) -> object:
    source = project.source
    files = source.digest, source.contents.importable.digest, project.near.digest
    return files, source.reasons, source.patterns, source.prefix, source.notices, source.package_folders
