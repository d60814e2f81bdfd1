"""The starters that `template` offers."""

import json
from dataclasses import dataclass
from pathlib import Path

from orchestrator.fixtures import FIXTURES

# What each one shows, and the words that ask for it. The first three are suggested when no word helps.
_CATALOGUE = {
    "counter": ("popup, background, storage", "count click tally badge simple basic minimal hello worker"),
    "content-script": ("content script", "inject dom overlay modify restyle article reader reading scroll progress"),
    "react-popup": ("popup in TypeScript and React", "typescript ts tsx jsx npm component later bookmark"),
    "options": ("options page, blocking rules", "settings preferences configure block blocker distraction focus"),
    "side-panel": ("side panel, tabs", "sidebar sidepanel note notepad notebook memo scratchpad"),
    "new-tab": ("new tab page", "newtab start home homepage dashboard clock override dial"),
    "devtools-panel": ("DevTools panel", "developer tools inspect inspector debug audit accessibility a11y"),
    "context-menu": ("context menu, popup", "contextmenu right selection selected quote clip clipper snippet"),
    "shortcut": ("keyboard command, tabs", "keyboard hotkey key command duplicate tidy close"),
}


@dataclass(frozen=True)
class Starter:
    """`name` and `summary` are its manifest's."""

    slug: str
    name: str
    summary: str
    shows: str
    keywords: str
    folder: Path


def starters() -> list[Starter]:
    found = []
    for slug, (shows, keywords) in _CATALOGUE.items():
        folder = FIXTURES / "templates" / slug
        top = folder / "src" if (folder / "src").is_dir() else folder
        manifest = json.loads((top / "manifest.json").read_bytes())
        found.append(Starter(slug, manifest["name"], manifest["description"], shows, keywords, folder))
    return found
