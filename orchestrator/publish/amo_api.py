"""The calls of addons.mozilla.org's API v5."""

import time
import uuid
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

import jwt

from orchestrator.publish.account import AMO_KEY, AMO_SECRET
from orchestrator.publish.answers import Answer, R, Record
from orchestrator.publish.wire import Wire
from orchestrator.release.zips import Zip

# The most that the store allows, which a slow upload needs.
_TOKEN_SECONDS = 300
_ADVICE = {
    401: f"Check {AMO_KEY}, {AMO_SECRET} and this machine's clock.",
    403: "Check that the account is an author of the add-on with this Gecko id, and may submit.",
    400: "Mend that, in the extension or in --metadata, and run the command again.",
}


class Message(Record):
    type: str = "error"
    message: str = ""
    description: str | list[str] | None = None
    file: str | list[str] | None = None
    line: int | None = None

    @property
    def text(self) -> str:
        file = "/".join(self.file) if isinstance(self.file, list) else self.file
        place = ":".join(str(part) for part in (file, file and self.line) if part)
        details = self.description if isinstance(self.description, list) else [self.description or ""]
        return "\n".join(filter(None, [f"{place}: {self.message}" if place else self.message, *details]))


class Validation(Record):
    messages: tuple[Message, ...] = ()


class Upload(Record):
    uuid: str
    channel: str
    processed: bool
    submitted: bool
    valid: bool
    validation: Validation | None = None
    version: str | None = None

    def messages(self, kind: str) -> list[str]:
        return [one.text for one in (self.validation or Validation()).messages if one.type == kind]


class File(Record):
    status: str
    url: str
    hash: str


class Version(Record):
    id: int
    channel: str
    edit_url: str
    file: File
    source: str | None = None


class Addon(Record):
    url: str
    categories: Any = None
    summary: Any = None


class Submitted(Record):
    version: Version


@dataclass(frozen=True)
class AmoApi:
    wire: Wire
    address: str
    key: str = field(repr=False)
    secret: str = field(repr=False)
    guid: str

    async def addon(self) -> Addon | None:
        return await self._find(self._addon_url, Addon)

    async def version(self, number: str) -> Version | None:
        # Without the v, a number with no dot would be read as an id.
        return await self._find(f"{self._addon_url}versions/v{quote(number, safe='')}/", Version)

    async def upload(self, identifier: str) -> Upload | None:
        return await self._find(f"{self._uploads_url}{quote(identifier, safe='')}/", Upload)

    async def create_upload(self, package: Zip, channel: str) -> Upload:
        data, files = {"channel": channel}, {"upload": (package.name, package.content, "application/zip")}
        return _read(await self.wire.write("POST", self._uploads_url, self._authorize, data=data, files=files), Upload)

    async def submit(self, upload: Upload, metadata: Mapping[str, Any]) -> Version:
        """Creates the add-on too, if there is none."""
        body = {**metadata, "version": {**metadata.get("version", {}), "upload": upload.uuid}}
        return _read(await self.wire.write("PUT", self._addon_url, self._authorize, json=body), Submitted).version

    async def attach(self, version: Version, source: Zip) -> Version:
        url, files = f"{self._addon_url}versions/{version.id}/", {"source": (source.name, source.content)}
        return _read(await self.wire.write("PATCH", url, self._authorize, files=files), Version)

    async def download(self, version: Version) -> bytes:
        return await self.wire.download(version.file.url, self.address, self._authorize)

    @property
    def _addon_url(self) -> str:
        return f"{self.address}/api/v5/addons/addon/{quote(self.guid, safe='@')}/"

    @property
    def _uploads_url(self) -> str:
        return f"{self.address}/api/v5/addons/upload/"

    async def _find(self, url: str, shape: type[R]) -> R | None:
        answer = await self.wire.read(url, self._authorize)
        return None if answer.status == 404 else _read(answer, shape)

    async def _authorize(self) -> str:
        now = int(time.time())
        claims = {"iss": self.key, "jti": uuid.uuid4().hex, "iat": now, "exp": now + _TOKEN_SECONDS}
        # PyJWT warns of a short secret, whose length is the store's choice.
        with warnings.catch_warnings(action="ignore"):
            token = jwt.encode(claims, self.secret, "HS256")
        self.wire.secrets.add(token)
        return f"JWT {token}"


def _read(answer: Answer, shape: type[R]) -> R:
    return answer.read(shape, _ADVICE.get(answer.status, "Check the add-on in the Developer Hub."))
