"""APIs that a script relies on, and a browser would not give it."""

from collections.abc import Iterator, Mapping

from manifest_adapters.compat import Cause, Support
from manifest_adapters.content_scripts import content_scripts
from orchestrator.build.kinds import PAGES, SCRIPT_SOURCES, SCRIPTS, stem_of
from orchestrator.lint.extension import Extension
from orchestrator.lint.findings import Finding, place_at
from orchestrator.lint.scripts.guards import Guards
from orchestrator.lint.scripts.names import Names
from orchestrator.lint.scripts.script import scripts_of
from orchestrator.lint.scripts.uses import uses_in

_RULE_OF: Mapping[Cause, str] = {
    "unsupported": "unsupported-api",
    "manifest-version": "api-manifest-version",
    "permission": "missing-permission",
    "content-script": "api-in-content-script",
    "stand-in": "api-stand-in",
    "too-new": "api-too-new",
}


def api_faults(extension: Extension) -> Iterator[Finding]:
    """One finding for each API in each file, at its first use that nothing guards."""
    read = [
        (file, script, names := Names(script), list(uses_in(script, names))) for file, script in scripts_of(extension)
    ]
    filled_in = {use.api for *_, uses in read for use in uses if use.is_assigned}
    only_content = _only_content_scripts(extension)
    for file, script, names, uses in read:
        is_adapted = not extension.project.source.is_archive
        support = Support(
            extension.family, extension.manifest, is_adapted, file in only_content, extension.disabled_rules
        )
        guards = Guards(names, support)
        reported = set(filled_in)
        for use in sorted(uses, key=lambda use: use.node.start_byte):
            gap = support.gap(use.api)
            if gap is None or gap.api in reported or len(gap.api) not in use.relied_on:
                continue
            if not guards.protect(use.node):
                reported.add(gap.api)
                place = place_at(script.code, use.node.start_byte)
                yield Finding(
                    _RULE_OF[gap.cause], "note" if gap.cause == "stand-in" else "warning", gap.sentence, file, *place
                )


def _only_content_scripts(extension: Extension) -> set[str]:
    """A file that anything else may load can keep calls that only the other makes."""
    declared = {extension.find(name) for script in content_scripts(extension.manifest) for name in script.js}
    others = {extension.find(each.path) for each in extension.references if each.key_path[0] != "content_scripts"}
    stems = {name: stem_of(name).rpartition("/")[2].encode() for name in declared - others if name}
    for holder, blob in extension.shipped(PAGES + SCRIPTS + SCRIPT_SOURCES).items():
        if stems and holder not in declared:
            code = blob.read()
            stems = {name: stem for name, stem in stems.items() if not _names_file(code, stem)}
    return set(stems)


def _names_file(code: bytes, stem: bytes) -> bool:
    spellings = (b"%b.js", b"%b.mjs", b"%b.ts", b'/%b"', b"/%b'")
    return any(spelling % stem in code for spelling in spellings)
