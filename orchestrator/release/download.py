"""What `download` does and says."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from manifest_adapters.parse import display_name, parse_manifest
from manifest_adapters.records import MANIFEST_FILE, ManifestError
from orchestrator.build.source import Source, read_source
from orchestrator.commands.registry import Context, Reply
from orchestrator.release.builds import adaptation_rows, building
from orchestrator.release.names import zip_name
from orchestrator.release.out import OUT, out_folder, replacing
from orchestrator.release.project import project_files
from orchestrator.release.zips import write_zip
from orchestrator.reports.builds import findings_json, findings_text
from orchestrator.reports.text import counted
from orchestrator.workspace.settings import Settings


def download_packages(context: Context, settings: Settings) -> Reply:
    lines, written = [], []
    with building(context, settings.engines, settings.adapt) as builds:
        for engine, build in builds.items():
            name = zip_name(build.name, build.manifest.get("version"), engine)
            facts = _save(context.workspace, name, build.files)
            adaptations = [asdict(change) for change in build.adaptations]
            written.append({**facts, "engine": engine, "build": build.source.digest, "adaptations": adaptations})
            lines += [_row(facts), *adaptation_rows(build)]
    warnings = findings_json(builds.values())
    data = {"kind": "dist", "files": written, "warnings": warnings}
    return Reply("\n".join(lines), data, notices=(*findings_text(warnings),))


def download_source(workspace: Path) -> Reply:
    """Compiles nothing, so a project that does not build can still be handed on."""
    name = _source_zip_name(read_source(workspace))
    files, notices = project_files(workspace)
    facts = _save(workspace, name, files)
    warnings = [{"message": notice, "file": "", "line": None} for notice in notices]
    data = {"kind": "source", "files": [{**facts, "engine": None, "adaptations": []}], "warnings": warnings}
    return Reply(_row(facts), data, notices=(*findings_text(warnings),))


def _source_zip_name(source: Source) -> str:
    try:
        manifest = parse_manifest(source.files[MANIFEST_FILE]).data
    except ManifestError:
        manifest = {}
    return zip_name(display_name(manifest, source.files), manifest.get("version"), "source")


def _save(workspace: Path, name: str, files: Mapping[str, bytes]) -> dict[str, Any]:
    with out_folder(workspace) as out:
        with replacing(out / name) as file:
            write_zip(files, file)
        with (out / name).open("rb") as saved:
            digest = hashlib.file_digest(saved, "sha256").hexdigest()
            return {"path": f"{OUT}/{name}", "size": saved.tell(), "sha256": digest, "entries": len(files)}


def _row(facts: Mapping[str, Any]) -> str:
    return f"{facts['path']}: {counted(facts['entries'], 'file')}, {facts['size']:,} bytes, sha256 {facts['sha256']}"
