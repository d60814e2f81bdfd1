"""What `download` does and says."""

from dataclasses import asdict
from pathlib import Path

from manifest_adapters.parse import display_name, parse_manifest
from manifest_adapters.records import MANIFEST_FILE, ManifestError
from orchestrator.build.source import Source, read_source
from orchestrator.errors import NotBuilt
from orchestrator.lint.stores import chrome_store_faults
from orchestrator.release.builds import adaptation_rows, building
from orchestrator.release.names import zip_name
from orchestrator.release.project import project_files
from orchestrator.release.zips import Zip, make_zip
from orchestrator.reply import Reply
from orchestrator.reports.builds import findings_json, findings_text
from orchestrator.workspace.context import Context
from orchestrator.workspace.out import OUT, out_folder, replacing
from orchestrator.workspace.settings import Settings


def download_packages(context: Context, settings: Settings) -> Reply:
    lines, written = [], []
    with building(context, settings.families, settings.adapt) as builds:
        for family, build in builds.items():
            package = make_zip(zip_name(build.name, build.manifest.get("version"), family), build.files)
            facts = _save(context.workspace, package)
            adaptations = [asdict(change) for change in build.adaptations]
            written.append({**facts, "engine": family, "build": build.source.digest, "adaptations": adaptations})
            lines += [f"{OUT}/{package.summary}", *adaptation_rows(build)]
        refused = chrome_store_faults(chrome.manifest, chrome.files) if (chrome := builds.get("chromium")) else ()
        for_the_store = [{"message": message, "file": file, "line": None} for _, file, message in refused]
    warnings = [*findings_json(builds.values()), *for_the_store]
    data = {"kind": "dist", "files": written, "warnings": warnings}
    return Reply("\n".join(lines), data, notices=(*findings_text(warnings),))


def download_source(workspace: Path) -> Reply:
    """Compiles nothing, so a project that does not build can still be handed on."""
    try:
        name = _source_zip_name(read_source(workspace))
    except NotBuilt:
        name = zip_name(workspace.name, None, "source")
    files, notices = project_files(workspace)
    source = make_zip(name, files)
    facts = _save(workspace, source)
    warnings = [{"message": notice, "file": "", "line": None} for notice in notices]
    data = {"kind": "source", "files": [{**facts, "engine": None, "adaptations": []}], "warnings": warnings}
    return Reply(f"{OUT}/{source.summary}", data, notices=(*findings_text(warnings),))


def _source_zip_name(source: Source) -> str:
    try:
        manifest = parse_manifest(source.files[MANIFEST_FILE]).data
    except ManifestError:
        manifest = {}
    return zip_name(display_name(manifest, source.files), manifest.get("version"), "source")


def _save(workspace: Path, archive: Zip) -> dict[str, object]:
    with out_folder(workspace) as out, replacing(out / archive.name) as file:
        file.write(archive.content)
    return {"path": f"{OUT}/{archive.name}", **archive.facts}
