"""Chromium's rules by name, in the order in which they run. They serve a manifest that was written for Firefox."""

from collections.abc import Iterator, Mapping

from manifest_adapters.draft import Change, Draft, Rule, provides
from manifest_adapters.paths import free_name, is_remote, url_path
from manifest_adapters.prefixes import apply_prefixes
from manifest_adapters.shapes import as_object, strings_in
from manifest_adapters.shipping import loading, stand_in_file
from manifest_adapters.wording import listing

_PAGE_ONLY = ("document", "localStorage", "DOMParser", "XMLHttpRequest", "Audio", "Image", "matchMedia")


def scripts_to_worker(draft: Draft) -> Iterator[Change]:
    background = as_object(draft.manifest.get("background"))
    scripts = [url_path(script) for script in strings_in(background.get("scripts"))]
    if not draft.is_v3 or not scripts or background.get("service_worker"):
        return
    code = draft.code.reached_from(scripts)
    if code.has(r"\bwindow\s*[.\[]"):
        scripts.insert(0, f"{draft.stand_in_folder}/page-globals.js")
        draft.files[scripts[0]] = stand_in_file("page-globals.js")
    # At the top, because Firefox resolves a background script's URLs from there.
    worker = scripts[0]
    if len(scripts) > 1 or "/" in worker:
        worker = free_name("chromium-worker", draft.source, ".js")
        draft.files[worker] = b"\n".join([*loading(scripts, as_module=background.get("type") == "module"), b""])
    for key in ("scripts", "persistent", "preferred_environment"):
        background.pop(key, None)
    background["service_worker"] = worker
    yield Change(f"background.scripts became the service worker {worker}: Chromium runs no background page.")
    if missing := [name for name in _PAGE_ONLY if code.has(rf"(?<![\w$.])(window\.)?{name}(\.\w|\()")]:
        yield Change(f"A service worker has no {listing(missing)}, which the background's code mentions.", "reduced")


@provides("sidebarAction", without=(f"sidebarAction.{name}" for name in ("setTitle", "getTitle", "setIcon")))
def sidebar_to_side_panel(draft: Draft) -> Iterator[Change]:
    manifest = draft.manifest
    page = as_object(manifest.get("sidebar_action")).get("default_panel")
    if not draft.is_v3 or "side_panel" in manifest or not isinstance(page, str) or not page or is_remote(page):
        return
    del manifest["sidebar_action"]
    manifest["side_panel"] = {"default_path": page.lstrip("/")}
    draft.require("permissions", "sidePanel")
    yield Change('sidebar_action became side_panel, with the "sidePanel" permission: Chromium has no sidebar.')
    if users := draft.code.mentioning("sidebarAction"):
        draft.add_stand_in("sidebar-action.js")
        yield Change("A stand-in provides sidebarAction's open, close, toggle, isOpen, setPanel and getPanel.")
        if users.has(r"sidebarAction\s*\??\.\s*(setTitle|getTitle|setIcon)"):
            yield Change("sidebarAction has no title or icon to set: Chromium shows the extension's own.", "reduced")
        if users.has(r"setPanel\s*\(\s*\{[^}]*windowId"):
            draft.listed_losses.add("windowId")
            yield Change("sidebarAction.setPanel for a window reaches only the tabs that it has then.", "reduced")
    if as_object(manifest.get("commands")).pop("_execute_sidebar_action", None) is not None:
        yield Change("Dropped the command _execute_sidebar_action: Chromium has no shortcut for a panel.", "reduced")


RULES: Mapping[str, Rule] = {
    "browser-prefixes": apply_prefixes,
    "background-worker": scripts_to_worker,
    "sidebar-action": sidebar_to_side_panel,
}
