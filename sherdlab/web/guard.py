"""Keeps other web sites out. No cookie is used, since a browser shares those among all the ports of a host."""

import hmac

from flask import Flask, Response, request

from ml_backend.app import Login
from ml_backend.client import is_loopback

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Frame-Options": "DENY",
    # Not even as an image, whose size would tell something.
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
# What a link on another site may open.
_FRONT_DOORS = ("/", "/books", "/review", "/results")


def _refusal(text: str, status: int = 403) -> Response:
    return Response(text, status, mimetype="text/plain")


def hostname() -> str:
    """By which the browser knows this machine."""
    return request.headers.get("Host", "").rpartition(":")[0] or request.headers.get("Host", "")


def _is_logged_in(login: Login) -> bool:
    given = request.authorization
    offered = f"{given.username}:{given.password}" if given else ""
    return hmac.compare_digest(offered.encode(), ":".join(login).encode())


def _is_our_own() -> bool:
    """Browsers set these headers themselves. To them, another port of this machine is `same-site`."""
    origin, is_reading = request.headers.get("Origin"), request.method in ("GET", "HEAD")
    if request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin"):
        return is_reading and request.headers.get("Sec-Fetch-Dest") == "document" and request.path in _FRONT_DOORS
    return is_reading if origin is None else origin.partition("://")[2] == request.headers.get("Host")


def guard(app: Flask, login: Login | None) -> None:
    def check() -> Response | None:
        if login and not _is_logged_in(login):
            refusal = _refusal("Log in with the user and password that sherdlab was started with.", 401)
            refusal.headers["WWW-Authenticate"] = 'Basic realm="sherdlab"'
            return refusal
        # A site can point its own name at 127.0.0.1, and is then its own origin here. It would not have the login.
        if not login and not is_loopback(hostname()):
            return _refusal("Open sherdlab at 127.0.0.1. Under any other name it needs a login.")
        return None if _is_our_own() else _refusal("sherdlab answers only its own page. Open its address yourself.")

    def seal(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    app.before_request(check)
    app.after_request(seal)
