"""Runs the pinned Biome, from conda-forge so that it needs no Node."""

import os
import sys
from pathlib import Path

from engines.errors import SetupFailed
from engines.install.downloads import from_conda_forge
from engines.install.staging import locked

VERSION = "2.4.10"
PREFIX = Path(__file__).resolve().parent.parent / ".tools" / f"biome-{VERSION}"
BIOME = PREFIX / "bin" / "biome"


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


if __name__ == "__main__":
    try:
        with locked(PREFIX, say):
            if not BIOME.exists():
                from_conda_forge(f"biome=={VERSION}", PREFIX, os.environ, say)
    except SetupFailed as failure:
        say(f"{failure.code}: Biome could not be set up ({failure}): check the network and try again.")
        sys.exit(3)
    os.execv(BIOME, [str(BIOME), *sys.argv[1:]])
