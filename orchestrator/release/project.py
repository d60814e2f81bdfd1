"""The files from which someone else can rebuild the extension."""

from collections.abc import Mapping
from pathlib import Path

from orchestrator.build.folders import _Walk
from orchestrator.build.listing import LazyFiles


def project_files(workspace: Path) -> tuple[Mapping[str, bytes], list[str]]:
    """The whole workspace, wherever its manifest is, less what no package may hold; and notices of links left out."""
    walk = _Walk(workspace.resolve(), "")
    walk.run()
    return LazyFiles(walk.readers), sorted(walk.notices)
