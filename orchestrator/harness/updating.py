"""Replacing the installed extension by another version of it, as a store's update does."""

from dataclasses import replace
from typing import TYPE_CHECKING

from manifest_adapters import commented_json
from manifest_adapters.records import MANIFEST_FILE
from manifest_adapters.shapes import strings_at
from orchestrator.build.package import Build
from orchestrator.errors import Refusal
from orchestrator.harness.problems import Evidence
from orchestrator.workspace.settings import Settings

if TYPE_CHECKING:
    from orchestrator.harness.harness import Harness


def changed_id(old: Build, new: Build) -> str | None:
    """A sentence, if the browser would take them for two extensions. A store gives the id to one that has no `key`."""
    if old.family == "chromium":
        keys = {"".join(key.split()) for build in (old, new) for _, key in strings_at(build.manifest, "key")}
        return "The manifest's key has changed, and with it the extension's id." if len(keys) > 1 else None
    before, after = _gecko_id(old), _gecko_id(new)
    return f"The Gecko id has changed from {before or 'none'} to {after or 'none'}." if before != after else None


def _gecko_id(build: Build) -> str | None:
    holders = ("browser_specific_settings", "applications")
    return next((found for key in holders for _, found in strings_at(build.manifest, f"{key}.gecko.id")), None)


async def update(harness: "Harness", new: Build, settings: Settings) -> list[str]:
    """Return the new prompts, in the browser's words. The journal starts anew."""
    old, before = harness.build, harness.evidence
    if sentence := changed_id(old, new):
        raise Refusal("id-changed", f"{sentence} No browser updates the one to the other.")
    await harness.close_surface()
    build = _with_key_of(old, new)
    answer = await harness.process.install(build, is_update=True)
    if answer.refusal:
        raise Refusal("install-refused", f"{harness.browser.title} refused the update: {answer.refusal}")
    harness.install, harness.offered, harness.running, harness.was_updated = answer, build, build, True
    harness.evidence = Evidence(expected_errors=before.expected_errors, dialog_answer=before.dialog_answer)
    harness.evidence.begin_use()
    await harness.background()
    await harness.settler(settings.settle).settle()
    return await harness.engine.controls.prompts_for_update(old.manifest, new.manifest)


def _with_key_of(old: Build, new: Build) -> Build:
    if old.family != "chromium" or old.manifest.get("key") == new.manifest.get("key"):
        return new
    manifest = {name: value for name, value in new.manifest.items() if name != "key"}
    manifest |= {"key": old.manifest["key"]} if "key" in old.manifest else {}
    return replace(
        new, manifest=manifest, added_files={**new.added_files, MANIFEST_FILE: commented_json.write(manifest)}
    )
