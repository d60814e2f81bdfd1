"""Replacing the installed extension by another version of it, as a store's update does."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from manifest_adapters import commented_json
from manifest_adapters.parse import parse_manifest, resolve_prefixes
from manifest_adapters.records import MANIFEST_FILE, Manifest
from manifest_adapters.shapes import as_object, strings_at
from orchestrator.build.package import Build
from orchestrator.errors import Refusal
from orchestrator.harness.problems import Evidence
from orchestrator.workspace.settings import Settings

if TYPE_CHECKING:
    from orchestrator.harness.harness import Harness


@dataclass(frozen=True)
class Consent:
    """What an update needs from each user. `prompts` are in the browser's words; it never asks for `withheld_hosts`."""

    prompts: tuple[str, ...] = ()
    withheld_hosts: tuple[str, ...] = ()

    @property
    def about_hosts(self) -> str | None:
        if not self.withheld_hosts:
            return None
        return (
            f"Existing users get no access to {', '.join(self.withheld_hosts)} from the update: "
            "Firefox grants a Manifest V3 extension its hosts only at installation."
        )


def changed_id(old: Build, new: Build) -> str | None:
    """A sentence, if the author has given them different ids. A store gives the id to one that declares none."""
    if old.family == "chromium":
        keys = {"".join(key.split()) for build in (old, new) for _, key in strings_at(build.manifest, "key")}
        return "The manifest's key has changed, and with it the extension's id." if len(keys) > 1 else None
    before, after = declared_gecko_id(old), declared_gecko_id(new)
    return f"The Gecko id has changed from {before} to {after}." if before and after and before != after else None


def gecko_id(manifest: Manifest) -> str | None:
    holders = ("browser_specific_settings", "applications")
    return next((found for key in holders for _, found in strings_at(manifest, f"{key}.gecko.id")), None)


def declared_gecko_id(build: Build) -> str | None:
    """None for one that the adapter has derived."""
    written = (
        resolve_prefixes(parse_manifest(build.compiled.files[MANIFEST_FILE]).data, "firefox") if build.manifest else {}
    )
    return gecko_id(written)


async def update(harness: "Harness", new: Build, settings: Settings) -> Consent:
    """The journal starts anew."""
    old, before = harness.build, harness.evidence
    if sentence := changed_id(old, new):
        raise Refusal("id-changed", f"{sentence} No browser updates the one to the other.")
    await harness.close_surface()
    build = _with_id_of(old, new, harness.install.extension_id)
    answer = await harness.process.install(build, is_update=True)
    if answer.refusal:
        raise Refusal("install-refused", f"{harness.browser.title} refused the update: {answer.refusal}")
    harness.install, harness.offered, harness.running, harness.was_updated = answer, build, build, True
    harness.evidence = Evidence(expected_errors=before.expected_errors, dialog_answer=before.dialog_answer)
    harness.evidence.begin_step()
    await harness.background()
    await harness.settler(settings.settle).settle()
    prompts = await harness.engine.controls.prompts_for_update(old.manifest, new.manifest)
    return Consent(tuple(prompts), answer.withheld_hosts)


def _with_id_of(old: Build, new: Build, installed_id: str | None) -> Build:
    """Where only one of them declares an id, or neither does, the browser must still take them for one extension."""
    if old.family == "chromium":
        manifest = {name: value for name, value in new.manifest.items() if name != "key"}
        manifest |= {"key": old.manifest["key"]} if "key" in old.manifest else {}
    elif (kept_id := gecko_id(old.manifest) or installed_id) != gecko_id(new.manifest):
        settings = as_object(new.manifest.get("browser_specific_settings") or new.manifest.get("applications"))
        gecko = {**as_object(settings.get("gecko")), "id": kept_id}
        manifest = {**new.manifest, "browser_specific_settings": {**settings, "gecko": gecko}}
    else:
        return new
    if manifest == new.manifest or not new.manifest:
        return new
    return replace(
        new, manifest=manifest, added_files={**new.added_files, MANIFEST_FILE: commented_json.write(manifest)}
    )
