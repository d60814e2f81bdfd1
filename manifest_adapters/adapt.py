"""The package that one browser gets, and each change that it took."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import partial

from manifest_adapters import commented_json
from manifest_adapters.draft import Draft, Rule
from manifest_adapters.firefox.rules import RULES as FIREFOX_RULES
from manifest_adapters.parse import parse_manifest
from manifest_adapters.prefixes import apply_prefixes
from manifest_adapters.records import MANIFEST_FILE, Adaptation, Browser, Files, Manifest, ManifestError
from manifest_adapters.wording import printable

RULES: Mapping[Browser, Mapping[str, Rule]] = {
    "chromium": {"browser-prefixes": partial(apply_prefixes, browser="chromium")},
    "firefox": FIREFOX_RULES,
}


@dataclass(frozen=True)
class Adapted:
    """`files` holds only what is added or replaced. `origins` maps a generated file to the one whose lines it keeps."""

    manifest: Manifest
    files: dict[str, bytes]
    adaptations: tuple[Adaptation, ...]
    origins: dict[str, str]


def adapt(files: Files, browser: Browser) -> Adapted:
    """Raises ManifestError when there is no manifest that can be read."""
    if MANIFEST_FILE not in files:
        raise ManifestError("invalid-manifest", f"The extension has no {MANIFEST_FILE}.")
    written = parse_manifest(files[MANIFEST_FILE]).data
    draft = Draft(files, deepcopy(written))
    adaptations = tuple(
        Adaptation(name, printable(change.message), change.effect)
        for name, rule in RULES[browser].items()
        for change in rule(draft)
    )
    if draft.manifest != written:
        draft.files[MANIFEST_FILE] = commented_json.write(draft.manifest)
    return Adapted(draft.manifest, draft.files, adaptations, draft.origins)
