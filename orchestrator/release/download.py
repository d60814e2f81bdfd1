"""What `download` does and says."""

from dataclasses import asdict
from pathlib import Path

from manifest_adapters.parse import display_name, parse_manifest
from manifest_adapters.records import MANIFEST_FILE, ManifestError
from orchestrator.build.package import Build
from orchestrator.build.source import read_source
from orchestrator.errors import NotBuilt
from orchestrator.lint.stores import chrome_store_faults
from orchestrator.release.builds import adaptation_rows, building, named_but_left_out
from orchestrator.release.listing import list_reply, package_listing, source_listing
from orchestrator.release.names import package_name, zip_name
from orchestrator.release.project import project_files
from orchestrator.release.secrets import refuse_secrets, secrets_in_package, secrets_in_source
from orchestrator.release.zips import Zip, make_zip
from orchestrator.reply import Reply
from orchestrator.reports.builds import findings_json, findings_text
from orchestrator.workspace.context import Context
from orchestrator.workspace.out import OUT, out_folder, replacing
from orchestrator.workspace.settings import Settings


def download_packages(context: Context, settings: Settings, *, only_list: bool = False) -> Reply:
    lines, written = [], []
    with building(context, settings.families, settings.adapt) as builds:
        warnings = [*findings_json(builds.values()), *_for_the_store(builds.get("chromium"))]
        warnings += map(_warning, named_but_left_out(builds.values()))
        secrets = [secret for build in builds.values() for secret in secrets_in_package(build)]
        if only_list:
            return list_reply("dist", list(map(package_listing, builds.values())), warnings, secrets)
        refuse_secrets(secrets)
        for family, build in builds.items():
            package = make_zip(package_name(build), build.files)
            facts = _save(context.workspace, package)
            adaptations = [asdict(change) for change in build.adaptations]
            written.append({**facts, "engine": family, "build": build.source.digest, "adaptations": adaptations})
            lines += [f"{OUT}/{package.summary}", *adaptation_rows(build)]
    data = {"kind": "dist", "files": written, "warnings": warnings}
    return Reply("\n".join(lines), data, notices=(*findings_text(warnings),))


def download_source(workspace: Path, *, only_list: bool = False) -> Reply:
    """Compiles nothing, so a project that does not build can still be handed on."""
    name, project = _source_zip_name(workspace), project_files(workspace)
    warnings = list(map(_warning, project.notices))
    if only_list:
        return list_reply("source", [source_listing(name, workspace, project)], warnings, secrets_in_source(project))
    refuse_secrets(secrets_in_source(project))
    source = make_zip(name, project.files)
    facts = _save(workspace, source)
    data = {"kind": "source", "files": [{**facts, "engine": None, "adaptations": []}], "warnings": warnings}
    return Reply(f"{OUT}/{source.summary}", data, notices=(*findings_text(warnings),))


def _warning(message: str, file: str = "") -> dict[str, object]:
    return {"message": message, "file": file, "line": None}


def _for_the_store(chrome: Build | None) -> list[dict[str, object]]:
    faults = chrome_store_faults(chrome.manifest, chrome.files) if chrome else ()
    return [_warning(message, file) for _, file, message in faults]


def _source_zip_name(workspace: Path) -> str:
    try:
        files = read_source(workspace).files
    except NotBuilt:
        return zip_name(workspace.name, None, "source")
    try:
        manifest = parse_manifest(files[MANIFEST_FILE]).data
    except ManifestError:
        manifest = {}
    return zip_name(display_name(manifest, files), manifest.get("version"), "source")


def _save(workspace: Path, archive: Zip) -> dict[str, object]:
    with out_folder(workspace) as out, replacing(out / archive.name) as file:
        file.write(archive.content)
    return {"path": f"{OUT}/{archive.name}", **archive.facts}
