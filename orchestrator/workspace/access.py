"""Which paths a caller other than the user may name."""

import os
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path

from orchestrator.errors import Refusal
from orchestrator.text import shown
from orchestrator.workspace import exclusions
from orchestrator.workspace.settings import SETTINGS_FILE
from orchestrator.workspace.suite import read_suite

_SECRET = {
    exclusions.SECRETS: "files of secret settings are the user's alone",
    exclusions.PRIVATE_KEY: "private keys are the user's alone",
    exclusions.VERSION_CONTROL: "version control data is the user's alone",
}
_STATE = "orchestrator's own state is the user's alone"
_SETTINGS = f"{SETTINGS_FILE} decides what passes, so only the user changes it"
_BASELINE = "the baseline decides what passes, so only the user changes it"
_PROGRAMS = "a virtual environment holds programs that the user runs"
_MARKER = "that name marks a virtual environment, whose whole folder packages and checkpoints leave out"
_KEY_BYTES = 1 << 20


def data_folder(env: Mapping[str, str]) -> Path:
    """For what belongs to the user, and to no one workspace."""
    import platformdirs

    chosen = env.get("ORCHESTRATOR_DATA", "").strip()
    return Path(chosen).expanduser().absolute() if chosen else platformdirs.user_data_path("extension-orchestrator")


class Access:
    """A path is judged both as it is written and by where its links lead."""

    def __init__(self, workspace: Path, env: Mapping[str, str]) -> None:
        from engines.discover import cache_dir

        self.workspace = _real(workspace)
        ours = [_real(folder) for folder in (data_folder(env), cache_dir())]
        self._ours = [folder for folder in ours if folder.is_relative_to(self.workspace)]
        # What `.env` or the settings file links to is that file, under another name.
        self._links = {entry.name: _real(entry) for entry in self.workspace.iterdir() if entry.is_symlink()}

    def readable(self, written: str) -> Path:
        """The real path, or a refusal."""
        real = self._inside(written)
        if reason := self._secret(written, real):
            raise _refused(written, reason)
        return real

    def writable(self, written: str) -> Path:
        real = self.readable(written)
        for name in self._names(written, real):
            if name == SETTINGS_FILE:
                raise _refused(written, _SETTINGS)
            if name in exclusions.VIRTUAL_ENVIRONMENT_MARKERS:
                raise _refused(written, _MARKER)
        if self._is_the_baseline(real):
            raise _refused(written, _BASELINE)
        folders = [folder for folder in real.parents if self.workspace in folder.parents]
        if any(os.path.lexists(one / marker) for one in folders for marker in exclusions.VIRTUAL_ENVIRONMENT_MARKERS):
            raise _refused(written, _PROGRAMS)
        return real

    def _is_the_baseline(self, real: Path) -> bool:
        try:
            name = read_suite(self.workspace).baseline
        except Refusal:
            return False  # No verdict is given while the settings are wrong.
        return name is not None and str(_real(self.workspace / name)).casefold() == str(real).casefold()

    def _inside(self, written: str) -> Path:
        try:
            real = _real(self.workspace / written)
        except ValueError:
            raise Refusal("bad-path", f"No file can be named {shown(written)}.") from None
        if not real.is_relative_to(self.workspace):
            raise Refusal("not-allowed", f"Only the user may name {shown(written)}, which is outside the workspace.")
        return real

    def _secret(self, written: str, real: Path) -> str | None:
        for name in self._names(written, real):
            if reason := _STATE if name == ".orchestrator" else _SECRET.get(exclusions.reason_for_name(name) or ""):
                return reason
        paths = (real, Path(os.path.normpath(self.workspace / written)))
        if any(exclusions.is_named_as_credentials(os.path.relpath(path, self.workspace)) for path in paths):
            return _SECRET[exclusions.SECRETS]
        if any(real.is_relative_to(folder) for folder in self._ours):
            return _STATE
        if any(exclusions.is_private_key(name, _start_of(real)) for name in (real.name, Path(written).name)):
            return _SECRET[exclusions.PRIVATE_KEY]
        return None

    def _names(self, written: str, real: Path) -> Iterator[str]:
        """Folded, since many disks take .GIT for .git."""
        plain = Path(os.path.normpath(self.workspace / written))
        names = [name for name, target in self._links.items() if real.is_relative_to(target)]
        for path in (plain, real):
            names += path.relative_to(self.workspace).parts if path.is_relative_to(self.workspace) else ()
        return (unicodedata.normalize("NFKC", name).casefold() for name in names)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _start_of(path: Path) -> Iterator[bytes]:
    if os.path.isfile(path) and os.access(path, os.R_OK):  # noqa: PTH113
        with path.open("rb") as file:
            yield file.read(_KEY_BYTES)


def _refused(written: str, reason: str) -> Refusal:
    return Refusal("not-allowed", f"Only the user may name {shown(written)}: {reason}.")
