"""The Chrome Web Store, as the discovery document of its API v2 describes it, and Google's token endpoint."""

import json
import secrets
from dataclasses import dataclass, field
from urllib.parse import parse_qsl

from tests.publish.fake_amo import unzipped
from tests.publish.loopback import Store

CLIENT = {
    "client_id": "2342-abc.apps.example.test",
    "client_secret": "client-secret-of-the-tests",
    "refresh_token": "1//refresh+token/of-the-tests",
}
PUBLISHER, ITEM = "0f6e2c1a-77aa-4e0b-9d55-3c1b2a9e8f10", "abcdefghijklmnop" * 2
_NAME = "v2/(publishers/[^/]+/items/[^/]+)"


def error(code, status, message, **more):
    return code, {"error": {"code": code, "message": message, "status": status, **more}}


def version_in(content):
    return json.loads(unzipped(content)["manifest.json"])["version"]


def revision(state, version):
    return {"state": state, "distributionChannels": [{"deployPercentage": 100, "crxVersion": version}]}


@dataclass
class FakeChrome(Store):
    """With `looks`, an upload is processed later: when its status has been asked for so many times."""

    looks: int = 0
    processing_ends: str = "SUCCEEDED"
    token_seconds: int = 3599
    warnings: list = field(default_factory=list)
    tokens: list = field(default_factory=list)
    draft: bytes | None = None
    submitted: list = field(default_factory=list)
    item: dict = field(default_factory=lambda: {"publishedItemRevisionStatus": revision("PUBLISHED", "0.9")})
    processing: bytes | None = None
    looks_left: int = 0

    routes = {  # noqa: RUF012
        "token": "POST /token",
        "upload": f"POST /upload/{_NAME}:upload",
        "status": f"GET /{_NAME}:fetchStatus",
        "publish": f"POST /{_NAME}:publish",
        "cancel": f"POST /{_NAME}:cancelSubmission",
    }

    @property
    def variables(self):
        values = {
            **CLIENT,
            "url": self.url,
            "token_url": f"{self.url}/token",
            "publisher_id": PUBLISHER,
            "item_id": ITEM,
        }
        return {f"ORCHESTRATOR_CWS_{name.upper()}": value for name, value in values.items()}

    def check_access(self, request):
        if request.step == "token" or request.headers["Authorization"] in [f"Bearer {one}" for one in self.tokens[-1:]]:
            return None
        return error(401, "UNAUTHENTICATED", "Request had invalid authentication credentials.")

    def token(self, request):
        assert request.headers.get_content_type() == "application/x-www-form-urlencoded"
        if dict(parse_qsl(request.body.decode())) != {**CLIENT, "grant_type": "refresh_token"}:
            return 400, {"error": "invalid_grant", "error_description": "Token has been expired or revoked."}
        self.tokens.append(f"access.{secrets.token_hex()}")
        return 200, {"access_token": self.tokens[-1], "expires_in": self.token_seconds, "token_type": "Bearer"}

    def status(self, _request, name):
        if name != f"publishers/{PUBLISHER}/items/{ITEM}":
            return error(404, "NOT_FOUND", "Requested entity was not found.")
        self.looks_left -= 1
        if self.processing and self.looks_left <= 0:
            self.item["lastAsyncUploadState"] = self.processing_ends
            self.draft, self.processing = self.processing if self.processing_ends == "SUCCEEDED" else None, None
        return 200, {"name": name, "itemId": ITEM, **self.item}

    def upload(self, request, name):
        if self.item.get("submittedItemRevisionStatus", {}).get("state") == "PENDING_REVIEW":
            return error(400, "FAILED_PRECONDITION", "The item is in review.")
        if self.looks:
            self.processing, self.looks_left = request.body, self.looks
            self.item["lastAsyncUploadState"] = "IN_PROGRESS"
            return 200, {"name": name, "itemId": ITEM, "uploadState": "IN_PROGRESS"}
        self.draft = request.body
        return 200, {"name": name, "itemId": ITEM, "uploadState": "SUCCEEDED", "crxVersion": version_in(self.draft)}

    def cancel(self, request, _name):
        assert not request.body
        self.item["submittedItemRevisionStatus"]["state"] = "CANCELLED"
        return 200, {}

    def publish(self, request, name):
        assert request.json.keys() <= {"publishType", "deployInfos", "skipReview", "blockOnWarnings"}
        if self.draft is None or self.processing:
            return error(400, "FAILED_PRECONDITION", "There is no draft to publish.")
        self.submitted.append(self.draft)
        self.item["submittedItemRevisionStatus"] = revision("PENDING_REVIEW", version_in(self.draft))
        return 200, {
            "name": name,
            "itemId": ITEM,
            "state": "PENDING_REVIEW",
            "warningInfo": {"warnings": self.warnings},
        }
