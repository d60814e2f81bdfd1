"""What is known of one permission's use."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from orchestrator.review.findings import Site

Status = Literal["used", "not-seen", "unused"]
"""`not-seen`: no run used it, but some code could."""


@dataclass(frozen=True)
class Use:
    """`reason` is a sentence. `calls` says when each was first made. `narrower` completes "Every call seen ..."."""

    status: Status
    reason: str
    sites: tuple[Site, ...] = ()
    calls: Mapping[str, str] = field(default_factory=dict)
    narrower: str | None = None
    is_sure: bool = True
    """False if `unused` rests on a guess about the code."""
