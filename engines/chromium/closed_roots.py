"""Hands a document's closed shadow roots to our own scripts, which could not see them otherwise."""

import asyncio

from engines.chromium.cdp import Json, value_of
from engines.chromium.installed import Installed, new_group

# DevTools then names each element's shadow root, and leaves out its children.
_WITH_SHADOW_ROOTS = {"serialization": "deep", "maxDepth": 2, "additionalParameters": {"maxNodeDepth": 0}}


async def hand_over_closed_roots(helpers: Installed) -> None:
    """Each round looks inside the roots that the round before has found."""
    if await _are_all_known(helpers):
        return
    group, roots = new_group(), list[Json]()

    async def handle_of(root: Json) -> Json:
        node = {"backendNodeId": root["value"]["backendNodeId"], "executionContextId": helpers.context}
        found = await helpers.target.send("DOM.resolveNode", **node, objectGroup=group)
        return {"objectId": found["object"]["objectId"]}

    try:
        while True:
            reply = await helpers.apply(
                "possibleHosts", roots, serializationOptions=_WITH_SHADOW_ROOTS, objectGroup=group
            )
            value_of(reply)
            hosts = (one["value"] for one in reply["result"]["deepSerializedValue"]["value"])
            roots = await asyncio.gather(*(handle_of(host["shadowRoot"]) for host in hosts if host.get("shadowRoot")))
            if not roots:
                return
    finally:
        helpers.target.release(group)


async def _are_all_known(helpers: Installed) -> bool:
    """The markup tells how many there are, for far less than it costs to ask about each element."""
    async with helpers.handle_from("wholeDocument") as document:
        reply = await helpers.target.send("DOM.getOuterHTML", objectId=document, includeShadowDOM=True)
    count = reply["outerHTML"].count('<template shadowrootmode="closed"')
    return not count or bool(count == await helpers.call("closedRootsKnown"))
