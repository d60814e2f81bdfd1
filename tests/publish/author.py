"""An author's workspace, and a store's client run on it with no browser."""

import asyncio
import json
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest

from orchestrator.errors import Refusal
from orchestrator.publish.amo import Amo
from orchestrator.publish.chrome import ChromeWebStore
from orchestrator.publish.edge import EdgeAddons
from orchestrator.publish.run import prepare, send
from orchestrator.publish.wire import WaitLimits
from tests.in_process import context_for
from tests.publish.loopback import Fault
from tests.support import environment, write_extension

GUID = "{3f0a5c1e-9b7d-4c2a-8e61-5d4b3a2c1f00}"
GECKO = {"id": GUID, "data_collection_permissions": {"required": ["none"]}}
LISTING = {"summary": {"en-US": "Zählt mit"}, "categories": {"firefox": ["other"]}, "version": {"license": "MIT"}}


def extension(folder, background="console.log('up')", gecko=GECKO, **keys):
    return write_extension(
        folder,
        background,
        **{"name": "Tally", "permissions": [], "browser_specific_settings": {"gecko": gecko}, **keys},
    )


def bundled(folder):
    """A project with its own bundler, already built into dist/."""
    extension(folder / "dist")
    (folder / "package.json").write_text(json.dumps({"scripts": {"build": "vite build"}}))
    (folder / "background.ts").write_text("console.log('up' as string)")
    return folder / "dist"


@dataclass
class Author:
    folder: Path
    server: object
    env: dict
    path: Path | None = None
    said: list = field(default_factory=list)
    shipment: object = None

    @classmethod
    def of(cls, folder, server):
        return cls(extension(folder), server, environment(**server.variables))

    def sending(self, channel="listed", metadata=LISTING, wait=30, upload_again=False, cancel_review=False, notes=""):
        if "ORCHESTRATOR_AMO_URL" in self.env:
            store = Amo(self.folder, self.env, channel, metadata)
        elif "ORCHESTRATOR_EDGE_URL" in self.env:
            store = EdgeAddons(self.env, notes)
        else:
            store = ChromeWebStore(self.env)
        assert store.address == self.server.url
        context = context_for(self.folder, self.env, progress=self.said.append)
        self.shipment = replace(prepare(store, context, self.path or self.folder, None), cancels_review=cancel_review)
        return send(store, self.shipment, context, WaitLimits(wait, pause=0.001), upload_again)

    def publish(self, **choices):
        return asyncio.run(self.sending(**choices))

    def refused(self, code, **choices):
        with pytest.raises(Refusal) as caught:
            self.publish(**choices)
        assert caught.value.code == code, caught.value.sentence
        return caught.value.sentence

    def interrupted(self, step, acts=True, skip=0, **choices):
        """Ctrl-C, when the store has the request of this step and has not answered it."""

        async def run():
            loop, task = asyncio.get_running_loop(), asyncio.create_task(self.sending(**choices))
            self.server.faults[step] = Fault(lambda _: loop.call_soon_threadsafe(task.cancel) and None, acts, skip=skip)
            await task

        with pytest.raises(asyncio.CancelledError):
            asyncio.run(run())
        assert "Run the same command again" in self.said[-1]
