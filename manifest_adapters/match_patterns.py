"""Match patterns such as `*://*.example.com/*`, as Chromium reads them."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from manifest_adapters.globs import glob_matches

ALL_URLS = "<all_urls>"
DEFAULT_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443, "ftp": 21}

_WEB_SCHEMES = ("https", "http")
_AUTHORITY = re.compile(r"(?P<host>\[[0-9a-fA-F:.]+\]|[^:\[\]\s?#@\\]*)(?::(?P<port>\*|[0-9]{1,5}))?")


class InvalidPattern(ValueError):
    """Its text says what is wrong with the pattern."""


@dataclass(frozen=True)
class MatchPattern:
    """An empty `host` with `subdomains` is every host; a `port` of None is every port."""

    schemes: tuple[str, ...]
    host: str
    subdomains: bool
    port: int | None
    path: str

    def matches(self, url: str) -> bool:
        try:
            parts = urlsplit(url)
            port = DEFAULT_PORTS.get(parts.scheme) if parts.port is None else parts.port
        except ValueError:
            return False
        has_query = "?" in url.partition("#")[0]
        path = (parts.path or "/") + (f"?{parts.query}" if has_query else "")
        return (
            parts.scheme in self.schemes
            and self._covers_host(parts.hostname or "")
            and self.port in (None, port)
            and (self.path == f"{path}/*" or glob_matches(self.path, path, literal_question_mark=True))
        )

    def _covers_host(self, host: str) -> bool:
        host = _ascii_host(host)
        return host == self.host or (self.subdomains and (not self.host or host.endswith(f".{self.host}")))


def looks_like_pattern(text: str) -> bool:
    """Tells a host from an API name where a list holds both."""
    return text == ALL_URLS or "://" in text


def parse_pattern(text: str) -> MatchPattern:
    """Raises InvalidPattern."""
    if text == ALL_URLS:
        return MatchPattern((*DEFAULT_PORTS, "file"), "", True, None, "/*")
    scheme, separator, rest = text.partition("://")
    if not separator or not re.fullmatch(r"\*|[a-z][a-z0-9+.-]*", scheme):
        raise InvalidPattern("it must start with a scheme, such as https:// or *://")
    authority, slash, path = rest.partition("/")
    if scheme == "file" and rest:
        return MatchPattern(("file",), "", True, None, f"/{path if slash else authority}")
    if not slash:
        raise InvalidPattern("it needs a path after the host, such as /*")
    parts = _AUTHORITY.fullmatch(authority)
    if not parts or parts["host"] in ("", "*."):
        raise InvalidPattern("its host or port is missing or malformed")
    host = "" if parts["host"] == "*" else parts["host"].removeprefix("*.")
    if "*" in host:
        raise InvalidPattern("a * in the host must stand alone or come first, as in *.example.com")
    port = None if parts["port"] in (None, "*") else int(parts["port"])
    if port is not None and port > 65535:
        raise InvalidPattern("its port is above 65535")
    schemes = _WEB_SCHEMES if scheme == "*" else (scheme,)
    return MatchPattern(schemes, _ascii_host(host.strip("[]")), parts["host"].startswith("*"), port, f"/{path}")


def valid_patterns(texts: tuple[str, ...]) -> list[MatchPattern]:
    patterns = []
    for text in texts:
        try:
            patterns.append(parse_pattern(text))
        except InvalidPattern:
            continue
    return patterns


def _ascii_host(host: str) -> str:
    host = host.lower().rstrip(".")
    try:
        return host if host.isascii() else host.encode("idna").decode()
    except UnicodeError:
        return host
