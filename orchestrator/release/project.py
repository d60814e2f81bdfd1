"""The files from which someone else can rebuild the extension."""

from collections.abc import Mapping
from pathlib import Path

from orchestrator.build.blobs import Blob, Tree
from orchestrator.build.folders import list_whole


def project_files(workspace: Path) -> tuple[Mapping[str, bytes], tuple[str, ...]]:
    """The whole workspace, wherever its manifest is, less what no package may hold; and notices of links left out."""
    listing = list_whole(workspace)
    return Tree({name: Blob.on_demand(read) for name, read in listing.readers.items()}), listing.notices
