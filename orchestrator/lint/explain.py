"""What the compat table can say about an error that a browser reported."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from engines.events import GUEST, Problem
from manifest_adapters.compat import Support
from manifest_adapters.parse import resolve_prefixes
from manifest_adapters.paths import file_path
from manifest_adapters.shapes import strings_at
from orchestrator.build.kinds import SCRIPTS
from orchestrator.build.package import Build
from orchestrator.lint.scripts.aliases import lacking_value

_API = r"(?<![\w$])(?:chrome|browser)\??\.([\w.?]+)"
_NAMED = re.compile(_API + r" is (?:undefined|not a function)")
# Chromium names only the property that it could not read, so the rest comes from the script.
_UNNAMED = re.compile(r"Cannot read properties of undefined \(reading '(\w+)'\)")
_CHAIN = re.compile(r"(?<![\w$])(?:chrome|browser)((?:\s*\??\.\s*\w+)+)")
_WEB_API = re.compile(
    r"\b(navigator\.(?:hid|usb|bluetooth|userAgentData)|registration\.(?:pushManager|sync|periodicSync)) is undefined"
    r"|\b(LanguageModel|Summarizer|Translator|LanguageDetector|EyeDropper|show\w+Picker)"
    r" is (?:undefined|not defined|not a function)"
)
_LINES_BEFORE = 3
_NEAR = 300


def explain(problem: Problem, build: Build) -> str | None:
    for names in _undefined_apis(problem, build):
        manifest = resolve_prefixes(build.manifest, build.family)
        is_guest = problem.place.source == GUEST
        gap = Support(build.family, manifest, build.adapting, is_guest, build.disabled_rules).gap(names)
        if gap and gap.cause != "stand-in":
            return gap.sentence
    explain_other = _BEYOND_THE_TABLE.get(build.family)
    return explain_other(problem, build) if explain_other else None


def _lacking_in_firefox(problem: Problem, build: Build) -> str | None:
    written_out = ".".join(_through_variables(problem, build))
    if found := _WEB_API.search(f"{problem.message} {written_out} is undefined"):
        return f"Firefox gives an extension no {found[1] or found[2]}."
    sandboxed = [file_path(page) for _, page in strings_at(build.manifest, "sandbox.pages.[]")]
    if problem.kind == "csp" and any(fnmatchcase(problem.place.file or "", page) for page in sandboxed):
        return "This Firefox has no sandbox key, so a sandboxed page runs under the extension's own policy."
    return None


_BEYOND_THE_TABLE = {"firefox": _lacking_in_firefox}


def _undefined_apis(problem: Problem, build: Build) -> Iterator[Sequence[str]]:
    if named := _NAMED.search(problem.message):
        yield re.findall(r"\w+", named[1])
    elif unnamed := _UNNAMED.search(problem.message):
        for chain in reversed(_CHAIN.findall(_code_at(problem, build))):
            names = re.findall(r"\w+", chain)
            if unnamed[1] in names[1:]:
                yield names[: names.index(unnamed[1], 1)]
    if (path := _through_variables(problem, build))[:1] == ("chrome",):
        yield path[1:]


def _through_variables(problem: Problem, build: Build) -> tuple[str, ...]:
    place = problem.place
    if not (place.line and place.file and place.file in build.files and place.file.endswith(SCRIPTS)):
        return ()
    return lacking_value(problem.message, build.files.blobs[place.file], place.line, place.column or 0)


def _code_at(problem: Problem, build: Build) -> str:
    """The failing line, with the start of a chain that is spread over several."""
    place = problem.place
    if not place.line or place.file is None or place.file not in build.files:
        return ""
    lines = build.files[place.file].decode(errors="replace").split("\n")[: place.line]
    column = place.column or 0
    before = "\n".join([*lines[-_LINES_BEFORE - 1 : -1], lines[-1][:column]])
    return before[-_NEAR:] + lines[-1][column : column + _NEAR]
