"""The extension's menu items, kept from its own calls, since Chromium has no call that lists them."""

from itertools import groupby

from engines.chromium.cdp import Json
from engines.menus import MenuItem, MenuSpot

# Chromium's own limit.
_MOST_ITEMS = 1000


def note_menu_call(items: dict[str, Json], row: Json) -> None:
    """`items` holds each item's properties by its id, in the order of the menu."""
    item_id, given = str(row.get("id")), row.get("properties") or {}
    given = {name: value for name, value in given.items() if value is not None}
    match row["menu"]:
        case "create" if item_id not in items and len(items) < _MOST_ITEMS:
            items[item_id] = {**given, "call": row["call"]}
        case "refused" if items.get(item_id, {}).get("call") == row["call"]:
            _remove(items, item_id)
        case "update" if item_id in items and item_id not in _line_of(items, given.get("parentId")):
            items[item_id].update(given)
            if "parentId" in given:
                items[item_id] = items.pop(item_id)
        case "remove":
            _remove(items, item_id)
        case "removeAll":
            items.clear()
    _check_one_radio_in_each_group(items, item_id if row["menu"] == "update" and given.get("checked") else None)


def listed(items: dict[str, Json]) -> list[MenuItem]:
    return [
        MenuItem(
            item_id,
            tuple(given.get("contexts") or ["page"]),
            tuple(given.get("documentUrlPatterns", ())),
            tuple(given.get("targetUrlPatterns", ())),
            parent=_parent_of(given),
            enabled=given.get("enabled", True),
            visible=given.get("visible", True),
            is_separator=given.get("type") == "separator",
            title=str(given.get("title", "")),
        )
        for item_id, given in items.items()
    ]


def choose(items: dict[str, Json], item_id: str, spot: MenuSpot) -> Json:
    """Tick it if it can be ticked, and return the event's `info`, but for the ids of the item and the frame."""
    given = items.get(item_id, {})
    info = {
        "parentMenuItemId": given.get("parentId"),
        "editable": spot.editable,
        "pageUrl": None if spot.menu == "action" else spot.page_url,
        "frameUrl": None if spot.menu else spot.frame_url or spot.page_url,
        "linkUrl": spot.link_url,
        "mediaType": spot.media,
        "srcUrl": spot.src_url,
        "selectionText": spot.selection,
    }
    if given.get("type") in ("checkbox", "radio"):
        info["wasChecked"] = bool(given.get("checked"))
        info["checked"] = given["checked"] = given["type"] == "radio" or not info["wasChecked"]
        _check_one_radio_in_each_group(items, item_id)
    return {name: value for name, value in info.items() if value is not None}


def _parent_of(given: Json) -> str | None:
    return str(given["parentId"]) if "parentId" in given else None


def _line_of(items: dict[str, Json], start: object) -> list[str]:
    """That id, and those of the items above it."""
    line: list[str] = []
    item_id = None if start is None else str(start)
    while item_id is not None and item_id not in line:
        line.append(item_id)
        item_id = _parent_of(items.get(item_id, {}))
    return line


def _remove(items: dict[str, Json], item_id: str) -> None:
    for one in [one for one in items if item_id in _line_of(items, one)]:
        del items[one]


def _check_one_radio_in_each_group(items: dict[str, Json], preferred: str | None) -> None:
    """As Chromium does. A group is a run of radio items under one parent."""
    radios_parents = {_parent_of(given) for given in items.values() if given.get("type") == "radio"}
    for parent in radios_parents:
        siblings = [one for one, given in items.items() if _parent_of(given) == parent]
        for is_radio, run in groupby(siblings, lambda one: items[one].get("type") == "radio"):
            if is_radio:
                group = list(run)
                last_checked = next((one for one in reversed(group) if items[one].get("checked")), group[0])
                for one in group:
                    items[one]["checked"] = one == (preferred if preferred in group else last_checked)
