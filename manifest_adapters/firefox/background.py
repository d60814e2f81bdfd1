"""A service worker becomes an event page."""

from collections.abc import Iterator

from manifest_adapters.draft import Change, Draft
from manifest_adapters.paths import url_path
from manifest_adapters.shapes import as_object


def worker_to_scripts(draft: Draft) -> Iterator[Change]:
    background = as_object(draft.manifest.get("background"))
    worker = background.get("service_worker")
    if not isinstance(worker, str) or not worker or background.get("scripts") or background.get("page"):
        return
    del background["service_worker"]
    background.pop("page", None)
    background["scripts"] = [worker]
    if draft.manifest.get("manifest_version") == 2:
        # Version 2 would otherwise keep the page alive for good, which a worker never is.
        background.setdefault("persistent", False)
    draft.converted_worker = worker
    yield Change(
        f"background.service_worker became background.scripts: Firefox runs {worker} in an event page, "
        "as it has no extension service workers."
    )


def provide_import_scripts(draft: Draft) -> Iterator[Change]:
    # A module worker may not call importScripts in Chromium either.
    if draft.converted_worker is None or draft.manifest["background"].get("type") == "module":
        return
    path = url_path(draft.converted_worker)
    if path in draft.source and b"importScripts" in draft.source[path]:
        # Imported here, so that only the extensions that need it pay for loading tree-sitter.
        from manifest_adapters.firefox.imports.preload import preload_imports

        yield from preload_imports(draft, path)
