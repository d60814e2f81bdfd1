"""A page's snapshot as rows."""

import json
from collections.abc import Mapping
from typing import Any

from orchestrator.harness.actions.outcomes import Snapshot
from orchestrator.reply import Reply
from orchestrator.text import one_line

VIEWPORT_LINE = 3


def snapshot_reply(snapshot: Snapshot) -> Reply:
    label, state, rows, limit = snapshot.shown.label, snapshot.state, snapshot.rows, snapshot.limit
    nodes = [
        {
            "uid": uid,
            "depth": row.depth,
            "role": row.role,
            "name": row.name,
            "value": row.value,
            "level": row.level,
            "states": list(row.states),
        }
        for uid, row in zip(snapshot.uids[:limit], rows, strict=False)
    ]
    lines = [
        f"State: {'loaded' if state.ready else 'loading'}.",
        f"Inside the {label}:",
        f"Title: {one_line(state.title)}",
        "Viewport: {}x{}, scroll: {},{}".format(*state.viewport, *state.scroll),
        *map(_row, nodes),
        *([f"+{len(rows) - limit} more"] if len(rows) > limit else []),
    ]
    facts = {"url": state.url, "title": state.title, "viewport": list(state.viewport), "scroll": list(state.scroll)}
    return Reply("\n".join(lines), {"page": label, **facts, "nodes": nodes, "total": len(rows)})


def _row(node: Mapping[str, Any]) -> str:
    parts = [f"[{node['uid']}]", node["role"]]
    if node["name"]:
        parts.append(json.dumps(node["name"], ensure_ascii=False))
    if node["level"]:
        parts.append(f"level={node['level']}")
    if node["value"] is not None:
        parts.append(f"value={json.dumps(node['value'], ensure_ascii=False)}")
    return "  " * int(node["depth"]) + " ".join([*parts, *node["states"]])
