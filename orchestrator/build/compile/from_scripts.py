"""Ships the files that a script names in its strings, and makes "inject.ts" read "inject.js"."""

import posixpath

from orchestrator.build.compile.file_resolver import is_in_package
from orchestrator.build.compile.jobs import Format
from orchestrator.build.compile.outputs import Edit, Shipped, respelled
from orchestrator.build.compile.shipper import Shipper, at_run_time
from orchestrator.build.kinds import SOURCES, STYLES
from orchestrator.build.links.mentions import Mention, Use, mentions_in
from orchestrator.build.links.urls import target_of

_FORMATS: dict[Use, Format] = {
    "inject": "classic",
    "import-scripts": "classic",
    "worker": "classic",
    "import": "module",
}


def ship_mentions(shipper: Shipper, holder: str, base: str) -> list[str]:
    """Returns the plain scripts that it names without showing that it loads them."""
    outputs = shipper.outputs
    blob = outputs.files.get(holder) or shipper.resolver.blob(holder)
    edits: list[Edit] = []
    doubtful = []
    for mention in blob.fact(mentions_in):
        found = _resolve(shipper, mention, holder, base)
        if found is None:
            continue
        target, source = found
        if mention.use == "unknown" and source == target and not shipper.resolver.is_source(source):
            doubtful.append(source)
        elif (shipped := _ship(shipper, mention, target, source, base)) and shipped.name != target:
            edits.append((mention.start, mention.end, respelled(mention.path, shipped.name, is_url=False).encode()))
    outputs.edit(holder, blob, edits)
    return doubtful


def _resolve(shipper: Shipper, mention: Mention, holder: str, base: str) -> tuple[str, str] | None:
    """The name that a string stands for, and the file behind it."""
    is_compiled = holder in shipper.outputs.files
    # Bundlers label each part with its source's name, and their output has to stay as it is.
    may_be_label = is_in_package(mention.path) or (mention.path.endswith(SOURCES) and not is_compiled)
    if may_be_label and mention.use in ("unknown", "label"):
        return None
    for start in (holder, base, "") if mention.path.startswith(".") else ("", base, holder):
        target = target_of(mention.path, start)
        if target and (source := shipper.resolver.find(target)):
            is_own_name = mention.use == "unknown" and source == shipper.outputs.origins.get(holder)
            is_bare_word = mention.use == "unknown" and start == holder and posixpath.dirname(holder) != ""
            return (
                None
                if mention.use == "label" or is_own_name or (is_bare_word and source != target)
                else (target, source)
            )
    return None


def _ship(shipper: Shipper, mention: Mention, target: str, source: str, base: str) -> Shipped | None:
    if mention.use == "fetch" and (source == target or not shipper.resolver.is_source(source)):
        return shipper.ship(target, None, base)
    if mention.use not in _FORMATS and source in shipper.latest:
        return shipper.latest[source]
    format = "style" if source.endswith(STYLES) else _FORMATS.get(mention.use, "either")
    return shipper.ship(target, at_run_time(format), target if mention.use == "worker" else base)
