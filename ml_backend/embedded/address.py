"""Where the embedded Label Studio listens, and how people reach it."""

import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

from ml_backend.client import is_loopback
from ml_backend.server import listening
from sherdlab_core.errors import SherdlabError

LOOPBACK, _EVERYWHERE = "127.0.0.1", "0.0.0.0"
_USUAL_PORT = 8080


@dataclass(frozen=True, slots=True)
class Address:
    host: str = LOOPBACK
    port: int | None = None
    public_url: str | None = None

    def __post_init__(self) -> None:
        if ":" in self.host or not self.host:
            raise SherdlabError(f"The host must be a name or an IPv4 address, such as {_EVERYWHERE}, with no port.")
        if self.public_url is None:
            return
        try:
            parts = urlsplit(self.public_url)
            is_plain = parts.port != 0 and not (
                parts.username or parts.path.strip("/") or parts.query or parts.fragment
            )
        except ValueError:
            is_plain = False
        if not is_plain or parts.scheme not in ("http", "https") or not parts.hostname:
            raise SherdlabError("The public URL must look like https://host or http://host:8080, with no path in it.")

    @property
    def is_shared(self) -> bool:
        return bool(self.public_url) or not is_loopback(self.host)

    def free_port(self) -> int:
        """Label Studio would quietly move to the next port if its own were busy."""
        try:
            listener = listening(self.host, _USUAL_PORT if self.port is None else self.port)
        except SherdlabError:
            # A proxy or a colleague's bookmark expects the usual port.
            if self.port is not None or self.is_shared:
                raise
            listener = listening(self.host, 0)
        with listener:
            return int(listener.getsockname()[1])

    @property
    def own_url(self) -> str:
        return f"http://{LOOPBACK if self.host == _EVERYWHERE else self.host}:{self.port}"

    @property
    def url_for_others(self) -> str:
        if self.public_url:
            return self.public_url.rstrip("/")
        return f"http://{socket.gethostname()}:{self.port}" if self.host == _EVERYWHERE else self.own_url

    def settings(self) -> dict[str, str]:
        """For Label Studio. With no `HOST` its links are relative, and work under any of this machine's names."""
        names = [LOOPBACK, "localhost", self.host, str(urlsplit(self.url_for_others).hostname)]
        return {
            "HOST": self.url_for_others if self.public_url else "",
            "ALLOWED_HOSTS": "*" if self.host == _EVERYWHERE and not self.public_url else ",".join(names),
            "CSRF_TRUSTED_ORIGINS": self.url_for_others,
            "SESSION_COOKIE_SECURE": str(int(self.url_for_others.startswith("https"))),
        }
