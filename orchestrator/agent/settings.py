"""Which model to call, and how much. Only the user's variables say, never a workspace's files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, cast, get_args
from urllib.parse import urlsplit

from orchestrator.errors import Refusal, UsageError

MODEL = "ORCHESTRATOR_MODEL"
URL = "ORCHESTRATOR_MODEL_URL"
KEY = "ORCHESTRATOR_MODEL_KEY"
CONTEXT = "ORCHESTRATOR_MODEL_CONTEXT"
TIMEOUT = "ORCHESTRATOR_MODEL_TIMEOUT"

Protocol = Literal["anthropic", "openai", "openai-responses"]

# The guide and the tools alone take about half of this.
_SMALLEST_CONTEXT = 16_000
_HOW_TO_SET = (
    f"set {MODEL}=anthropic:NAME with ANTHROPIC_API_KEY, {MODEL}=openai:NAME with OPENAI_API_KEY, "
    f"or {MODEL}=NAME with {URL} for an OpenAI-compatible server"
)


@dataclass(frozen=True)
class _Provider:
    url: str
    url_variable: str
    key_variable: str


_ANTHROPIC = _Provider("https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY")
_OPENAI = _Provider("https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY")


@dataclass(frozen=True)
class ModelChoice:
    """`context` is in tokens. `timeout` is the longest silence, in seconds."""

    protocol: Protocol
    name: str
    url: str
    key: str = field(repr=False)
    key_variable: str
    context: int
    timeout: int

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc


def choose_model(env: Mapping[str, str]) -> ModelChoice:
    protocol, name = _named(env)
    provider = _ANTHROPIC if protocol == "anthropic" else _OPENAI
    # A provider's key goes to the provider, or to the address that its own variable pairs with it.
    if url := _address(env, URL):
        key_variable = KEY
    else:
        url = _address(env, provider.url_variable) or provider.url
        key_variable = KEY if _given(env, KEY) else provider.key_variable
    key = _given(env, key_variable)
    if not key and url == provider.url:
        raise Refusal("no-model-key", f"{protocol}:{name} needs a key: set {key_variable}.")
    if not (key.isascii() and key.isprintable()):
        raise UsageError("bad-setting", f"{key_variable} holds a character that no key has: copy the key again.")
    if protocol == "openai" and url == _OPENAI.url:
        protocol = "openai-responses"  # OpenAI's reasoning models take tools only there.
    context = whole_number(env, CONTEXT, 120_000, least=_SMALLEST_CONTEXT)
    return ModelChoice(protocol, name, url, key, key_variable, context, whole_number(env, TIMEOUT, 300, least=1))


def whole_number(env: Mapping[str, str], variable: str, default: int, least: int = 0) -> int:
    written = _given(env, variable)
    digits = written.replace(",", "").replace("_", "")
    if written and not (digits.isdecimal() and len(digits) < 16 and int(digits) >= least):
        raise UsageError("bad-setting", f"{variable} must be a whole number, {least:,} or more, not {written!r}.")
    return int(digits) if written else default


def _named(env: Mapping[str, str]) -> tuple[Protocol, str]:
    written = _given(env, MODEL)
    if not written:
        raise Refusal("no-model", f"No model is set, so only commands work. For prompts, {_HOW_TO_SET}.")
    prefix, _, name = written.partition(":")
    if prefix.lower() in get_args(Protocol):
        if name.strip():
            return cast(Protocol, prefix.lower()), name.strip()
    elif _given(env, URL):
        return "openai", written  # A local model's name may hold a colon of its own, as in qwen3:8b.
    raise UsageError("bad-setting", f"{MODEL} must name a provider and a model: {_HOW_TO_SET}.")


def _address(env: Mapping[str, str], variable: str) -> str:
    written = _given(env, variable).rstrip("/")
    try:
        parts = urlsplit(written)
        plain = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and written.isprintable()
        plain = plain and not ("@" in parts.netloc or parts.query or parts.fragment)
    except ValueError:
        plain = False
    if written and not plain:
        # Not quoted, since a password may be what is wrong with it.
        raise UsageError(
            "bad-setting",
            f"{variable} must be an http or https address with no password or query, such as "
            f"http://localhost:11434/v1. A key goes in {KEY}.",
        )
    return written


def _given(env: Mapping[str, str], variable: str) -> str:
    return env.get(variable, "").strip()
