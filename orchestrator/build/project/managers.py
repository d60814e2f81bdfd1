"""Which package manager a project uses, and in which version."""

import re
from dataclasses import dataclass
from pathlib import Path

from manifest_adapters.shapes import as_object
from orchestrator.build.project.monorepo import LOCK_FILES, PNPM_WORKSPACE, top_of
from orchestrator.build.project.package_files import package_json, text_of

_PIN = re.compile(r"(npm|pnpm|yarn|bun)@[\^~v]?(\d+(?:\.\d+){0,2}(?:-[\w.]+)?(?:\+sha\d+\.[0-9a-f]+)?)")
# A manager refuses a frozen install from a lock file of another format. These are by the format's number.
_PNPM_FOR_LOCK = {5: "7", 6: "8"}
_YARN_FOR_LOCK = {4: "2.4.2", 5: "3.1", 6: "3", 8: "4.13", 9: "4.14"}
# The last that runs on Node 20, and that installs a package whose own build script has not been approved.
_USUAL_PNPM = 10


@dataclass(frozen=True)
class Manager:
    """`top` is where it installs. `version` is whole or only its start, such as 8, and may end in a checksum."""

    name: str
    top: Path
    lock_file: Path | None = None
    version: str | None = None
    is_pinned: bool = False

    @property
    def install(self) -> str:
        """It leaves the lock file as it is. It writes none, except with Yarn 2 or later, which needs one."""
        frozen, unlocked = {
            "npm": ("ci", "install --no-package-lock"),
            "pnpm": ("install --frozen-lockfile", "install --no-lockfile"),
            "bun": ("install --frozen-lockfile", "install --no-save"),
            "yarn": ("install --frozen-lockfile", "install --no-lockfile"),
        }[self.name]
        if self.is_modern_yarn:
            frozen, unlocked = "install --immutable", "install --no-immutable"
        command = f"{self.name} {frozen if self.lock_file else unlocked}"
        is_inside_another = any((above / PNPM_WORKSPACE).is_file() for above in self.top.resolve().parents)
        if self.name == "pnpm" and is_inside_another and not (self.top / PNPM_WORKSPACE).is_file():
            return f"{command} --ignore-workspace"
        return command

    @property
    def is_modern_yarn(self) -> bool:
        return self.name == "yarn" and _major(self.version) != 1

    @property
    def has_plug_and_play(self) -> bool:
        """Yarn then keeps no node_modules."""
        return self.is_modern_yarn and any((self.top / name).is_file() for name in (".pnp.cjs", ".pnp.js"))

    @property
    def node_needed(self) -> str:
        return ">=22.13" if self.name == "pnpm" and _major(self.version) == 11 else "*"

    def accepts(self, installed: str) -> bool:
        """Whether a copy that gives this as its version will do."""
        if self.version is None:
            return _major(installed) > 0
        if self.name == "pnpm" and not self.is_pinned and _major(self.version) == _USUAL_PNPM:
            return _major(installed) >= 9  # The first to write today's lock file.
        return f"{installed}.".startswith(f"{self.version.partition('+')[0]}.")


def manager_of(project: Path) -> Manager:
    top = top_of(project)
    folders = list(dict.fromkeys([top, project]))
    locks = [(name, folder / file) for folder in folders for file, name in LOCK_FILES.items()]
    locks = [(name, file) for name, file in locks if file.is_file() and (file.parent == top or name == "pnpm")]
    pin = next(filter(None, map(_pin_in, folders)), None)
    if pin:
        name = pin[1]
    elif (top / PNPM_WORKSPACE).is_file():
        name = "pnpm"
    else:
        name = locks[0][0] if locks else "yarn" if (top / ".yarnrc.yml").is_file() else "npm"
    lock = next((file for owner, file in locks if owner == name), None)
    return Manager(name, top, lock, pin[2] if pin else _version_for(name, top, lock), is_pinned=bool(pin))


def _pin_in(folder: Path) -> re.Match[str] | None:
    package = package_json(folder)
    engine = as_object(as_object(package.get("devEngines")).get("packageManager"))
    pins = [
        str(package.get("packageManager")).strip(),
        f"{engine.get('name')}@{_start_of(engine.get('version'))}",
        *(f"{name}@{as_object(package.get('volta')).get(name)}" for name in ("pnpm", "yarn")),
    ]
    return next(filter(None, map(_PIN.match, pins)), None)


def _start_of(wanted: object) -> str:
    """A version as it is, and of a range such as ^10.2 the first major version."""
    return str(wanted) if str(wanted)[:1].isdigit() else str(_major(str(wanted)) or "")


def _version_for(name: str, top: Path, lock: Path | None) -> str | None:
    start = text_of(lock)[:1000]
    if name == "pnpm":
        found = re.search(r"(?m)^lockfileVersion: *['\"]?(\d+)", start)
        asked = _major(str(as_object(package_json(top).get("engines")).get("pnpm")))
        return _PNPM_FOR_LOCK.get(int(found[1]) if found else 0) or str(asked if asked >= 9 else _USUAL_PNPM)
    if name == "yarn":
        if own_copy := re.search(r"(?m)^yarnPath:.*yarn-(\d+\.\d+\.\d+)\.c?js", text_of(top / ".yarnrc.yml")):
            return own_copy[1]
        if found := re.search(r"__metadata:\s+version: *(\d+)", start):
            return _YARN_FOR_LOCK.get(int(found[1]), "4")
        return "4" if lock is None and (top / ".yarnrc.yml").is_file() else "1"
    return None


def _major(version: str | None) -> int:
    found = re.search(r"\d{1,4}", version or "")
    return int(found[0]) if found else 0
