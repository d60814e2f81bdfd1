"""The script that puts one conda-forge package and its dependencies into a folder.

A process of its own gives the download a deadline, the caller's proxy settings and its own event loop.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def fetch(spec: str, stage: Path, final: Path) -> None:
    scratch = stage.parent
    mirror = os.environ.get("CONDA_CHANNEL_ALIAS")
    config = rattler.ChannelConfig(mirror.rstrip("/") + "/") if mirror else rattler.ChannelConfig()
    records = await rattler.solve(
        [rattler.Channel("conda-forge", config)],
        [spec],
        gateway=rattler.Gateway(cache_dir=scratch / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records,
        stage,
        cache_dir=scratch / "packages",
        alternative_target_prefix=final,
        execute_link_scripts=False,
        show_progress=False,
    )


if __name__ == "__main__":
    asyncio.run(fetch(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])))
    # rattler's threads now and then crash the interpreter as it shuts down, after all the work is done.
    os._exit(0)
