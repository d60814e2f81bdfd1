"""Follows the work that the extension causes for itself, until it ends or has made enough rounds to be endless."""

import asyncio
import math

from engines.base import Engine
from engines.loops import Loop, Loops
from orchestrator.harness.settle import POLL_SECONDS

_IDLE_POLLS = 3
# A call or a request in a round may never finish.
_POLLS_FOR_ONE_ROUND = 100


async def endless_loop(engine: Engine) -> Loop | None:
    """Nothing is done to the extension meanwhile, except that its clock is moved to the timers of such work."""
    loops, most_rounds = Loops(), dict[tuple[str, Loop], int]()
    loops.note(await engine.activity())
    idle_polls = polls_in_this_round = 0
    while idle_polls < _IDLE_POLLS and polls_in_this_round < _POLLS_FOR_ONE_ROUND:
        realms = await engine.activity()
        loops.note(realms)
        if endless := next((loop for loop in loops.advanced.values() if loop.is_endless), None):
            # Of several places that take part, the same one is named in each run.
            return min(
                (loop for loop in loops.advanced.values() if loop.rounds * 2 >= endless.rounds),
                key=lambda loop: (loop.file or "", loop.line or 0),
            )
        longer = {key: loop.rounds for key, loop in loops.advanced.items() if loop.rounds > most_rounds.get(key, 0)}
        most_rounds |= longer
        waits = [wait for realm in realms for wait in realm.waits]
        own = [wait for wait in waits if wait.loop]
        idle_polls = 0 if own or loops.advanced else idle_polls + 1
        polls_in_this_round = 0 if longer else polls_in_this_round + 1
        timer = min((wait for wait in own if wait.due_at), key=lambda wait: wait.due_at or 0, default=None)
        if timer and (timer.due_in or 0) > POLL_SECONDS and all(wait.due_in is not None for wait in waits):
            await engine.move_clock(math.ceil((timer.due_in or 0) * 1000), timer.due_at)
        else:
            await asyncio.sleep(POLL_SECONDS)
    return None
