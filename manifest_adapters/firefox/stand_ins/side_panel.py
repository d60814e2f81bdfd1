"""Chrome's side panel as Firefox's sidebar."""

from collections.abc import Iterator

from manifest_adapters.draft import Change, Draft, provides
from manifest_adapters.firefox.permissions import forgo_permission, take_permission
from manifest_adapters.shapes import as_object
from manifest_adapters.shipping import stand_in_file


@provides("sidePanel", without=["sidePanel.getLayout"])
def side_panel_to_sidebar(draft: Draft) -> Iterator[Change]:
    manifest = draft.manifest
    is_permitted = draft.takes_stand_ins and take_permission(draft, "sidePanel")
    is_ported = is_permitted and "sidebar_action" in manifest and bool(draft.code.mentioning("sidebarAction"))
    if "side_panel" in manifest:
        page = as_object(manifest.pop("side_panel")).get("default_path")
        if "sidebar_action" in manifest:
            yield Change("Dropped side_panel: Firefox uses the manifest's own sidebar_action.")
        elif isinstance(page, str) and page:
            manifest["sidebar_action"] = _sidebar(draft, page)
            yield Change("side_panel became sidebar_action: Firefox shows the page in its sidebar.")
        else:
            yield Change("Dropped side_panel: it names no page.")
    if is_ported:
        forgo_permission(draft, "sidePanel")
        yield Change('Dropped the "sidePanel" permission: the extension has its own code for Firefox\'s sidebar.')
    elif is_permitted:
        yield from _provide_api(draft)


def _sidebar(draft: Draft, page: str) -> dict[str, object]:
    icons = draft.manifest.get("icons")
    return {"default_panel": page, "open_at_install": False} | ({"default_icon": icons} if icons else {})


def _provide_api(draft: Draft) -> Iterator[Change]:
    no_panel = f"{draft.stand_in_folder}/no-panel.html"
    draft.files[no_panel] = stand_in_file("no-panel.html")
    draft.manifest.setdefault("sidebar_action", _sidebar(draft, no_panel))
    draft.add_stand_in("side-panel.js", needs_background=True)
    yield Change('A stand-in provides chrome.sidePanel on the sidebar, in place of the "sidePanel" permission.')
    users = draft.code.mentioning("sidePanel")
    if users.has(r"(?<!window)(?<!indexedDB)(?<!caches)\.open\b|[{,]\s*open\s*[,}:]"):
        yield Change(
            "In Firefox sidePanel.open works only while a click, shortcut or menu item is being handled: "
            "it rejects after an await, or in answer to a message. It opens in the focused window, for all its tabs.",
            "reduced",
        )
    if users.mentioning("setOptions").has(r"\benabled\b"):
        yield Change(
            "Firefox cannot hide the sidebar for one tab: on a tab whose panel is disabled, "
            "an open sidebar stays and says that the panel is not available.",
            "reduced",
        )
