"""Bundles the Code tab's libraries, with their licences, from the versions in tools/editor/package.json. Needs npm.

python tools/bundle_editor.py
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parent / "editor"
VENDOR = SOURCE.parent.parent / "orchestrator" / "web" / "static" / "vendor"

_BANNER = "/*! Bundled by tools/bundle_editor.py. The licences are in LICENSES.txt. */"
_BUNDLES = {"codemirror": "entry.js", "text-tools": "text-tools.js"}
_PACKAGE = re.compile(r".*node_modules/(?:@[^/]+/)?[^/]+")


def bundle(folder: Path) -> list[Path]:
    """Writes the bundles in `folder`/out, and returns the packages that went into them."""
    shutil.copytree(SOURCE, folder, dirs_exist_ok=True)
    install = ["npm", "install", "--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund"]
    subprocess.run(install, cwd=folder, check=True)
    flags = ["--bundle", "--minify", "--format=esm", "--target=es2022", f"--banner:js={_BANNER}"]
    outputs = ["--outdir=out", "--metafile=meta.json"]
    entries = [f"{name}={entry}" for name, entry in _BUNDLES.items()]
    subprocess.run([folder / "node_modules/.bin/esbuild", *entries, *flags, *outputs], cwd=folder, check=True)
    inputs = json.loads((folder / "meta.json").read_bytes())["inputs"]
    return sorted({folder / found[0] for name in inputs if (found := _PACKAGE.match(name))})


def licence(package: Path, pinned: dict[str, str]) -> str:
    about = json.loads((package / "package.json").read_bytes())
    name, version = about["name"], about["version"]
    if pinned.get(name) != version:
        sys.exit(f"The bundle holds {name} {version}: pin it in tools/editor/package.json.")
    return f"== {name} {version} ==\n\n{next(package.glob('LICENSE*')).read_text('utf-8').strip()}\n"


def main() -> None:
    pinned = json.loads((SOURCE / "package.json").read_bytes())["dependencies"]
    with tempfile.TemporaryDirectory() as scratch:
        licences = [licence(package, pinned) for package in bundle(Path(scratch))]
        shutil.copytree(Path(scratch) / "out", VENDOR, dirs_exist_ok=True)
    (VENDOR / "LICENSES.txt").write_text("\n".join(licences), "utf-8")


if __name__ == "__main__":
    main()
