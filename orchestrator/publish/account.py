"""What the user's variables say: credentials, ids, and where the stores are. Nothing here reads a file."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from httpx2 import URL, InvalidURL

from engines.masking import Keys
from orchestrator.errors import Refusal, UsageError
from orchestrator.loopback import is_loopback

AMO_KEY = "ORCHESTRATOR_AMO_KEY"
AMO_SECRET = "ORCHESTRATOR_AMO_SECRET"
AMO_URL = "ORCHESTRATOR_AMO_URL"
CWS_CLIENT_ID = "ORCHESTRATOR_CWS_CLIENT_ID"
CWS_CLIENT_SECRET = "ORCHESTRATOR_CWS_CLIENT_SECRET"
CWS_REFRESH_TOKEN = "ORCHESTRATOR_CWS_REFRESH_TOKEN"
CWS_PUBLISHER_ID = "ORCHESTRATOR_CWS_PUBLISHER_ID"
CWS_ITEM_ID = "ORCHESTRATOR_CWS_ITEM_ID"
CWS_URL = "ORCHESTRATOR_CWS_URL"
CWS_TOKEN_URL = "ORCHESTRATOR_CWS_TOKEN_URL"
EDGE_CLIENT_ID = "ORCHESTRATOR_EDGE_CLIENT_ID"
EDGE_API_KEY = "ORCHESTRATOR_EDGE_API_KEY"
EDGE_PRODUCT_ID = "ORCHESTRATOR_EDGE_PRODUCT_ID"
EDGE_URL = "ORCHESTRATOR_EDGE_URL"

SECRETS = (AMO_SECRET, CWS_CLIENT_SECRET, CWS_REFRESH_TOKEN, EDGE_API_KEY)
CREDENTIALS = (AMO_KEY, CWS_CLIENT_ID, EDGE_CLIENT_ID, *SECRETS)


def value_of(env: Mapping[str, str], name: str) -> str:
    """Empty when it is not set. A value that came from a file may have brought its BOM and line end."""
    return env.get(name, "").strip("\ufeff \t\r\n")


def without_credentials(env: Mapping[str, str]) -> dict[str, str]:
    """For npm, the compilers and the browsers, all of which handle the workspace's files."""
    return {name: value for name, value in env.items() if name not in CREDENTIALS}


def unset(env: Mapping[str, str], names: Iterable[str], code: str, advice: str) -> list[Refusal]:
    """One refusal for all the variables that are missing, or none. Raises for one that is garbled."""
    values = {name: value_of(env, name) for name in names}
    for name, value in values.items():
        if not all("!" <= letter <= "~" and letter not in "\"'" for letter in value):
            raise UsageError("bad-setting", f"{name} holds a space, a quote or a non-ASCII character: copy it again.")
    missing = [name for name, value in values.items() if not value]
    return [Refusal(code, f"Set {', '.join(missing)} in the environment. {advice}")] if missing else []


def read_address(env: Mapping[str, str], name: str, default: str) -> str:
    with suppress(InvalidURL, UnicodeError):
        url = URL(value_of(env, name) or default)
        is_private = url.scheme == "https" or (url.scheme == "http" and is_loopback(url.host))
        if is_private and url.host and (url.port or 0) < 1 << 16 and not (url.userinfo or url.query or url.fragment):
            return str(url).rstrip("/")
    # The value is not repeated, since it may hold a password.
    raise UsageError(
        "bad-setting", f"{name} must be an https address (http only on loopback), with no password or query."
    )


def credential_keys(env: Mapping[str, str]) -> Keys:
    """To be taken out of whatever a store says. Each token that is made from them is added."""
    keys = Keys({}, "[hidden]")
    for name in CREDENTIALS:
        keys.add(value_of(env, name))
    return keys
