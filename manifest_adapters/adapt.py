"""The package that one browser gets, and each change that it took."""

from collections.abc import Collection, Mapping
from copy import deepcopy
from dataclasses import dataclass

from manifest_adapters import commented_json
from manifest_adapters.chromium.rules import RULES as CHROMIUM_RULES
from manifest_adapters.draft import Draft, Rule
from manifest_adapters.firefox.rules import RULES as FIREFOX_RULES
from manifest_adapters.parse import parse_manifest
from manifest_adapters.records import MANIFEST_FILE, Adaptation, Family, Files, Manifest, ManifestError
from manifest_adapters.shipping import ship_stand_ins
from manifest_adapters.wording import printable

RULES: Mapping[Family, Mapping[str, Rule]] = {"chromium": CHROMIUM_RULES, "firefox": FIREFOX_RULES}
RULE_NAMES = tuple({**FIREFOX_RULES, **CHROMIUM_RULES})


@dataclass(frozen=True)
class Adapted:
    """`files` holds only what is added or replaced. `origins` maps a generated file to the one whose lines it keeps."""

    manifest: Manifest
    files: dict[str, bytes]
    adaptations: tuple[Adaptation, ...]
    origins: dict[str, str]


def adapt(files: Files, family: Family, disabled_rules: Collection[str] = ()) -> Adapted:
    """Raises ManifestError when there is no manifest that can be read."""
    if MANIFEST_FILE not in files:
        raise ManifestError("invalid-manifest", f"The extension has no {MANIFEST_FILE}.")
    written = parse_manifest(files[MANIFEST_FILE]).data
    draft = Draft(files, deepcopy(written), family)
    adaptations = tuple(
        Adaptation(name, printable(change.message), change.effect)
        for name, rule in RULES[family].items()
        if name not in disabled_rules
        for change in rule(draft)
    )
    ship_stand_ins(draft)
    if draft.manifest != written:
        draft.files[MANIFEST_FILE] = commented_json.write(draft.manifest)
    return Adapted(draft.manifest, draft.files, adaptations, draft.origins)
