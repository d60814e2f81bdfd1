"""Which host pages a manifest asks for. No browser starts."""

import asyncio
from types import SimpleNamespace

from orchestrator.harness.visits import visits_in


def test_null_content_scripts_leave_the_registered_ones():
    async def registered_scripts():
        return [{"js": ["a.js"], "matches": ["https://shop.test/*"]}]

    engine = SimpleNamespace(registered_scripts=registered_scripts)
    assert asyncio.run(visits_in(engine, {"content_scripts": None})).main == "https://shop.test/"
