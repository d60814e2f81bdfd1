"""What Chromium refuses as it loads an extension, beyond the manifest's schema. Tests check each against Chromium."""

import re
from collections.abc import Iterator

from manifest_adapters.commented_json import read_object
from manifest_adapters.match_patterns import valid_patterns
from manifest_adapters.records import ManifestError
from manifest_adapters.shapes import as_object, select, strings_at
from orchestrator.lint.extension import Extension
from orchestrator.lint.findings import Finding

_RULE = "refused-by-chromium"
_RESERVED_NAMES_ALLOWED = ("_locales", "_platform_specific", "_metadata", "__MACOSX")
_MESSAGES = re.compile(r"_locales/[^/.][^/]*/messages\.json")
_NAME = re.compile(r"[A-Za-z0-9_@]+")
_SAFE_SOURCE = re.compile(
    r"'(self|none|wasm-unsafe-eval|inline-speculation-rules)'|http://(localhost|127\.0\.0\.1)(:(\d+|\*))?(/.*)?"
)
_KEY = re.compile(r"[A-Z0-9]|Comma|Period|Home|End|PageUp|PageDown|Space|Insert|Delete|Up|Down|Left|Right|Tab")
_MEDIA_KEY = re.compile(r"Media(NextTrack|PlayPause|PrevTrack|Stop)")
_MOST_SHORTCUTS = 4


def load_faults(extension: Extension) -> Iterator[Finding]:
    if extension.family == "chromium":
        for check in (_resource_patterns, _reserved_names, _messages, _policy, _shortcuts):
            yield from check(extension)


def _resource_patterns(extension: Extension) -> Iterator[Finding]:
    for key_path, written in strings_at(extension.manifest, "web_accessible_resources.[].matches.[]"):
        if any(pattern.path != "/*" for pattern in valid_patterns((written,))):
            message = f"A pattern in web_accessible_resources may name only a site: end {written} in /*."
            yield extension.at_key(key_path, _RULE, "error", message)


def _reserved_names(extension: Extension) -> Iterator[Finding]:
    for top, file in {name.partition("/")[0]: name for name in extension.files if name.startswith("_")}.items():
        if top not in _RESERVED_NAMES_ALLOWED:
            yield Finding(_RULE, "error", f"Chromium keeps names that start with _ for itself: rename {top}.", file)


def _messages(extension: Extension) -> Iterator[Finding]:
    for file in filter(_MESSAGES.fullmatch, extension.files):
        try:
            entries, text = read_object(extension.files[file], file)
        except ManifestError as error:
            # The schema's findings have the default locale's.
            if file != f"_locales/{extension.manifest.get('default_locale')}/messages.json":
                yield Finding(_RULE, "error", error.message, file, error.line)
            continue
        for name, entry in entries.items():
            if fault := _fault_in(name, as_object(entry)):
                line = text.count("\n", 0, max(text.find(f'"{name}"'), 0)) + 1
                yield Finding(_RULE, "error", f"The message {name} {fault}.", file, line)


def _fault_in(name: str, entry: dict[str, object]) -> str | None:
    message, placeholders = entry.get("message"), as_object(entry.get("placeholders"))
    if bad := next((one for one in (name, *placeholders) if not _NAME.fullmatch(one)), None):
        return f"has the name {bad}, and a name may hold only letters, digits, _ and @"
    if not isinstance(message, str):
        return 'lacks its "message"'
    known = {one.lower() for one in placeholders}
    undefined = next((one for one in re.findall(r"\$([A-Za-z0-9_@]+)\$", message) if one.lower() not in known), None)
    return undefined and f'uses ${undefined}$, which its "placeholders" do not define'


def _policy(extension: Extension) -> Iterator[Finding]:
    for key_path, policy in strings_at(extension.manifest, "content_security_policy.extension_pages"):
        directives = {words[0].lower(): words[1:] for part in reversed(policy.split(";")) if (words := part.split())}
        if not {"script-src", "default-src"} & directives.keys():
            yield extension.at_key(key_path, _RULE, "error", "The policy for extension_pages needs a script-src.")
        for name in ("script-src" if "script-src" in directives else "default-src", "worker-src", "object-src"):
            if unsafe := [source for source in directives.get(name, ()) if not _SAFE_SOURCE.fullmatch(source.lower())]:
                message = f"Manifest V3 forbids {unsafe[0]} in the policy's {name}: remove it."
                yield extension.at_key(key_path, _RULE, "error", message)


def _shortcuts(extension: Extension) -> Iterator[Finding]:
    suggested = select(extension.manifest, "commands.*.suggested_key")
    counted = 0
    for key_path, keys in suggested:
        written = {"default": keys} if isinstance(keys, str) else as_object(keys)
        shortcuts = {platform: one for platform, one in written.items() if isinstance(one, str) and one}
        counted += any(not _MEDIA_KEY.fullmatch(one) for one in shortcuts.values())
        for platform, shortcut in shortcuts.items():
            if not _is_shortcut(shortcut, platform):
                message = (
                    f"Chromium takes no shortcut {shortcut}: give Ctrl or Alt but not both, perhaps Shift, and one key."
                )
                yield extension.at_key(key_path, _RULE, "error", message)
    if counted > _MOST_SHORTCUTS:
        yield extension.at_key(
            ("commands",), _RULE, "error", "Chromium takes a suggested_key for four commands at most."
        )


def _is_shortcut(written: str, platform: str) -> bool:
    parts = [part.strip() for part in written.split("+")]
    own = {"mac": {"Command", "MacCtrl", "Option"}, "chromeos": {"Search"}}.get(platform, set())
    modifiers = {part for part in parts if part in {"Ctrl", "Alt", "Shift", *own}}
    keys = [part for part in parts if part not in modifiers]
    if len(keys) != 1 or len(parts) > 3:
        return False
    if _MEDIA_KEY.fullmatch(keys[0]):
        return not modifiers
    is_alt_gr = {"Ctrl", "Alt"} <= modifiers and platform != "mac"
    return bool(_KEY.fullmatch(keys[0]) and modifiers - {"Shift"} and not is_alt_gr)
