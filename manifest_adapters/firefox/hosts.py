"""Match patterns that Firefox refuses, or accepts and then never matches."""

from collections.abc import Iterator
from typing import Any

from manifest_adapters.draft import Change, Draft
from manifest_adapters.match_patterns import ALL_URLS, DEFAULT_PORTS, MatchPattern, valid_patterns
from manifest_adapters.shapes import as_list, objects_at, spell, strings_in
from manifest_adapters.wording import listing

_SCHEMES = frozenset({*DEFAULT_PORTS, "file", "resource"})
_PATTERN_LISTS = (
    "permissions",
    "optional_permissions",
    "host_permissions",
    "optional_host_permissions",
    "content_scripts.[].matches",
    "content_scripts.[].exclude_matches",
    "web_accessible_resources.[].matches",
)


def keep_ports_with_globs(draft: Draft) -> Iterator[Change]:
    """A pattern with a port matches nothing in Firefox, but a glob sees the whole URL."""
    for path, script in objects_at(draft.manifest, "content_scripts.[]"):
        if with_port := _with_port(script.get("exclude_matches")):
            script["exclude_matches"] = [item for item in script["exclude_matches"] if item not in with_port]
            script["exclude_globs"] = as_list(script.get("exclude_globs")) + _globs(with_port)
            yield Change(
                f"Moved {listing(with_port)} to {spell(path)}.exclude_globs: Firefox's match patterns have no ports."
            )
        if (with_port := _with_port(script.get("matches"))) and not script.get("include_globs"):
            script["include_globs"] = _globs(strings_in(script["matches"]))
            script["matches"] = [_respell(item) if item in with_port else item for item in script["matches"]]
            yield Change(
                f"Moved the port of {listing(with_port)} to {spell(path)}.include_globs: "
                "Firefox's match patterns have no ports."
            )


def fit_patterns(draft: Draft) -> Iterator[Change]:
    """A pattern that Chromium refuses too is left for Firefox to refuse."""
    for selector in _PATTERN_LISTS:
        parent, _, key = selector.rpartition(".")
        for path, holder in objects_at(draft.manifest, parent):
            yield from _fit_list(as_list(holder.get(key)), spell((*path, key)))


def _fit_list(items: list[Any], where: str) -> Iterator[Change]:
    fitted = []
    for item in items:
        pattern = _parsed(item)
        if pattern is None or ((respelt := _respell(item)) == item and _SCHEMES.issuperset(pattern.schemes)):
            fitted.append(item)
        elif not _SCHEMES.issuperset(pattern.schemes):
            yield Change(f"Dropped {item} from {where}: Firefox gives extensions no access to that scheme.", "reduced")
        elif pattern.port is None:
            fitted.append(respelt)
            yield Change(f"{item} in {where} became {respelt}, as Firefox spells it.")
        else:
            fitted.append(respelt)
            yield Change(
                f"{item} in {where} became {respelt}: Firefox's match patterns have no ports, "
                "so it is no longer limited to that one.",
                "reduced",
            )
    items[:] = fitted


def _parsed(item: object) -> MatchPattern | None:
    return next(iter(valid_patterns((item,))), None) if isinstance(item, str) and item != ALL_URLS else None


def _with_port(items: object) -> list[str]:
    return [item for item in strings_in(items) if (pattern := _parsed(item)) and pattern.port is not None]


def _respell(text: str) -> str:
    """With no port, and the host in lower-case ASCII."""
    (pattern,) = valid_patterns((text,))
    scheme, _, rest = text.partition("://")
    if scheme == "file":
        return text if "/" in rest else f"file://{pattern.path}"
    return f"{scheme}://{_hosts(pattern)[-1]}{pattern.path}"


def _hosts(pattern: MatchPattern) -> list[str]:
    if not pattern.host:
        return ["*"]
    host = f"[{pattern.host}]" if ":" in pattern.host else pattern.host
    return [host, f"*.{host}"] if pattern.subdomains else [host]


def _globs(texts: list[str] | tuple[str, ...]) -> list[str]:
    globs = []
    for pattern in valid_patterns(tuple(texts)):
        for scheme in pattern.schemes:
            if pattern.port is None:
                ports = ["", ":*"] if pattern.host else [""]
            else:
                ports = ["" if pattern.port == DEFAULT_PORTS.get(scheme) else f":{pattern.port}"]
            # Unlike a pattern, a glob sees the fragment too.
            paths = [pattern.path] if pattern.path.endswith("*") else [pattern.path, f"{pattern.path}#*"]
            globs += [f"{scheme}://{host}{port}{path}" for host in _hosts(pattern) for port in ports for path in paths]
    return globs
