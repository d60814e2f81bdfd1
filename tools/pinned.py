"""`pinned.py PROGRAM ARGS...` runs a pinned checker, from conda-forge so that it needs neither Node nor Go."""

import os
import sys
from pathlib import Path

from engines.errors import SetupFailed
from engines.install.downloads import from_conda_forge
from engines.install.staging import locked

VERSIONS = {"actionlint": "1.7.12", "biome": "2.4.10"}
TOOLS = Path(__file__).resolve().parent.parent / ".tools"


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def fetched(name: str) -> Path:
    prefix = TOOLS / f"{name}-{VERSIONS[name]}"
    program = prefix / "bin" / name
    with locked(prefix, say):
        if not program.exists():
            from_conda_forge(f"{name}=={VERSIONS[name]}", prefix, os.environ, say)
    return program


if __name__ == "__main__":
    name, *arguments = sys.argv[1:]
    try:
        program = fetched(name)
    except SetupFailed as failure:
        say(f"{failure.code}: {name} could not be set up ({failure}): check the network and try again.")
        sys.exit(3)
    os.execv(program, [str(program), *arguments])
