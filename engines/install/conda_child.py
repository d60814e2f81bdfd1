"""The script that puts one conda-forge package and its dependencies into a folder.

A process of its own gives the download a deadline, the caller's proxy settings and its own event loop.
"""

import asyncio
import os
import re
import sys
from pathlib import Path

import rattler


async def fetch(spec: str, stage: Path, final: Path, versions: str) -> None:
    """With `versions`, a regular expression, `spec` is a bare name and the newest version that fits is taken."""
    scratch = stage.parent
    mirror = os.environ.get("CONDA_CHANNEL_ALIAS")
    config = rattler.ChannelConfig(mirror.rstrip("/") + "/") if mirror else rattler.ChannelConfig()
    channels, gateway = [rattler.Channel("conda-forge", config)], rattler.Gateway(cache_dir=scratch / "index")
    if versions:
        found = await gateway.query(channels, [rattler.Platform.current(), "noarch"], [spec], recursive=False)
        offered = [str(version) for version in sorted({one.version for some in found for one in some}, reverse=True)]
        fitting = [version for version in offered if re.fullmatch(versions, version)]
        if not fitting:
            sys.exit(f"it has no such version for this computer; its newest are {', '.join(offered[:20]) or 'none'}")
        spec = f"{spec}=={fitting[0]}"
    records = await rattler.solve(channels, [spec], gateway=gateway, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(
        records,
        stage,
        cache_dir=scratch / "packages",
        alternative_target_prefix=final,
        execute_link_scripts=False,
        show_progress=False,
    )


if __name__ == "__main__":
    asyncio.run(fetch(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4]))
    # rattler's threads now and then crash the interpreter as it shuts down, after all the work is done.
    os._exit(0)
