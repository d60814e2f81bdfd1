"""`--firefox-version`: which Firefoxes a command uses."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from engines import firefox_versions
from orchestrator.browsers import BROWSERS, Browser
from orchestrator.commands.registry import CommandContext
from orchestrator.errors import UsageError

OLDEST = "min"


def versions_asked(written: Sequence[str] | None, paths: Sequence[Path], tell: Callable[[str], None]) -> list[str]:
    """`paths` are the extensions, whose manifests say what `min` is."""
    asked = []
    for word in written or ():
        version = _minimum_of(paths, tell) if word.strip().lower() == OLDEST else firefox_versions.tidy(word)
        if version is None:
            raise UsageError(
                "bad-arguments", f"--firefox-version must be {firefox_versions.FORMS}, or min, not {word!r}."
            )
        asked.append(version)
    return list(dict.fromkeys(asked))


def with_firefox_version(context: CommandContext, version: str | None) -> CommandContext:
    """The flag wins over both variables that choose a Firefox."""
    return context if version is None else replace(context, env={**context.env, **dict(_variables(version))})


def browsers_with(further: Sequence[str], written: Sequence[str] = ()) -> tuple[Browser, ...]:
    """The usual two, and one for each further version. One that was written as `min` keeps that word in its id."""
    words = {firefox_versions.tidy(word) for word in written}
    return (
        *BROWSERS,
        *(
            Browser(f"firefox-{one if one in words else OLDEST}", "firefox", f"Firefox {one}", _variables(one))
            for one in further
        ),
    )


def _variables(version: str) -> tuple[tuple[str, str], ...]:
    from engines.discover import PROGRAMS

    return (firefox_versions.VARIABLE, version), (PROGRAMS["firefox"].variable, "")


def _minimum_of(paths: Sequence[Path], tell: Callable[[str], None]) -> str | None:
    from engines import oldest as judged
    from manifest_adapters.compat import oldest_allowed
    from manifest_adapters.parse import parse_manifest, resolve_prefixes
    from manifest_adapters.records import MANIFEST_FILE, ManifestError
    from orchestrator.build.source import read_source

    try:
        manifests = [parse_manifest(read_source(path, "firefox").files[MANIFEST_FILE]).data for path in paths]
    except ManifestError as error:
        raise UsageError(
            "bad-arguments", f"--firefox-version min needs a manifest that can be read: {error.message}"
        ) from None
    found = {oldest_allowed(resolve_prefixes(manifest, "firefox"), "firefox") for manifest in manifests}
    if len(found) != 1 or not (oldest := found.pop()):
        fault = (
            "the same strict_min_version in every manifest"
            if len(paths) > 1
            else "browser_specific_settings.gecko.strict_min_version"
        )
        raise UsageError("bad-arguments", f"--firefox-version min needs {fault}. Give a version, such as 140.")
    version = firefox_versions.tidy(re.sub(r"[^\d.].*", "", oldest).rstrip("."))
    if version and judged.too_old("firefox", version):
        version = str(judged.OLDEST["firefox"])
        tell(f"min is Firefox {version}, the oldest that can be judged. The manifest's {oldest} is not tried.")
    return version
