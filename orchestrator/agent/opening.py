"""What the agent is told with a prompt, of all that has happened since its last turn."""

from pathlib import Path

from orchestrator.agent.changes import NAME, ChangesFile
from orchestrator.history.checkpoints import named
from orchestrator.preview.standing_refusal import last_refusal


def opening(prompt: str, workspace: Path, changes: ChangesFile) -> str:
    notes = []
    if edited := changes.unread_paths():
        notes.append(
            f"The author has edited {named(edited)} since your last turn. Read {changes.name} before you write."
        )
        if changes.name != NAME:
            notes.append(f"{NAME} is a file of the author's own.")
    if refusal := last_refusal(workspace):
        which = "refuses this build" if refusal.is_about(workspace) else "refused the last build that it was given"
        notes.append(f"Firefox {which}: {refusal.sentence}")
    return "\n\n".join([prompt, *(f"[From orchestrator] {note}" for note in notes)])
