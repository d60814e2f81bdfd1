"""The extension while rules are changing it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from manifest_adapters.code import Code
from manifest_adapters.parse import parse_manifest, resolve_prefixes
from manifest_adapters.paths import free_name
from manifest_adapters.records import MANIFEST_FILE, Effect, Family, Files, Manifest
from manifest_adapters.shapes import as_object, select, strings_in

Realms = Literal["background", "pages", "everywhere"]


@dataclass
class Draft:
    """Rules edit `manifest` and add to `files`. The author's files, `source`, are only read.

    `granted_anyway` holds the permissions that Firefox cannot be asked for, and whose APIs the package has;
    `lacking`, those that were dropped with their APIs.
    """

    source: Files
    manifest: Manifest
    family: Family
    files: dict[str, bytes] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)
    converted_worker: str | None = None
    stand_ins: dict[str, Realms] = field(default_factory=dict)
    stand_in_settings: dict[str, object] = field(default_factory=dict)
    listed_losses: set[str] = field(default_factory=set)
    """A stand-in reports any other loss when it happens."""
    needs_background: bool = False
    granted_anyway: set[str] = field(default_factory=set)
    lacking: set[str] = field(default_factory=set)

    @cached_property
    def code(self) -> Code:
        return Code.of(self.source)

    @cached_property
    def stand_in_folder(self) -> str:
        return free_name(f"{self.family}-stand-ins", self.source)

    def add_stand_in(
        self, script: str, realms: Realms = "everywhere", *, needs_background: bool = False, **settings: object
    ) -> None:
        """`script` is a file of stand_ins/js/, which reads the `settings` from its kit."""
        self.stand_ins[script] = realms
        self.stand_in_settings |= settings
        self.needs_background |= needs_background

    def ships(self, script: str) -> bool:
        """Whether the extension is an adapted package that has this stand-in already."""
        return any(path.startswith(f"{self.family}-stand-ins") and path.endswith(f"/{script}") for path in self.source)

    def strings(self, key: str) -> tuple[str, ...]:
        return strings_in(self.manifest.get(key))

    def require(self, key: str, name: str) -> bool:
        """Adds a permission to the list under `key`, and says whether it was missing."""
        listed = self.manifest.setdefault(key, [])
        if is_missing := isinstance(listed, list) and name not in listed:
            listed.append(name)
        return is_missing

    @property
    def is_v3(self) -> bool:
        return self.manifest.get("manifest_version") == 3

    @property
    def takes_stand_ins(self) -> bool:
        """Chromium runs no other extension, and only in version 3 is Firefox's `chrome` the same as its `browser`."""
        return self.is_v3 and not self.is_theme

    @cached_property
    def _written(self) -> Manifest:
        return resolve_prefixes(parse_manifest(self.source[MANIFEST_FILE]).data, "firefox")

    @property
    def is_written_for_firefox(self) -> bool:
        """Its author ships it to Firefox as it is. That is read from the source, since the rules add such keys."""
        if background := as_object(self._written.get("background")):
            return bool(background.get("scripts") or background.get("page"))
        return bool(select(self._written, "browser_specific_settings.gecko"))

    @property
    def is_written_for_firefox_alone(self) -> bool:
        """It has a background that Chromium does not run."""
        background = as_object(self._written.get("background"))
        return bool(background) and self.is_written_for_firefox and "service_worker" not in background

    @property
    def is_theme(self) -> bool:
        return isinstance(self.manifest.get("theme"), dict)


@dataclass(frozen=True)
class Change:
    message: str
    effect: Effect = "same"


Rule = Callable[[Draft], Iterable[Change]]


@dataclass(frozen=True)
class StandIn:
    """A rule that ships a stand-in. Lint and the explanations of errors learn its APIs from here."""

    rule: Rule
    apis: tuple[str, ...]
    without: tuple[str, ...]

    def __call__(self, draft: Draft) -> Iterable[Change]:
        return self.rule(draft)


def provides(*apis: str, without: Iterable[str] = ()) -> Callable[[Rule], StandIn]:
    """`apis` are namespaces or members, such as `notifications.update`. `without` are members that stay missing."""
    return lambda rule: StandIn(rule, apis, tuple(without))
