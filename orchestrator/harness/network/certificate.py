"""The throwaway certificate with which the proxy answers for every host."""

import base64
import hashlib
import ssl
from dataclasses import dataclass
from functools import cache


@dataclass(frozen=True)
class Certificate:
    context: ssl.SSLContext
    key_digest: str


@cache
def proxy_certificate() -> Certificate:
    import trustme
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

    leaf = trustme.CA().issue_cert("example.com")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    leaf.configure_cert(context)
    key = x509.load_pem_x509_certificate(leaf.cert_chain_pems[0].bytes()).public_key()
    digest = hashlib.sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).digest()
    return Certificate(context, base64.b64encode(digest).decode())
