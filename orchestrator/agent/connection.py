"""A pydantic-ai model for the user's choice, whose key goes to the chosen address alone."""

import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx2
from pydantic_ai.models import Model

from orchestrator.agent.settings import KEY, ModelChoice
from orchestrator.loopback import is_loopback

_CONNECT_SECONDS = 20
_MOST_GENERATED = 32_000
# The SDKs insist on a key, even for a local server that has none.
_NO_KEY = "none"
# Or each turn would read all the system's certificates again.
_tls_context = cache(httpx2.create_ssl_context)


@asynccontextmanager
async def connect(choice: ModelChoice, on_request: Callable[[object], Awaitable[None]]) -> AsyncIterator[Model]:
    """`on_request` sees every request, one that a library makes of its own accord included."""
    remote = not is_loopback(urlsplit(choice.url).hostname or "")
    async with httpx2.AsyncClient(
        timeout=httpx2.Timeout(choice.timeout, connect=min(choice.timeout, _CONNECT_SECONDS)),
        # A redirect would carry the key to an address that the user did not set.
        follow_redirects=False,
        trust_env=remote,
        verify=_tls_context(trust_env=remote),
        event_hooks={"request": [on_request]},
    ) as client:
        options = {"api_key": choice.key or _NO_KEY, "base_url": choice.url, "http_client": client, "max_retries": 0}
        yield (_anthropic if choice.protocol == "anthropic" else _openai)(
            choice, {**options, "timeout": client.timeout}
        )


def _anthropic(choice: ModelChoice, options: dict[str, Any]) -> Model:
    from anthropic import AsyncAnthropic, omit
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    withheld = _withheld(choice, "ANTHROPIC_CUSTOM_HEADERS", omit, {"x-api-key": options["api_key"]})
    provider = AnthropicProvider(anthropic_client=AsyncAnthropic(**options, default_headers=withheld))
    return AnthropicModel(choice.name, provider=provider, settings={"max_tokens": _MOST_GENERATED, "cache": True})


def _openai(choice: ModelChoice, options: dict[str, Any]) -> Model:
    from openai import AsyncOpenAI, omit
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel, OpenAIResponsesModelSettings
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    withheld = _withheld(choice, "OPENAI_CUSTOM_HEADERS", omit, {"authorization": f"Bearer {options['api_key']}"})
    provider = OpenAIProvider(openai_client=AsyncOpenAI(**options, default_headers=withheld))
    if choice.protocol == "openai-responses":
        settings = OpenAIResponsesModelSettings(openai_store=False)
        return OpenAIResponsesModel(choice.name, provider=provider, settings=settings)
    # Or a stream that was cut short would pass for a whole answer.
    profile = OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True)
    return OpenAIChatModel(choice.name, provider=provider, profile=profile)


def _withheld(choice: ModelChoice, variable: str, omit: object, ours: dict[str, str]) -> dict[str, Any]:
    """Overrides the headers that an SDK adds from a variable, which go only where the provider's key goes."""
    lines = os.environ.get(variable, "").splitlines() if choice.key_variable == KEY else []
    names = [line.partition(":")[0].strip() for line in lines if ":" in line]
    return {name: ours.get(name.lower(), omit) for name in names}
