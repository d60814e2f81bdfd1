"""Copies axe-core and its licences from npm into engines/vendor, so that exploring needs no network. Needs npm.

python tools/copy_axe.py
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

VERSION = "4.12.1"
VENDOR = Path(__file__).resolve().parent.parent / "engines" / "vendor"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        flags = ["--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund", "--prefix", scratch]
        subprocess.run(["npm", "install", *flags, f"axe-core@{VERSION}"], check=True)
        package = Path(scratch, "node_modules", "axe-core")
        VENDOR.mkdir(exist_ok=True)
        shutil.copyfile(package / "axe.min.js", VENDOR / "axe.min.js")
        licences = (file.read_text("utf-8") for file in sorted(package.glob("LICENSE*")))
        (VENDOR / "LICENSES.txt").write_text("\n".join(licences), "utf-8")


if __name__ == "__main__":
    main()
