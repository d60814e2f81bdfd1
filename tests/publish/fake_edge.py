"""Microsoft Edge Add-ons, as the reference of its REST API v1.1 describes it."""

import uuid
from dataclasses import dataclass, field

from tests.publish.loopback import Store

CLIENT_ID, API_KEY = "7b1d5e02-93c4-4f6a-8a10-6e2f0c9d4b37", "api-key-of-the-tests"
PRODUCT = "3c9a41e7-0b52-4d18-9f63-a7e5d2c8b104"
_SUBMISSIONS = "/v1/products/([^/]+)/submissions"


def failed(code, message="It cannot be done.", errors=None):
    return {"status": "Failed", "message": message, "errorCode": code, "errors": errors}


@dataclass
class FakeEdge(Store):
    """An operation is in progress for `looks` questions. `upload_ends` and `submission_ends` replace its success."""

    looks: int = 0
    upload_ends: dict | None = None
    submission_ends: dict | None = None
    draft: bytes | None = None
    in_review: bool = False
    submitted: list = field(default_factory=list)
    operations: dict = field(default_factory=dict)

    routes = {  # noqa: RUF012
        "upload": f"POST {_SUBMISSIONS}/draft/package",
        "upload_status": f"GET {_SUBMISSIONS}/draft/package/operations/([^/]+)",
        "submit": f"POST {_SUBMISSIONS}",
        "submission_status": f"GET {_SUBMISSIONS}/operations/([^/]+)",
    }

    @property
    def variables(self):
        values = {"URL": self.url, "CLIENT_ID": CLIENT_ID, "API_KEY": API_KEY, "PRODUCT_ID": PRODUCT}
        return {f"ORCHESTRATOR_EDGE_{name}": value for name, value in values.items()}

    def check_access(self, request):
        is_known = (request.headers["Authorization"], request.headers["X-ClientID"]) == (f"ApiKey {API_KEY}", CLIENT_ID)
        return None if is_known else (401, b"")

    def upload(self, request, product):
        if product != PRODUCT:
            return 404, b""
        if request.headers["Content-Type"] != "application/zip" or not request.body:
            return 400, b""
        if not self.upload_ends:
            self.draft = request.body
        return self._start("upload", self.upload_ends)

    def submit(self, _request, product):
        assert product == PRODUCT
        if self.in_review:
            return self._start("submission", failed("InProgressSubmission"))
        if self.draft in (None, *self.submitted):
            return self._start("submission", failed("NoModulesUpdated"))
        if not self.submission_ends:
            self.submitted.append(self.draft)
            self.in_review = True
        return self._start("submission", self.submission_ends)

    def upload_status(self, _request, _product, operation):
        return self._status("upload", operation)

    def submission_status(self, _request, _product, operation):
        return self._status("submission", operation)

    def _start(self, kind, end):
        operation = str(uuid.uuid4())
        waiting = {"status": "InProgress", "message": None, "errorCode": None, "errors": None}
        done = {"status": "Succeeded", "message": "Done.", "errorCode": "", "errors": None}
        self.operations[kind, operation] = [*[waiting] * self.looks, end or done]
        return 202, b"", {"Location": operation}

    def _status(self, kind, operation):
        if not (answers := self.operations.get((kind, operation))):
            return 404, b""
        return 200, {"id": operation, **(answers.pop(0) if answers[1:] else answers[0])}
