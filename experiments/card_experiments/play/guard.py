"""What the play server refuses before it looks at a request's purpose."""

from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.responses import JSONResponse

MAX_REQUEST_BYTES = 1024
_LOOPBACK_NAMES = ("127.0.0.1", "localhost")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def refusal(status: int, reason: str) -> Response:
    return JSONResponse({"detail": reason}, status)


async def guard(request: Request, serve: Callable[[Request], Awaitable[Response]]) -> Response:
    response = _objection(request) or await serve(request)
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _objection(request: Request) -> Response | None:
    """Any site open in the same browser can send requests here, under its own Host or Origin."""
    host = request.headers.get("host", "").lower()
    name, _, port = host.partition(":")
    if name not in _LOOPBACK_NAMES or (port and not port.isdecimal()):
        return refusal(403, f"This table answers only as {' or '.join(_LOOPBACK_NAMES)}.")
    if request.headers.get("origin", f"http://{host}").lower() != f"http://{host}":
        return refusal(403, "This table answers only its own page.")
    length = request.headers.get("content-length", "0")
    if "transfer-encoding" in request.headers or not length.isdecimal():
        return refusal(411, "A request must state its length.")
    if float(length) > MAX_REQUEST_BYTES:
        return refusal(413, f"A request may have at most {MAX_REQUEST_BYTES:,} bytes.")
    return None
