"""addons.mozilla.org, as docs/topics/api/{auth,addons,overview}.rst of mozilla/addons-server describe it."""

import base64
import hashlib
import hmac
import io
import json
import time
import uuid
import zipfile
from dataclasses import dataclass, field

from tests.publish.loopback import Store

KEY, SECRET = "user:4815:162", "8d1e" * 16
_ADDON = r"/api/v5/addons/addon/([^/]+)/"
_NOT_FOUND = 404, {"detail": "Not found."}


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repacked(content, extra):
    files, result = unzipped(content), io.BytesIO()
    files["manifest.json"] = json.dumps(json.loads(files["manifest.json"]), indent=7)
    with zipfile.ZipFile(result, "w") as archive:
        for name, data in {**files, **extra}.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return result.getvalue()


def _decoded(part):
    return base64.urlsafe_b64decode(part + "==")


@dataclass
class Upload:
    content: bytes
    channel: str
    looks_left: int
    submitted: bool = False

    @property
    def manifest(self):
        return json.loads(unzipped(self.content)["manifest.json"])


@dataclass
class Version:
    id: int
    upload: Upload
    license: str | None
    looks_left: int
    source: bytes | None = None

    @property
    def is_decided(self):
        return self.upload.channel == "unlisted" and self.looks_left <= 0

    @property
    def content(self):
        return repacked(self.upload.content, {"META-INF/mozilla.rsa": "signature"} if self.is_decided else {})


@dataclass
class FakeAmo(Store):
    """`looks` is how many times a job must be asked about before it is done."""

    looks: int = 2
    messages: list = field(default_factory=list)
    decision: str = "public"
    files_at: str = ""
    uploads: dict = field(default_factory=dict)
    listing: dict | None = None
    versions: dict = field(default_factory=dict)
    nonces: set = field(default_factory=set)

    routes = {  # noqa: RUF012
        "upload": "POST /api/v5/addons/upload/",
        "upload_detail": r"GET /api/v5/addons/upload/(\w+)/",
        "addon": f"GET {_ADDON}",
        "submit": f"PUT {_ADDON}",
        "version": f"GET {_ADDON}versions/([^/]+)/",
        "attach": f"PATCH {_ADDON}versions/([^/]+)/",
        "download": r"GET /firefox/downloads/file/(\d+)/addon.xpi",
    }

    @property
    def variables(self):
        return {"ORCHESTRATOR_AMO_URL": self.url, "ORCHESTRATOR_AMO_KEY": KEY, "ORCHESTRATOR_AMO_SECRET": SECRET}

    def check_access(self, request):
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme != "JWT" or token.count(".") != 2:
            return 401, {"detail": "Invalid Authorization header.", "code": "ERROR_INVALID_HEADER"}
        head, body, signature = token.split(".")
        claims, expected = json.loads(_decoded(body)), hmac.digest(SECRET.encode(), f"{head}.{body}".encode(), "sha256")
        if json.loads(_decoded(head))["alg"] != "HS256" or _decoded(signature) != expected or claims["iss"] != KEY:
            return 401, {"detail": "Error decoding signature.", "code": "ERROR_DECODING_SIGNATURE"}
        if not claims["iat"] <= time.time() < claims["exp"] <= claims["iat"] + 300:
            return 401, {"detail": "Signature has expired.", "code": "ERROR_SIGNATURE_EXPIRED"}
        if claims["jti"] in self.nonces:
            return 401, {"detail": "This token has been used."}
        self.nonces.add(claims["jti"])
        return None

    def add_upload(self, content, channel):
        self.uploads[identifier := uuid.uuid4().hex] = Upload(content, channel, self.looks)
        return identifier

    def upload(self, request):
        parts = request.parts
        assert parts["channel"] in (b"listed", b"unlisted")
        return 201, self._upload_json(self.add_upload(parts["upload"], parts["channel"].decode()))

    def upload_detail(self, _request, identifier):
        if identifier not in self.uploads:
            return _NOT_FOUND
        self.uploads[identifier].looks_left -= 1
        return 200, self._upload_json(identifier)

    def addon(self, _request, guid):
        if self.listing is None or self.listing["guid"] != guid:
            return _NOT_FOUND
        return 200, {"categories": [], **self.listing, "url": f"{self.url}/firefox/addon/the-slug/"}

    def submit(self, request, guid):
        metadata = request.json
        asked = metadata.pop("version")
        upload = self.uploads[asked["upload"]]
        manifest = upload.manifest
        if upload.submitted or not self._upload_json(asked["upload"])["valid"]:
            return 400, {"version": {"upload": ["Upload is not valid."]}}
        if manifest["browser_specific_settings"]["gecko"]["id"] != guid:
            return 400, {"version": {"non_field_errors": ["The guid differs from the manifest's."]}}
        if manifest["version"] in self.versions:
            return 409, {"version": {"version": [f"Version {manifest['version']} already exists."]}}
        listing = {**(self.listing or {"guid": guid, "summary": manifest.get("description")}), **metadata}
        licence = asked.get("license") or next((one.license for one in self.versions.values() if one.license), None)
        if upload.channel == "listed":
            if missing := [key for key in ("summary", "categories") if not listing.get(key)]:
                return 400, {key: ["This field is required."] for key in missing}
            if licence not in ("MIT", "MPL-2.0"):
                return 400, {"version": {"license": [f"License with slug={licence} does not exist."]}}
        upload.submitted, self.listing = True, listing
        version = self.versions[manifest["version"]] = Version(700 + len(self.versions), upload, licence, self.looks)
        return 201, {**self.addon(request, guid)[1], "version": self._version_json(version)}

    def version(self, _request, _guid, name):
        if not (version := self._named(name)):
            return _NOT_FOUND
        version.looks_left -= 1
        return 200, self._version_json(version)

    def attach(self, request, _guid, name):
        self._named(name).source = request.parts["source"]
        return 200, self._version_json(self._named(name))

    def download(self, _request, identifier):
        return 200, self._named(identifier).content

    def _named(self, name):
        if name.isdecimal():
            return next((one for one in self.versions.values() if one.id == int(name)), None)
        return self.versions.get(name.removeprefix("v"))

    def _upload_json(self, identifier):
        upload = self.uploads[identifier]
        processed = upload.looks_left <= 0
        return {
            "uuid": identifier,
            "channel": upload.channel,
            "processed": processed,
            "submitted": upload.submitted,
            "valid": processed and all(message["type"] != "error" for message in self.messages),
            "validation": {"messages": self.messages} if processed else None,
            "version": upload.manifest["version"] if processed else None,
        }

    def _version_json(self, version):
        return {
            "id": version.id,
            "channel": version.upload.channel,
            "edit_url": f"{self.url}/developers/addon/the-slug/versions/{version.id}",
            "source": version.source and f"{self.url}/firefox/downloads/source/{version.id}",
            "file": {
                "status": self.decision if version.is_decided else "unreviewed",
                "url": f"{self.files_at or self.url}/firefox/downloads/file/{version.id}/addon.xpi",
                "hash": f"sha256:{hashlib.sha256(version.content).hexdigest()}",
            },
        }
