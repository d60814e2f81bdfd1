"""Chromium's accessibility tree, joined across frames."""

from contextlib import suppress

from engines.chromium.cdp import Connection, Json, ProtocolError, Target
from engines.snapshot import Node

_ROLES = {
    "DisclosureTriangle": "button",
    "DisclosureTriangleGrouped": "button",
    "IframePresentational": "Iframe",
    "Figcaption": "caption",
    "ColorWell": "button",
    "Date": "textbox",
    "DateTime": "textbox",
    "InputTime": "textbox",
}
_WITHOUT_MEANING = ("InlineTextBox", "ListMarker", "LineBreak")


async def tree_of(connection: Connection, target: Target, frame: str) -> Node:
    listed = (await target.send("Accessibility.getFullAXTree", frameId=frame))["nodes"]
    by_id = {node["nodeId"]: node for node in listed}

    async def convert(node: Json) -> Node:
        role = "" if node["ignored"] else node["role"]["value"]
        if role in _WITHOUT_MEANING:
            return Node("")
        role = _ROLES.get(role, role)
        properties = {row["name"]: row["value"].get("value") for row in node.get("properties", [])}
        if role == "generic" and properties.get("editable") and properties.get("focusable"):
            role = "textbox"
        children = [await convert(by_id[child]) for child in node.get("childIds", []) if child in by_id]
        if role == "Iframe":
            with suppress(ProtocolError):  # A frame that is still loading has no tree yet.
                inner = (await target.send("DOM.describeNode", backendNodeId=node["backendDOMNodeId"]))["node"][
                    "frameId"
                ]
                children = [await tree_of(connection, connection.targets.get(inner, target), inner)]
        value = node.get("value", {}).get("value")
        return Node(
            role,
            node.get("name", {}).get("value", ""),
            f"{target.id} {frame} {node.get('backendDOMNodeId', 0)}",
            None if value is None else f"{value:g}" if isinstance(value, float) else str(value),
            properties.get("level"),
            _states(properties),
            children,
        )

    return await convert(next(node for node in listed if "parentId" not in node))


def _states(properties: Json) -> frozenset[str]:
    states = {name for name, value in properties.items() if value in (True, "true")}
    return frozenset(states | {"collapsed"} if properties.get("expanded") is False else states)
