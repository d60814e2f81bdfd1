"""Lines of work that were left, by a rewind or for a new conversation."""

from datetime import datetime

from orchestrator.errors import Refusal
from orchestrator.history.position import Position, present
from orchestrator.history.records import Branch, BranchKind
from orchestrator.history.store import Store
from orchestrator.history.turns import line_of
from orchestrator.text import shown

BRANCHES_KEPT = 3


def positions(store: Store) -> dict[int, Position]:
    rows = store.db.execute("SELECT id, position FROM branches ORDER BY id DESC")
    return {branch: Position.from_json(position) for branch, position in rows}


def find(store: Store, branch: int) -> tuple[Branch, Position]:
    row = store.db.execute(
        "SELECT branches.kind, time, position FROM branches JOIN checkpoints USING (id) WHERE id = ?", [branch]
    ).fetchone()
    if not row:
        raise no_such_branch(branch)
    position = Position.from_json(row[2])
    (prompt,) = store.db.execute("SELECT prompt FROM turns WHERE number = ?", [position.turn]).fetchone() or [None]
    return Branch(branch, row[0], datetime.fromisoformat(row[1]), len(line_of(store, position)), prompt), position


def listed(store: Store, kind: BranchKind) -> list[Branch]:
    """Newest first."""
    rows = store.db.execute("SELECT id FROM branches WHERE kind = ? ORDER BY id DESC", [kind]).fetchall()
    return [find(store, branch)[0] for (branch,) in rows]


def add(store: Store, checkpoint: int, kind: BranchKind) -> Branch:
    """Keeps the present position, whose files are `checkpoint`."""
    store.db.execute("INSERT INTO branches VALUES (?, ?, ?)", [checkpoint, kind, present(store).to_json()])
    return find(store, checkpoint)[0]


def drop_surplus(store: Store) -> Branch | None:
    kept = listed(store, "rewound")
    if len(kept) <= BRANCHES_KEPT:
        return None
    store.db.execute("DELETE FROM branches WHERE id = ?", [kept[-1].id])
    return kept[-1]


def dropped_sentence(branch: Branch) -> str:
    return (
        f"Only {BRANCHES_KEPT} branches are kept, so the oldest, branch {branch.id}, is dropped. "
        f"`orchestrator restore {branch.id}` still brings back its files."
    )


def no_such_branch(asked: object) -> Refusal:
    return Refusal("no-such-branch", f"There is no branch {shown(asked)}: `orchestrator branches` lists them.")
