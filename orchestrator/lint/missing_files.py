"""Files that the manifest or a page names, and the package would lack."""

import re
from collections.abc import Iterator

from manifest_adapters.shapes import spell
from orchestrator.build.kinds import PAGES
from orchestrator.build.links.markup import read_page
from orchestrator.build.links.urls import target_of
from orchestrator.lint.extension import Extension
from orchestrator.lint.findings import Finding, Level, place_at

# A template's placeholder, or an address that the browser itself answers.
_NOT_A_FILE = re.compile(r"[{}<>]|%[A-Z_]+%|__MSG_|^/?_(favicon|modules|generated_background_page)\b")
_BASE = re.compile(rb"<base\s[^>]*href", re.IGNORECASE)


def missing_from_manifest(extension: Extension) -> Iterator[Finding]:
    for reference in extension.references:
        key = reference.key_path[0]
        # The schema's findings cover the default locale.
        if key != "default_locale" and not extension.find(reference.path):
            level: Level = "warning" if key in ("web_accessible_resources", "sandbox") else "error"
            fault = "is outside the extension's folder" if reference.escapes else _fault(extension, reference.path)
            message = f"{spell(reference.key_path)} names {reference.path}, which {fault}."
            yield extension.at_key(reference.key_path, "missing-file", level, message)


def missing_from_pages(extension: Extension) -> Iterator[Finding]:
    declared = {reference.path for reference in extension.references if reference.kind == "page"}
    for page, blob in extension.shipped(PAGES).items():
        content = blob.read()
        if _BASE.search(content):
            continue
        for link in blob.fact(read_page).links:
            target = target_of(link.url, page)
            if target and not _NOT_A_FILE.search(link.url) and not extension.find(target):
                level: Level = "error" if page in declared and link.kind in ("classic", "module") else "warning"
                message = f"The page names {target}, which {_fault(extension, target)}."
                yield Finding("missing-file", level, message, page, *place_at(content, link.start))


def _fault(extension: Extension, path: str) -> str:
    if reason := extension.project.source.left_out(path):
        return f"is left out of packages because {reason}"
    same_letters = next((name for name in extension.files if name.lower() == path.lower()), None)
    return f"does not exist, though {same_letters} does" if same_letters else "does not exist"
