"""Moves the extension's clock in Chromium, and lets each later realm know of it before its first line.

The extension's pages read the prelude from the disk. Chromium keeps its own copy for the worker and for content
scripts, so those get a DevTools binding, whose name holds the offset. After a restart the worker starts before we
can give it one, and reads the offset in the manifest. Any other realm that starts so early catches up at the next poll.
"""

import asyncio
from contextlib import suppress
from weakref import WeakKeyDictionary

from engines.base import script
from engines.chromium.cdp import Connection, ProtocolError, Target
from engines.errors import SurfaceNotOpen

ACTIVITY = 'globalThis[Symbol.for("orchestrator.activity")]'
_BINDING = "orchestratorClock{}"


class Clock:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.offset = 0
        """In milliseconds."""
        self.world_name = ""
        """Of the content scripts' world, which is named for the extension."""
        self._announced: WeakKeyDictionary[Target, int] = WeakKeyDictionary()

    def reset(self) -> None:
        self.offset, self.world_name = 0, ""

    @property
    def state_expression(self) -> str:
        """Asks a realm what it is waiting for, and tells it of the offset."""
        return f"{ACTIVITY}?.stateAfterQueuedWork({self.offset})"

    async def move_in(self, realms: list[tuple[Target, int | None]], step: int, due_at: float | None) -> None:
        """`offset` already includes `step`."""
        call = f"{ACTIVITY}.moveClock({step}, {self.offset}, {due_at or 0})"
        # A binding is also added to the realms that are running.
        expression = f"(() => {{{script('engines.chromium', 'clock-offset.js')}takeClockOffset(); {call};}})()"

        async def move(target: Target, context: int | None) -> None:
            with suppress(SurfaceNotOpen, ProtocolError):
                await target.evaluate(f"{ACTIVITY} && {expression}", context)

        await asyncio.gather(*(move(*realm) for realm in realms))

    def announce(self, target: Target) -> None:
        """It is not awaited, because a stopped worker answers only once it has been woken."""
        before = self._announced.get(target, 0)
        if self.offset in (0, before) or target.is_web_worker or target.url.startswith(("devtools:", "chrome:")):
            return
        self._announced[target] = self.offset
        world = {} if target.is_worker else {"executionContextName": self.world_name}
        self._connection.spawn(target.send("Runtime.addBinding", name=_BINDING.format(self.offset), **world))
        if before:
            self._connection.spawn(target.send("Runtime.removeBinding", name=_BINDING.format(before)))
