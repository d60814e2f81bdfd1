"""What `lint --stores` finds, at the level that it has for a package that goes to a store."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.build.package import Build
from orchestrator.lint.findings import Finding
from orchestrator.lint.run import lint_extension

# Lint only warns of these, since an extension runs without a store.
_ALWAYS_REFUSED = ("store-name", "store-second-manifest")


def lint_for_stores(path: Path, builds: Sequence[Build]) -> list[Finding]:
    found = lint_extension(path, [build.family for build in builds], builds[0].disabled_rules)
    # A source may hold a manifest that is not shipped.
    shipped = {build.source.prefix + name for build in builds for name in build.files}
    kept = (one for one in found if one.rule != "store-second-manifest" or one.file in shipped)
    return [replace(one, level="error") if one.rule in _ALWAYS_REFUSED else one for one in kept]
