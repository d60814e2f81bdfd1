"""The permissions and hosts that a manifest asks for."""

from dataclasses import dataclass

from manifest_adapters.match_patterns import MatchPattern, looks_like_pattern, valid_patterns
from manifest_adapters.records import Manifest
from manifest_adapters.shapes import as_list, strings_at

_KEYS = ("permissions", "host_permissions", "optional_permissions", "optional_host_permissions")
CONTENT_SCRIPTS = "content_scripts"


@dataclass(frozen=True)
class Grant:
    """A permission's name or a match pattern, and where the manifest has it."""

    name: str
    key_path: tuple[str | int, ...]

    @property
    def key(self) -> str:
        return str(self.key_path[0])

    @property
    def is_optional(self) -> bool:
        return self.key.startswith("optional")

    @property
    def is_host(self) -> bool:
        return looks_like_pattern(self.name)

    @property
    def pattern(self) -> MatchPattern | None:
        return next(iter(valid_patterns((self.name,))), None)

    @property
    def is_every_site(self) -> bool:
        return bool(self.pattern and not self.pattern.host and self.pattern.schemes != ("file",))


def grants_of(manifest: Manifest) -> list[Grant]:
    found: dict[tuple[str | int, str], Grant] = {}
    for selector in (*(f"{key}.[]" for key in _KEYS), f"{CONTENT_SCRIPTS}.[].matches.[]"):
        for key_path, name in strings_at(manifest, selector):
            found.setdefault((key_path[0], name), Grant(name, tuple(key_path)))
    return list(found.values())


def without(manifest: Manifest, grant: Grant) -> Manifest:
    """One pattern for every site takes the others with it, since any of them brings the same prompt."""
    alike = {one.name for one in grants_of(manifest) if grant.is_every_site and one.is_every_site} | {grant.name}
    kept = [one for one in as_list(manifest.get(grant.key)) if not (isinstance(one, str) and one in alike)]
    return {**manifest, grant.key: kept}
