"""The declared content scripts, and the pages on which they run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product

from manifest_adapters.globs import glob_matches, shortest_common_text
from manifest_adapters.match_patterns import DEFAULT_PORTS, MatchPattern, valid_patterns
from manifest_adapters.paths import file_path
from manifest_adapters.records import Manifest
from manifest_adapters.shapes import objects_at, strings_in

_PREFERRED_HOST = "example.com"
_ANY_HOSTS = (_PREFERRED_HOST, f"www.{_PREFERRED_HOST}", "example.org", "example.test")
_SPARE_PORT = 8080
_MAX_CANDIDATES_PER_PATTERN = 2000
# What a browser would leave as it is. A pattern with a raw space or accent in its path matches no real URL.
_CANONICAL_URL = re.compile(r"https?://([a-z0-9_-]+(\.[a-z0-9_-]+)*|\[[0-9a-f:.]+\])(:\d+)?/[!$-;=?-\[\]-_a-z|~]*")
_DOT_SEGMENT = re.compile(r"[^?]*/\.\.?(/|\?|$)")


@dataclass(frozen=True)
class ContentScript:
    js: tuple[str, ...] = ()
    css: tuple[str, ...] = ()
    world: str = "ISOLATED"
    matches: tuple[str, ...] = ()
    exclude_matches: tuple[str, ...] = ()
    include_globs: tuple[str, ...] = ()
    exclude_globs: tuple[str, ...] = ()
    all_frames: bool = False

    def runs_on(self, url: str) -> bool:
        return (
            any(pattern.matches(url) for pattern in self._included)
            and not any(pattern.matches(url) for pattern in self._excluded)
            and (not self.include_globs or any(glob_matches(glob, url) for glob in self.include_globs))
            and not any(glob_matches(glob, url) for glob in self.exclude_globs)
        )

    def example_url(self) -> str | None:
        """An http(s) URL on which the script runs: on example.com and over https where it can be."""
        for pattern in sorted(self._included, key=_preference):
            for url in islice(self._candidates(pattern), _MAX_CANDIDATES_PER_PATTERN):
                if url and _CANONICAL_URL.fullmatch(url) and not _DOT_SEGMENT.match(url) and self.runs_on(url):
                    return url
        return None

    def _candidates(self, pattern: MatchPattern) -> Iterator[str | None]:
        path = _fill_segments(pattern.path)
        for glob in self.include_globs or ("*",):
            for origin in _origins(pattern, glob):
                # The later fillers are ways around an exclusion.
                for filler in ("*", "*page", "page/*x", "0*0/"):
                    yield shortest_common_text(origin + path.replace("*", filler), glob)
                yield shortest_common_text(origin + pattern.path, glob)

    @cached_property
    def _included(self) -> list[MatchPattern]:
        return valid_patterns(self.matches)

    @cached_property
    def _excluded(self) -> list[MatchPattern]:
        return valid_patterns(self.exclude_matches)


def content_scripts(manifest: Manifest) -> list[ContentScript]:
    return [
        ContentScript(
            js=tuple(map(file_path, strings_in(entry.get("js")))),
            css=tuple(map(file_path, strings_in(entry.get("css")))),
            world="MAIN" if entry.get("world") == "MAIN" else "ISOLATED",
            matches=strings_in(entry.get("matches")),
            exclude_matches=strings_in(entry.get("exclude_matches")),
            include_globs=strings_in(entry.get("include_globs")),
            exclude_globs=strings_in(entry.get("exclude_globs")),
            all_frames=entry.get("all_frames") is True,
        )
        for _, entry in objects_at(manifest, "content_scripts.[]")
    ]


def _fill_segments(path: str) -> str:
    """`/*/issues` means a page such as `/page/issues`, though `//issues` matches too."""
    return re.sub(r"(?<=/)\*(?=/)", "page", path)


def _preference(pattern: MatchPattern) -> tuple[bool, bool]:
    return pattern.host not in ("", _PREFERRED_HOST), "https" not in pattern.schemes


def _origins(pattern: MatchPattern, glob: str) -> Iterator[str]:
    glob_hosts, glob_port = _authority_in(glob)
    if not pattern.host:
        hosts = [*glob_hosts, *_ANY_HOSTS]
    elif pattern.subdomains:
        hosts = [pattern.host, f"www.{pattern.host}", f"sub.{pattern.host}"]
        hosts = [host for host in glob_hosts if f".{host}".endswith(f".{pattern.host}")] + hosts
    else:
        hosts = [f"[{pattern.host}]" if ":" in pattern.host else pattern.host]
    ports = [glob_port, _SPARE_PORT] if pattern.port is None else [pattern.port]
    schemes = [scheme for scheme in ("https", "http") if scheme in pattern.schemes]
    if pattern.port == DEFAULT_PORTS["http"]:
        schemes.reverse()
    for port, host, scheme in product(ports, hosts, schemes):
        yield f"{scheme}://{host}" + ("" if port in (None, DEFAULT_PORTS[scheme]) else f":{port}")


def _authority_in(glob: str) -> tuple[list[str], int | None]:
    """Hosts and a port that a glob seems to mean, so that `*.example.org/*` is not met in another site's path."""
    before, separator, after = glob.partition("://")
    host, _, port = (after if separator else before).partition("/")[0].partition(":")
    hosts = []
    if host.strip("*") and (separator or ("." in host and "/" in glob)):
        host = re.sub(r"\.\*$", ".com", host).replace("?", "a")
        hosts = [re.sub(r"(?<![^.])\*(?=\.)", "www", host).replace("*", ""), host.replace("*", "www.", 1).rstrip("*")]
    digits = re.match(r"[0-9]{1,5}", port.replace("?", "0"))
    return hosts, int(digits[0]) if digits else None
