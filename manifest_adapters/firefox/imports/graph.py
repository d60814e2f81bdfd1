"""Every file that a worker can be seen to import, directly or not."""

from dataclasses import dataclass, field
from urllib.parse import quote, urljoin

from manifest_adapters.firefox.imports.calls import imports_in
from manifest_adapters.firefox.imports.syntax import Script
from manifest_adapters.paths import is_remote, url_path
from manifest_adapters.records import Files


@dataclass
class ImportGraph:
    """`computed` holds places as `file:line`; `missing`, URLs as they are written."""

    imported: dict[str, Script] = field(default_factory=dict)
    computed: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.imported or self.computed or self.missing)


def follow_imports(worker_path: str, worker: Script, files: Files) -> ImportGraph:
    graph = ImportGraph()
    pending = [(worker_path, worker)]
    while pending:
        importer, script = pending.pop(0)
        for found in imports_in(script):
            if found.url is None:
                graph.computed.append(f"{importer}:{found.line}")
            elif (path := _resolve(found.url, worker_path)) is None or path not in files:
                graph.missing.append(found.url)
            elif path not in graph.imported:
                graph.imported[path] = Script(files[path])
                pending.append((path, graph.imported[path]))
    return graph


def _resolve(url: str, worker_path: str) -> str | None:
    """Nested imports too are relative to the worker, not to the file that makes the call."""
    url = url.strip().replace("\\", "/")
    if is_remote(url):
        return None
    try:
        return url_path("/" + urljoin(f"/{quote(worker_path)}", url).lstrip("/"))
    except ValueError:
        return None
