"""The calls of the Chrome Web Store's API v2."""

import re
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from orchestrator.publish.account import (
    CWS_CLIENT_ID,
    CWS_CLIENT_SECRET,
    CWS_ITEM_ID,
    CWS_PUBLISHER_ID,
    CWS_REFRESH_TOKEN,
    value_of,
)
from orchestrator.publish.answers import Answer, R, Record
from orchestrator.publish.wire import Wire

DASHBOARD = "https://chrome.google.com/webstore/devconsole"
FIRST_UPLOAD = (
    "The store's API cannot create an item: upload the first version (the zip from `download`) in the dashboard, "
    f"{DASHBOARD}, and fill in its Store listing and Privacy tabs."
)
_CHECK_CREDENTIALS = f"Check {CWS_CLIENT_ID}, {CWS_CLIENT_SECRET} and {CWS_REFRESH_TOKEN}, which may have expired."
_CHECK_IDS = f"Check {CWS_PUBLISHER_ID} and {CWS_ITEM_ID}, and that the account may edit that item. {FIRST_UPLOAD}"
_NEEDS_A_CRX = (
    "This item has verified CRX uploads, so it takes no zip, and orchestrator holds no signing key. "
    f"Pack the folder from `run-in-chrome` with your key, and upload the .crx at {DASHBOARD}"
)
_ADVICE = {401: _CHECK_CREDENTIALS, 403: _CHECK_IDS, 404: _CHECK_IDS}

# The reference spells one state both IN_PROGRESS and UPLOAD_IN_PROGRESS.
UploadState = Annotated[str, AfterValidator(lambda state: state.removeprefix("UPLOAD_"))]


class Token(Record):
    access_token: str = Field(pattern=r"^[!-~]+$", repr=False)
    expires_in: float = 3600


class _Camel(Record):
    model_config = ConfigDict(alias_generator=to_camel)


class Channel(_Camel):
    crx_version: str = ""


class Revision(_Camel):
    state: str = ""
    distribution_channels: tuple[Channel, ...] = ()

    @property
    def versions(self) -> list[str]:
        return [channel.crx_version for channel in self.distribution_channels]


class Status(_Camel):
    item_id: str
    last_async_upload_state: UploadState = "NOT_FOUND"
    submitted_item_revision_status: Revision = Revision()
    published_item_revision_status: Revision = Revision()
    taken_down: bool = False
    warned: bool = False


class Uploaded(_Camel):
    upload_state: UploadState


class Caution(_Camel):
    reason: str = ""
    description: str = ""


class Cautions(_Camel):
    warnings: tuple[Caution, ...] = ()


class Published(_Camel):
    state: str
    warning_info: Cautions = Cautions()


class ChromeApi:
    def __init__(self, wire: Wire, address: str, token_address: str, env: Mapping[str, str]) -> None:
        self.wire = wire
        self._address = address
        self._token_address = token_address
        self._env = env
        self._item = f"v2/publishers/{value_of(env, CWS_PUBLISHER_ID)}/items/{value_of(env, CWS_ITEM_ID)}"
        self._token = ""
        self._token_ends = 0.0

    async def status(self) -> Status:
        return _read(await self.wire.read(f"{self._address}/{self._item}:fetchStatus", self._authorize), Status)

    async def upload(self, content: bytes) -> Answer:
        return await self.wire.write(
            "POST",
            f"{self._address}/upload/{self._item}:upload",
            self._authorize,
            params={"uploadType": "media"},
            headers={"Content-Type": "application/zip"},
            content=content,
        )

    async def cancel_submission(self) -> bool:
        answer = await self.wire.write("POST", f"{self._address}/{self._item}:cancelSubmission", self._authorize)
        return answer.ok or bool(_read(answer, Record))

    async def publish(self, after_wait: Callable[[], Awaitable[None]]) -> Published:
        url, body = f"{self._address}/{self._item}:publish", {"publishType": "DEFAULT_PUBLISH"}
        return _read(await self.wire.write("POST", url, self._authorize, after_wait, json=body), Published)

    async def _authorize(self) -> str:
        if time.time() >= self._token_ends:
            form = {
                "grant_type": "refresh_token",
                "client_id": value_of(self._env, CWS_CLIENT_ID),
                "client_secret": value_of(self._env, CWS_CLIENT_SECRET),
                "refresh_token": value_of(self._env, CWS_REFRESH_TOKEN),
            }
            answer = await self.wire.read(self._token_address, None, "POST", data=form)
            if answer.status in (400, 401, 403):
                raise answer.refusal("bad-credentials", _CHECK_CREDENTIALS)
            token = answer.read(Token, _CHECK_CREDENTIALS, confidential=True)
            self.wire.secrets.add(token.access_token)
            self._token, self._token_ends = token.access_token, time.time() + token.expires_in / 2
        return f"Bearer {self._token}"


def upload_state(answer: Answer) -> str:
    if not answer.ok and re.search(r"PKG_MUST_UPDATE_AS_CRX|with a crx package", answer.quoted):
        raise answer.refusal("needs-crx", _NEEDS_A_CRX)
    return _read(answer, Uploaded).upload_state


def _read(answer: Answer, shape: type[R]) -> R:
    otherwise = f"Mend that, in the extension or at {DASHBOARD}, and run the command again."
    return answer.read(shape, _ADVICE.get(answer.status, otherwise))
