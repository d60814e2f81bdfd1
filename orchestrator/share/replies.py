"""What `share` does and says."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from orchestrator.errors import Refusal
from orchestrator.reply import Reply
from orchestrator.reports.labels import browser_title
from orchestrator.reports.verdict_json import verdicts_json
from orchestrator.share.binding import LOOPBACK, Binding
from orchestrator.share.export import Export
from orchestrator.share.serving import await_end, serve
from orchestrator.share.store import ID, PAGE, Share, ShareFolder, share_folders
from orchestrator.text import columns, counted

if TYPE_CHECKING:
    from orchestrator.share.freeze import Frozen

_NO_LINKS = "This workspace has no links."


def make_link(shares: ShareFolder, asked: Binding, frozen: "Frozen") -> Reply:
    with shares.changing():
        serve(shares, asked)
        share = shares.add(frozen.files, frozen.result.build or "", frozen.result.verdict)
    lines = [
        shares.url(share),
        _contents(frozen),
        shares.binding.reach,
        f"It lasts until {_day(share)}, or until `share --revoke`. After a reboot, run `{_serve_command(shares)}`.",
    ]
    return Reply("\n".join(lines), {**_facts(shares, share), **_frozen_json(frozen)})


def write_out(export: Export, frozen: "Frozen") -> Reply:
    export.write(frozen.files)
    reach = "Nobody can open it until you put the folder on a host. There it neither expires nor can be revoked by us."
    text = f"Wrote {Path(export.written, PAGE)}, with the packages beside it.\n{_contents(frozen)}\n{reach}"
    data = {"out": export.written, "files": sorted(frozen.files), "reach": reach, **_frozen_json(frozen)}
    return Reply(text, data)


def list_links(workspace: Path) -> Reply:
    links = [(shares, share) for shares in share_folders(workspace) for share in shares.shares()]
    rows = [
        [shares.url(share), share.verdict, f"build {share.build}", f"until {_day(share)}"] for shares, share in links
    ]
    lines = [columns(rows) if rows else _NO_LINKS]
    for shares in dict.fromkeys(shares for shares, _ in links):
        state = shares.binding.reach if shares.is_served else f"Not being served: run `{_serve_command(shares)}`."
        lines.append(f"At {shares.address}: {state}")
    return Reply("\n".join(lines), {"shares": [_facts(*link) for link in links]})


def serve_again(workspace: Path, asked: Binding) -> Reply:
    """Only the address asked for: what is on disk must never be enough to open a port to the network."""
    for shares in share_folders(workspace):
        with shares.changing():
            shares.sweep()
            if shares.address == asked.address and shares.shares():
                serve(shares, asked)
    return list_links(workspace)


def revoke_links(workspace: Path, link: str | None, only_at: Binding | None) -> Reply:
    chosen = [shares for shares in share_folders(workspace) if only_at is None or shares.address == only_at.address]
    revoked = []
    for shares in chosen:
        with shares.changing():
            shares.sweep()
            for share in shares.shares():
                if link is None or share.id in ID.findall(link.lower()):
                    revoked.append(shares.url(share))
                    shares.remove(share.id)
    for shares in chosen:
        await_end(shares)
    if link is not None and not revoked:
        raise Refusal("no-such-share", f"{link} is not a link of this workspace, or has gone: see `share --list`.")
    return Reply(_revoked_text(revoked), {"revoked": revoked})


def _revoked_text(urls: Sequence[str]) -> str:
    return "\n".join([f"Revoked {counted(len(urls), 'link')}:", *(f"  {url}" for url in urls)]) if urls else _NO_LINKS


def _contents(frozen: "Frozen") -> str:
    verdicts = ", ".join(f"{run.verdict} in {browser_title(run)}" for run in frozen.result.runs)
    return f"Build {frozen.result.build}: {verdicts}."


def _frozen_json(frozen: "Frozen") -> dict[str, Any]:
    packages = [asdict(download) for download in frozen.downloads]
    return {"build": frozen.result.build, "packages": packages, **verdicts_json([frozen.result])}


def _facts(shares: ShareFolder, share: Share) -> dict[str, Any]:
    return {
        "url": shares.url(share),
        "id": share.id,
        "expires": share.expires.isoformat(timespec="seconds"),
        "build": share.build,
        "verdict": share.verdict,
        "served": shares.is_served,
        "reach": shares.binding.reach,
    }


def _serve_command(shares: ShareFolder) -> str:
    return "share --serve" + ("" if shares.address == LOOPBACK else f" --bind {shares.address}")


def _day(share: Share) -> str:
    return f"{share.expires.astimezone():%Y-%m-%d}"
