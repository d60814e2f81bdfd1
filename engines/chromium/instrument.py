"""A copy of the package with our prelude ahead of each script. Every line keeps its number."""

import codecs
import json
import re
import shutil
from pathlib import Path
from typing import Any

from engines.base import Launch, Package, Patch, activity_script, file_of, script
from engines.chromium.loading import PROMPTED
from engines.selector_uses import tracing_script

PRELUDE_FILE = "orchestrator-prelude.js"
# Chromium injects a file only once into a frame, even if two worlds ask for it.
_PRELUDE_FOR_MAIN_WORLD = f"main-{PRELUDE_FILE}"
MARKER = "orchestrator-trace"
LEAVING_MARKER = "orchestrator-leaving"
SELECTORS_MARKER = "orchestrator-selectors"
GESTURE_COMMAND = "orchestrator-gesture"

_PRELUDE_PARTS = (
    "console",
    "wrapping",
    "user",
    "waking",
    "first-reads",
    "leaving",
    "late-replies",
    "clock-offset",
    "trace",
)
_COMMENTS = rb"(?:\s|//[^\n]*+|/\*.*?\*/)*+"
_STRICT = re.compile(_COMMENTS + rb"""(["'])use strict\1""", re.DOTALL)
# Anything before the doctype would put the page in quirks mode, and anything before <html> or <head> would lose it.
_PAGE_START = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s*+(?:<!--.*?-->|<\?[^>]*>|<!doctype[^>]*>|<(?:html|head)(?:\s[^>]*)?>))*+",
    re.DOTALL | re.IGNORECASE,
)


def write_prelude(folder: Path, launch: Launch, clock_offset: int) -> None:
    """In one step, because a page may be reading it."""
    draft = folder.with_suffix(".prelude")
    text = _prelude(launch, clock_offset)
    for name in (PRELUDE_FILE, _PRELUDE_FOR_MAIN_WORLD):
        draft.write_text(text, "utf-8")
        draft.replace(folder / name)


def _prelude(launch: Launch, clock_offset: int) -> str:
    names = {
        "file": PRELUDE_FILE,
        "fileForMainWorld": _PRELUDE_FOR_MAIN_WORLD,
        "marker": MARKER,
        "leavingMarker": LEAVING_MARKER,
        "command": GESTURE_COMMAND,
        "prompted": PROMPTED,
        "locale": launch.locale,
        "startsNativeHosts": launch.starts_native_hosts,
    }
    # One self-contained function, because `executeScript` sends it to other realms as text.
    return "\n".join(
        [
            "(function run() {",
            activity_script(),
            script("engines", "stand-ins.js"),
            *(script("engines.chromium", f"{name}.js") for name in _PRELUDE_PARTS),
            "const natives = {setTimeout, clearTimeout, Promise};",
            "const activity = watchActivity();",
            f"activity?.clock.catchUp(Math.max(takeClockOffset(), offsetInManifest(activity), {clock_offset}));",
            f"const names = {json.dumps(names)};",
            "const watchers = {watchStandIns, watchWaking, watchLateReplies, holdFirstReads};",
            "const prelude = {run, natives, limitConsole, wrapping, standForUser, holdLeaving, ...watchers, ...names};",
            *(_selector_tracing() if launch.traces_selectors else ()),
            "if (activity) traceCalls(activity, prelude);",
            f"//# sourceURL={PRELUDE_FILE}",
            "})();",
        ]
    )


def _selector_tracing() -> tuple[str, str]:
    return tracing_script(), f'if (activity) traceSelectors(console.debug.bind(console, "{SELECTORS_MARKER}"));'


def instrument(
    package: Package, folder: Path, patch: Patch | None, launch: Launch, clock_offset: int
) -> dict[str, int]:
    """Write or patch the copy, and return by how many columns the first line of each script has moved."""
    if patch:
        patch.apply(package.read, folder)
    else:
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(package.folder, folder)
    if not package.manifest:
        return {}
    write_prelude(folder, launch, clock_offset)
    write_manifest(package, folder, clock_offset)
    for page in [folder / name for name in patch.written] if patch else folder.rglob("*"):
        if page.suffix.lower() in (".html", ".htm") and page.is_file():
            page.write_bytes(_page_with_prelude(page.read_bytes()))
    return _instrument_worker(package, folder)


def write_manifest(package: Package, folder: Path, clock_offset: int) -> None:
    manifest = dict(package.manifest)
    if scripts := manifest.get("content_scripts"):
        manifest["content_scripts"] = [_with_prelude(entry) for entry in scripts]
    if _needs_gestures(manifest):
        gesture = {"description": "beside" if "commands" in manifest else "alone"}
        manifest["commands"] = {**manifest.get("commands", {}), GESTURE_COMMAND: gesture}
    if clock_offset:
        # Chromium ignores this key with no warning. `js/clock-offset.js` reads it, and puts back what it held.
        ignored = "browser_specific_settings"
        manifest[ignored] = {
            "orchestratorClock": clock_offset,
            "own": [manifest[ignored]] if ignored in manifest else [],
        }
    if manifest != package.manifest:
        (folder / "manifest.json").write_text(json.dumps(manifest))


def _needs_gestures(manifest: dict[str, Any]) -> bool:
    """It has events that only the browser's own window can cause, and that bring activeTab."""
    asked = json.dumps([manifest.get("permissions"), manifest.get("optional_permissions")])
    return "omnibox" in manifest or '"contextMenus"' in asked


def _with_prelude(entry: dict[str, Any]) -> dict[str, Any]:
    prelude = _PRELUDE_FOR_MAIN_WORLD if entry.get("world") == "MAIN" else PRELUDE_FILE
    return {**entry, "js": [prelude, *entry["js"]]} if entry.get("js") else entry


def _page_with_prelude(page: bytes) -> bytes:
    # A file with no script has nothing to watch, and may be a template that the extension fetches.
    if b"<script" not in page.lower():
        return page
    start = _PAGE_START.match(page)
    at = start.end() if start else 0
    return page[:at] + f'<script src="/{PRELUDE_FILE}"></script>'.encode() + page[at:]


def _instrument_worker(package: Package, folder: Path) -> dict[str, int]:
    background = package.manifest.get("background")
    if not isinstance(background, dict) or not isinstance(worker := background.get("service_worker"), str):
        return {}
    path = (folder / file_of(worker)).resolve()
    if not (path.is_relative_to(folder) and path.is_file()):
        return {}
    name = path.relative_to(folder).as_posix()
    original = package.read(name)
    bom = codecs.BOM_UTF8 if original.startswith(codecs.BOM_UTF8) else b""
    code = re.sub(rb"\A#!", b"//", original.removeprefix(bom))
    if background.get("type") == "module":
        lead = f'import "/{PRELUDE_FILE}";'
    else:
        # The same file may also be a content script or a page's script.
        lead = f'globalThis.registration&&globalThis.importScripts?.("/{PRELUDE_FILE}");'
        lead = ('"use strict";' if _STRICT.match(code) else "") + lead
    path.write_bytes(bom + lead.encode() + code)
    return {name: len(lead)}
