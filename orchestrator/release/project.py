"""The files from which someone else can rebuild the extension."""

from collections.abc import Mapping
from pathlib import Path

from orchestrator.build.blobs import Blob, Tree
from orchestrator.build.folders import _Walk


def project_files(workspace: Path) -> tuple[Mapping[str, bytes], tuple[str, ...]]:
    """The whole workspace, wherever its manifest is, less what no package may hold; and notices of links left out."""
    # Not `list_beside`, which passes over what it cannot read: the zip would lack it without a word.
    walk = _Walk(workspace.resolve(), "")
    walk.run()
    listing = walk.listing()
    return Tree({name: Blob.on_demand(read) for name, read in listing.readers.items()}), listing.notices
