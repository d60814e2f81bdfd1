"""Why a surface cannot be opened: the author declared none, or this browser has none."""

from manifest_adapters.parse import parse_manifest
from manifest_adapters.records import MANIFEST_FILE
from manifest_adapters.surfaces import declared_surfaces
from orchestrator.build.package import Build
from orchestrator.errors import Refusal
from orchestrator.harness.harness import Harness


async def require_available(harness: Harness, surface: str) -> None:
    # A popup or a side panel may be set at run time.
    if surface in declared_surfaces(harness.build.manifest) or surface in await harness.engine.surfaces():
        return
    require_declared(surface, harness.build)
    reasons = [change.message for change in harness.build.adaptations if surface in change.message]
    raise Refusal("surface-unreachable", " ".join([f"{harness.browser.title} has no {surface} surface.", *reasons]))


def require_declared(surface: str, *builds: Build) -> None:
    """By the author, though an adaptation may have dropped it since."""
    written = [parse_manifest(build.source.files[MANIFEST_FILE]).data for build in builds if build.manifest]
    manifests = [*written, *(build.manifest for build in builds)]
    declared = list(dict.fromkeys(name for manifest in manifests for name in declared_surfaces(manifest)))
    if surface not in declared:
        raise Refusal(
            "surface-not-declared", f"The manifest declares no {surface}. Declared: {', '.join(declared) or 'none'}."
        )
