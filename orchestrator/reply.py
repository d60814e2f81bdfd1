"""What a command answers. Every front end prints or sends one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from orchestrator.errors import Exit, Refusal

SCHEMA_VERSION = 1


@dataclass(frozen=True)
class Reply:
    """`notices` go to standard error. `image` is a PNG, for a front end that can carry one."""

    text: str
    data: Mapping[str, Any] = field(default_factory=dict)
    exit_code: int = Exit.OK
    notices: tuple[str, ...] = ()
    image: bytes | None = None
    is_verbatim: bool = False
    """The text is a file's content, so a pipe gets it with no escapes."""

    @classmethod
    def refusing(cls, refusal: Refusal) -> "Reply":
        error = {"code": refusal.code, "message": refusal.sentence}
        return cls(refusal.details, {"error": error}, refusal.exit_code, (f"{refusal.code}: {refusal.sentence}",))

    @property
    def document(self) -> dict[str, Any]:
        return {"schema": SCHEMA_VERSION, **self.data}

    @property
    def document_with_output(self) -> dict[str, Any]:
        """For a caller that has no standard output, standard error or exit status of ours to read."""
        return {**self.document, "output": self.text, "notices": self.notices, "exit_code": self.exit_code}
