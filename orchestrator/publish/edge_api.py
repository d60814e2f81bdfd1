"""The calls of the Microsoft Edge Add-ons API, v1.1. Each write starts an operation, which is then asked about."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from pydantic import Field

from orchestrator.publish.account import EDGE_API_KEY, EDGE_CLIENT_ID, EDGE_PRODUCT_ID, value_of
from orchestrator.publish.answers import Answer, Record, Unanswered
from orchestrator.publish.wire import Wire

DASHBOARD = "https://partner.microsoft.com/dashboard/microsoftedge/public/login"
FIRST_UPLOAD = (
    "The store's API cannot create a product: submit the first version (the Chromium zip from `download`) in "
    f"Partner Center, {DASHBOARD}"
)
MEND = f"Mend that, in the extension or at {DASHBOARD}, and run the command again."
_CHECK_CREDENTIALS = f"Check {EDGE_CLIENT_ID} and {EDGE_API_KEY}, which may have expired."
_ADVICE = {
    401: _CHECK_CREDENTIALS,
    403: _CHECK_CREDENTIALS,
    404: f"Check {EDGE_PRODUCT_ID}, and that the account owns that product. {FIRST_UPLOAD}",
}
_UPLOADS, _SUBMISSIONS = "submissions/draft/package", "submissions"


class _Status(Record):
    status: str | None = None
    error_code: str | None = Field(default=None, alias="errorCode")


@dataclass(frozen=True)
class Ended:
    """An operation that is over. It has no `status` when the store has lost it, or broke down while it ran."""

    status: str | None
    error_code: str | None
    answer: Answer


class EdgeApi:
    def __init__(self, wire: Wire, address: str, product: str, env: Mapping[str, str]) -> None:
        self.wire = wire
        self._product = f"{address}/v1/products/{product}"
        self._key = value_of(env, EDGE_API_KEY)
        self._headers = {"X-ClientID": value_of(env, EDGE_CLIENT_ID)}

    async def upload(self, content: bytes) -> str:
        return await self._start(_UPLOADS, "application/zip", content)

    async def submit(self, notes: str, after_wait: Callable[[], Awaitable[None]]) -> str:
        return await self._start(_SUBMISSIONS, "text/plain; charset=utf-8", notes.encode(errors="replace"), after_wait)

    async def end_of_upload(self, operation: str) -> Ended:
        return await self.wire.until("validating the package", lambda: self._ended(_UPLOADS, operation))

    async def end_of_submission(self, operation: str) -> Ended:
        return await self.wire.until("creating the submission", lambda: self._ended(_SUBMISSIONS, operation))

    async def _start(
        self, path: str, content_type: str, content: bytes, after_wait: Callable[[], Awaitable[None]] | None = None
    ) -> str:
        url, headers = f"{self._product}/{path}", {**self._headers, "Content-Type": content_type}
        answer = await self.wire.write("POST", url, self._authorize, after_wait, headers=headers, content=content)
        if answer.status == 408:
            raise Unanswered(answer.quoted)
        answer.check(_ADVICE.get(answer.status, MEND))
        # Location holds an id. It is never opened as an address, since the key would go along.
        operation: str = answer.headers.get("location", "")
        if not re.fullmatch(r"[\w-]+", operation, re.ASCII):
            raise Unanswered(f"{answer.quoted}\nIt named no operation, which is not what the store's API documents.")
        return operation

    async def _ended(self, path: str, operation: str) -> Ended | None:
        url = f"{self._product}/{path}/operations/{operation}"
        answer = await self.wire.read(url, self._authorize, headers=self._headers)
        found = _Status() if answer.status == 404 else answer.read(_Status, _ADVICE.get(answer.status, MEND))
        return None if found.status == "InProgress" else Ended(found.status, found.error_code, answer)

    async def _authorize(self) -> str:
        return f"ApiKey {self._key}"
