"""What every request must pass, and the headers of every response."""

import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pgharness.server.settings import Settings

# A response that sets one of these itself keeps its own.
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # Under "no-referrer" a browser would send the console's own forms with the origin "null".
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def origin_of(url: str) -> str:
    """Spells an address as a browser spells its origin.  Raises ValueError if it is not one."""
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("it must begin with http:// or https://, and name a host")
    if parts.path.strip("/") or parts.query or parts.fragment or parts.username is not None:
        raise ValueError("it can have only a host and a port")
    host = parts.hostname.encode("idna").decode()
    if ":" in host:
        host = f"[{host}]"
    is_default = parts.port in (None, 443 if parts.scheme == "https" else 80)
    return f"{parts.scheme}://{host}" + ("" if is_default else f":{parts.port}")


class Security:
    """Refuses what another site has a browser send."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app = app
        self.settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message.setdefault("headers", [])
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not self._is_own_host(host):
            return PlainTextResponse(
                "This server does not answer under that name. "
                'Start "pgharness serve" with --url and the address that people open.',
                421,
            )

        # A browser names the origin of whatever it posts.  A program with a token need not.
        origin = headers.get("origin")
        if origin is None:
            is_allowed = scope["method"] in ("GET", "HEAD") or "cookie" not in headers
        else:
            is_allowed = origin == self.settings.url or (
                origin == f"http://{host}" and not self.settings.is_https
            )
        if not is_allowed:
            return PlainTextResponse(
                "The request did not come from this server's own pages. "
                'Behind a proxy, start "pgharness serve" with --url.',
                403,
            )
        return None

    def _is_own_host(self, host: str) -> bool:
        """Another site can point a name of its own at this server, but not "localhost" or an IP."""
        try:
            name = urlsplit(origin_of(f"http://{host}")).hostname or ""
            if name not in ("localhost", urlsplit(self.settings.url).hostname):
                ipaddress.ip_address(name)
        except ValueError:
            return False
        return True
