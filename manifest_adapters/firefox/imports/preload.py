"""The scripts that go ahead of a worker so that its `importScripts` calls work in a page."""

from collections import Counter
from collections.abc import Iterator
from urllib.parse import quote

from manifest_adapters.draft import Change, Draft
from manifest_adapters.firefox.imports.declarations import Declarations, assigned_names, declarations_in
from manifest_adapters.firefox.imports.deferred import FIXED_IN_A_PAGE, deferred_copy, describe
from manifest_adapters.firefox.imports.graph import ImportGraph, follow_imports
from manifest_adapters.firefox.imports.syntax import Script
from manifest_adapters.paths import free_name
from manifest_adapters.shipping import stand_in_file
from manifest_adapters.wording import listing

_FOLDER = "firefox-imports"
_SCRIPT = "import-scripts.js"


def preload_imports(draft: Draft, worker_path: str) -> Iterator[Change]:
    worker = Script(draft.source[worker_path])
    graph = follow_imports(worker_path, worker, draft.source)
    if not graph:
        return
    folder = free_name(_FOLDER, draft.source)
    in_worker = declarations_in(worker)
    declared = {path: declarations_in(script) for path, script in graph.imported.items()}
    generated = {
        f"{folder}/{_SCRIPT}": stand_in_file(_SCRIPT),
        f"{folder}/worker.js": f"importScripts.startWorker({describe(worker_path, in_worker)});\n".encode(),
    }
    replaceable = _replaceable_names([worker, *graph.imported.values()], [in_worker, *declared.values()])
    # Declaring a name twice would stop a whole script, even if the two files never both run.
    var_names = in_worker.block_function_names.union(*(each.var_names for each in (in_worker, *declared.values())))
    reserved = in_worker.lexical_names
    for path, script in graph.imported.items():
        free = declared[path].lexical_names - reserved
        reserved |= free - var_names
        copy = f"{folder}/files/{path}"
        generated[copy] = deferred_copy(
            path, script, declared[path], reserve=free - var_names, shared=free & var_names, replaceable=replaceable
        )
        draft.origins[copy] = path
    draft.files.update(generated)
    draft.manifest["background"]["scripts"][:0] = map(quote, generated)
    yield from _changes(graph, declared, folder)


def _replaceable_names(scripts: list[Script], declarations: list[Declarations]) -> set[str]:
    declarers = Counter(name for each in declarations for name in each.var_names)
    return {name for name, number in declarers.items() if number > 1}.union(*map(assigned_names, scripts))


def _changes(graph: ImportGraph, declared: dict[str, Declarations], folder: str) -> Iterator[Change]:
    if graph.imported:
        yield Change(
            f"Added importScripts, which an event page lacks: it runs {listing(graph.imported)} "
            f"at each call, from copies in {folder}/."
        )
    if graph.missing:
        yield Change(
            f"importScripts throws for {listing(graph.missing)}, as it does in Chromium: "
            "the extension holds no such file."
        )
    if graph.computed:
        yield Change(
            f"importScripts gets a computed URL at {listing(graph.computed)}. In Firefox it throws for any file "
            "that no call names with a literal string.",
            "reduced",
        )
    for path, script in graph.imported.items():
        if script.root.has_error:
            yield Change(
                f"{path} has a syntax error, or syntax that the adapter does not know. Firefox parses its copy "
                "at start-up, and its declarations may not reach other files.",
                "reduced",
            )
        if local := _kept_local(declared[path]):
            yield Change(
                f"In Firefox other files do not see the value that {path} gives {listing(sorted(local))}: "
                "a page fixes that name, or a function inside a block declares it again.",
                "reduced",
            )


def _kept_local(declared: Declarations) -> set[str]:
    # Libraries set `window` to the global object, which is what other files find there anyway.
    return (declared.var_names | declared.lexical_names) & (declared.block_function_names | FIXED_IN_A_PAGE) - {
        "window"
    }
