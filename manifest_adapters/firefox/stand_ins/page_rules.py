"""The toolbar button's state: declarativeContent's page rules, and `default_state`."""

from collections.abc import Iterator

from manifest_adapters.draft import Change, Draft, provides
from manifest_adapters.firefox.permissions import forgo_permission, take_permission
from manifest_adapters.shapes import as_object


@provides("declarativeContent", without=["declarativeContent.RequestContentScript"])
def provide_declarative_content(draft: Draft) -> Iterator[Change]:
    if not (draft.takes_stand_ins and take_permission(draft, "declarativeContent")):
        return
    users = draft.code.mentioning("declarativeContent", "PageStateMatcher")
    if not users:
        # Shipping it all the same would have Firefox ask the user for access that nothing uses.
        forgo_permission(draft, "declarativeContent")
        yield Change('Dropped the "declarativeContent" permission: no script uses the API.')
        return
    has_selectors = users.has(r"""(?<![\w./-])css["']?\s*[:,}]|\.css\s*=""")
    draft.add_stand_in("page-conditions.js", watchesSelectors=has_selectors)
    draft.add_stand_in("declarative-content.js", needs_background=True)
    yield Change(
        'A stand-in provides chrome.declarativeContent, in place of the "declarativeContent" permission: '
        "the background applies the page rules to each tab."
    )
    sees_all = "<all_urls>" in draft.strings("host_permissions")
    if has_selectors:
        if draft.require("permissions", "scripting"):
            yield Change('Added the "scripting" permission, which has no prompt: a css condition runs in the page.')
        if draft.require("host_permissions", "<all_urls>"):
            yield Change(
                "Added the host permission <all_urls>, which Firefox asks the user to grant: "
                "a css condition has to look into each page. Chrome needs no permission for that.",
                "reduced",
            )
    elif not sees_all and draft.require("permissions", "tabs"):
        yield Change(
            'Added the "tabs" permission, which Firefox asks the user to grant: '
            "a page rule has to read each tab's address. Chrome needs no permission for that.",
            "reduced",
        )


def keep_action_state(draft: Draft) -> Iterator[Change]:
    action = as_object(draft.manifest.get("action"))
    if "default_state" not in action:
        return
    if action.pop("default_state") == "disabled" and draft.takes_stand_ins:
        draft.add_stand_in("action-state.js", "background", needs_background=True)
        yield Change("Dropped action.default_state: a stand-in disables the toolbar button at install and start-up.")
    else:
        yield Change("Dropped action.default_state: Firefox's toolbar button starts enabled anyway.")
