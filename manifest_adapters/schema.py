"""Explaining what is wrong with a manifest. Findings never refuse: that is for the browsers."""

import json
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import cache
from importlib.resources import files as package_files
from itertools import islice
from typing import TYPE_CHECKING, Any

from manifest_adapters import permission_names
from manifest_adapters.locales import PLACEHOLDER, default_messages, default_messages_file
from manifest_adapters.match_patterns import InvalidPattern, looks_like_pattern, parse_pattern
from manifest_adapters.parse import ParsedManifest, resolve_prefixes
from manifest_adapters.records import FAMILIES, MANIFEST_FILE, Family, Files, Finding, KeyPath, Manifest, ManifestError
from manifest_adapters.shapes import as_object, spell, strings_at
from manifest_adapters.wording import printable

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

MAX_FINDINGS = 100

_Fault = tuple[KeyPath, str]
_TYPE_NAMES = {"string": "a string", "object": "an object", "array": "a list", "boolean": "true or false"}
_LOCALISED = (
    "name",
    "short_name",
    "description",
    "*.default_title",
    "commands.*.description",
    "omnibox.keyword",
    "chrome_settings_overrides.*",
    "chrome_settings_overrides.search_provider.*",
)


def validate(parsed: ParsedManifest, files: Files, families: Iterable[Family] = FAMILIES) -> list[Finding]:
    """The findings in the manifest as these browsers get it, in the order of their lines."""
    findings = dict.fromkeys(finding for family in families for finding in _findings_for(family, parsed, files))
    return sorted(findings, key=lambda finding: (finding.file != MANIFEST_FILE, finding.line or 0))[:MAX_FINDINGS]


def _findings_for(family: Family, parsed: ParsedManifest, files: Files) -> Iterator[Finding]:
    manifest = resolve_prefixes(parsed.data, family)
    schema_faults = (fault for error in _validator().iter_errors(manifest) for fault in _explain(error))
    try:
        for faults in (schema_faults, _locale_faults(manifest, files)):
            for key_path, message in islice(faults, MAX_FINDINGS):
                yield Finding(printable(message), MANIFEST_FILE, parsed.line_of(key_path, family))
    except ManifestError as error:
        yield Finding(error.message, error.file, error.line)


@cache
def _validator() -> "Validator":
    from jsonschema import Draft202012Validator, FormatChecker

    formats = FormatChecker(formats=())
    formats.checks("match-pattern", raises=InvalidPattern)(_is_match_pattern)
    formats.checks("permission", raises=InvalidPattern)(_is_permission)
    schema = json.loads(package_files(__package__).joinpath("manifest.schema.json").read_bytes())
    return Draft202012Validator(schema, format_checker=formats)


def _is_match_pattern(value: object) -> bool:
    return not isinstance(value, str) or bool(parse_pattern(value))


def _is_permission(value: object) -> bool:
    if not isinstance(value, str) or looks_like_pattern(value):
        return _is_match_pattern(value)
    return value in permission_names.KNOWN or value.startswith("experiments.")


def _explain(error: "ValidationError") -> Iterator[_Fault]:
    path: KeyPath = tuple(error.absolute_path)
    subject = spell(path) or "The manifest"
    schema, value = as_object(error.schema), error.instance
    expected: Any = error.validator_value
    if error.validator == "additionalProperties":
        known = schema["properties"]
        for key in as_object(value):
            if key not in known:
                where = f" in {subject}" if path else ""
                yield (*path, key), f"Unknown key {_quote(key)}{where}.{_suggest(key, known)}"
    elif error.validator == "required":
        yield from ((path, f'{subject} lacks the key "{key}".') for key in expected if key not in as_object(value))
    elif error.validator == "format" and error.cause:
        yield path, f"{subject} is {_quote(value)}, which is not a match pattern: {error.cause}."
    elif error.validator == "format":
        yield path, f"Unknown permission {_quote(value)}.{_suggest(value, permission_names.KNOWN)}"
    elif error.validator == "enum":
        choices = " or ".join(map(_quote, expected))
        yield path, f"{subject} must be {choices}, not {_quote(value)}."
    elif error.validator == "type" and "anyOf" not in schema:
        kinds = " or ".join(_TYPE_NAMES[name] for name in ([expected] if isinstance(expected, str) else expected))
        yield path, f"{subject} must be {kinds}, not {_quote(value)}."
    else:
        yield path, f"{subject} {schema['description']}."


def _locale_faults(manifest: Manifest, files: Files) -> Iterator[_Fault]:
    messages_file = default_messages_file(manifest)
    if messages_file is None and any(path.startswith("_locales/") for path in files):
        yield (), 'The manifest lacks the key "default_locale", which a _locales folder requires.'
        return
    if messages_file is not None and messages_file not in files:
        yield ("default_locale",), f"default_locale names {messages_file}, which does not exist."
        return
    messages = default_messages(manifest, files)
    where = f"in {messages_file}" if messages_file else "anywhere: the manifest has no default_locale"
    for selector in _LOCALISED:
        for path, text in strings_at(manifest, selector):
            for name in PLACEHOLDER.findall(text):
                if name.lower() not in messages and not name.startswith("@@"):
                    yield path, f"__MSG_{name}__ is not defined {where}.{_suggest(name, messages)}"


def _suggest(word: object, known: Iterable[str]) -> str:
    by_lower_case = {name.lower(): name for name in known}
    close = get_close_matches(str(word).lower()[:100], by_lower_case, n=1, cutoff=0.75)
    return f' Did you mean "{by_lower_case[close[0]]}"?' if close else ""


def _quote(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 80 else f"{text[:77]}..."
