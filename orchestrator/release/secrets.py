"""Refuses a zip that would hold a private credential."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from orchestrator.build.blobs import Tree
from orchestrator.build.kinds import MEDIA
from orchestrator.build.package import Build
from orchestrator.errors import Refusal
from orchestrator.release.credentials import Credential, credentials_in
from orchestrator.release.project import SourceFiles
from orchestrator.text import shown
from orchestrator.workspace.settings import SETTINGS_FILE

_MOST_NAMED = 10


@dataclass(frozen=True)
class Secret:
    """Where the author wrote it, from the folder that they named."""

    file: str
    line: int | None
    kind: str

    @property
    def sentence(self) -> str:
        return f"{shown(self.file)}{f':{self.line}' if self.line else ''} holds {self.kind}"


def secrets_in_package(build: Build) -> Iterator[Secret]:
    is_allowed, prefix = build.source.patterns.includes_by_name, build.source.prefix
    for name, found in _credentials(build.files, is_allowed):
        file, line, _ = build.source_place(name, found.line, found.column)
        if not is_allowed(file.removeprefix(prefix)):
            yield Secret(file, line, found.kind)


def secrets_in_source(source: SourceFiles) -> Iterator[Secret]:
    found = _credentials(source.files, source.patterns.includes_by_name)
    return (Secret(name, one.line, one.kind) for name, one in found)


def refuse_secrets(secrets: Iterable[Secret]) -> None:
    if refusal := refusal_for(secrets):
        raise refusal


def refusal_for(secrets: Iterable[Secret]) -> Refusal | None:
    if not (sentences := list(dict.fromkeys(secret.sentence for secret in secrets))):
        return None
    more = [f"and {len(sentences) - _MOST_NAMED} more"] * (len(sentences) > _MOST_NAMED)
    return Refusal(
        "secret-in-package",
        f"{'; '.join([*sentences[:_MOST_NAMED], *more])}. Whoever gets the zip could read and use that. Take it out, "
        f"or name the file in {SETTINGS_FILE}: under `exclude` to leave it out, or under `include` to ship it.",
    )


def _credentials(files: Tree, is_allowed: Callable[[str], bool]) -> Iterator[tuple[str, Credential]]:
    for name, blob in files.blobs.items():
        if not (name.lower().endswith(MEDIA) or is_allowed(name)):
            yield from ((name, found) for found in blob.fact(credentials_in))
