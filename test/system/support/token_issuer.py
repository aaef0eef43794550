"""An issuer of OAuth tokens on loopback, and checks of signatures that share no code with ours."""

import base64
import hashlib
import hmac
import json
import re
import subprocess
import time
from urllib.parse import quote

KEY_TYPES = {"RS256": "RSA", "ES256": "EC -pkeyopt ec_paramgen_curve:P-256"}


class Issuer:
    """Adds the route /token to a Books.  Only the tokens in `valid` are to be accepted."""

    def __init__(self, books):
        self.books = books
        self.url = f"{books.url}/token"
        self.expires_in = 3600
        self.valid = set()
        books.route("POST", "/token", self._issue)

    @property
    def requests(self):
        return [request for request in self.books.requests if request.path == "/token"]

    def _issue(self, request):
        assert request.headers["content-type"] == "application/x-www-form-urlencoded"
        token = f"issued-{len(self.requests)}-5be0c3d19a77"
        self.valid.add(f"Bearer {token}")
        return {"access_token": token, "token_type": "Bearer", "expires_in": self.expires_in}


def openssl(arguments, directory, **options):
    command = ["openssl", *arguments.split()]
    return subprocess.run(command, cwd=directory, check=True, capture_output=True, **options)


def make_private_key(directory, algorithm):
    openssl(f"genpkey -out key.pem -algorithm {KEY_TYPES[algorithm]}", directory)
    return (directory / "key.pem").read_text()


def as_der(signature):
    numbers = [b"\0" + half.lstrip(b"\0") for half in (signature[:32], signature[32:])]
    numbers = [number if number[1] > 127 else number[1:] for number in numbers]
    sequence = b"".join(bytes([2, len(number)]) + number for number in numbers)
    return bytes([48, len(sequence)]) + sequence


def verified_jwt(assertion, directory):
    """The header and claims of a current JWT that the directory's key has signed."""
    assert re.fullmatch(r"[\w-]+\.[\w-]+\.[\w-]+", assertion)
    header, claims, signature = (base64.urlsafe_b64decode(f"{p}==") for p in assertion.split("."))
    header, claims = json.loads(header), json.loads(claims)
    (directory / "sig").write_bytes(as_der(signature) if header["alg"] == "ES256" else signature)
    signed = assertion.rpartition(".")[0].encode()
    openssl("dgst -sha256 -prverify key.pem -signature sig", directory, input=signed)
    assert claims["iat"] <= time.time() < claims["exp"] <= claims["iat"] + 3600
    return header, claims


def aws_signer(method, target, headers, body, secret):
    """The key's id, region and service of a request, if its Signature Version 4 is right."""
    pattern = r"AWS4-HMAC-SHA256 Credential=(\w+)/(\S+), SignedHeaders=(\S+), Signature=(\w+)"
    key_id, scope, names, signature = re.fullmatch(pattern, headers["authorization"]).groups()
    assert {"host", *(name for name in headers if name.startswith("x-amz"))} <= {*names.split(";")}
    path, _, query = target.partition("?")
    signed_headers = "".join(f"{name}:{headers[name]}\n" for name in names.split(";"))
    sorted_query = "&".join(sorted(query.split("&")))
    parts = [method, quote(path), sorted_query, signed_headers, names, sha256(body)]
    text = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, sha256("\n".join(parts).encode())]
    key = f"AWS4{secret}".encode()
    for part in [*scope.split("/"), "\n".join(text)]:
        key = hmac.digest(key, part.encode(), "sha256")
    assert key.hex() == signature
    return key_id, *scope.split("/")[1:3]


def sha256(content):
    return hashlib.sha256(content).hexdigest()
