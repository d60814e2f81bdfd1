"""`pinned.py PROGRAM ARGS...` runs a pinned program, which it fetches on first use.

actionlint, biome and nginx come from conda-forge. tsc comes from npm, with the packages whose types it checks against.
"""

import json
import os
import sys
from pathlib import Path

from engines.errors import MissingProgram, SetupFailed
from engines.install.downloads import from_conda_forge
from engines.install.staging import locked

VERSIONS = {"actionlint": "1.7.12", "biome": "2.4.10", "nginx": "1.31.1"}
ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / ".tools"
# TypeScript itself, then the libraries that our scripts import, at the versions that the product uses.
NPM_MANIFESTS = ("tools/types/package.json", "orchestrator/build/compile/js/package.json", "tools/editor/package.json")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def conda_program(name: str) -> list[Path]:
    prefix = TOOLS / f"{name}-{VERSIONS[name]}"
    program = prefix / "bin" / name
    with locked(prefix, say):
        if not program.exists():
            from_conda_forge(f"{name}=={VERSIONS[name]}", prefix, os.environ, say)
    return [program]


def tsc() -> list[Path]:
    from orchestrator.build.compile.npm import InstallFailed, Npm

    dependencies: dict[str, str] = {}
    for manifest in NPM_MANIFESTS:
        dependencies |= json.loads((ROOT / manifest).read_bytes())["dependencies"]
    npm = Npm(os.environ, say)
    try:
        packages = npm.installed("TypeScript", {"package.json": {"dependencies": dependencies}})
    except InstallFailed as failure:
        raise SetupFailed(str(failure)) from failure
    # tools/types/base.json looks for the packages here.
    link = TOOLS / "node_modules"
    with locked(link, say):
        if link.resolve() != packages:
            link.unlink(missing_ok=True)
            link.symlink_to(packages)
    return [npm.node, packages / "typescript" / "bin" / "tsc"]


if __name__ == "__main__":
    name, *arguments = sys.argv[1:]
    try:
        command = tsc() if name == "tsc" else conda_program(name)
    except (MissingProgram, SetupFailed) as failure:
        say(f"{failure.code}: {name} could not be set up ({failure}): check the network and try again.")
        sys.exit(3)
    os.execv(command[0], [*map(str, command), *arguments])
