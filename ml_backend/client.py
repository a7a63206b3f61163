"""Calls one Label Studio. Its token goes to that address and nowhere else."""

import ipaddress
import json
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

import requests

from converters.label_studio.results import Json
from sherdlab_core.errors import SherdlabError

_TIMEOUT_S = (10, 300)
_PAGE_SIZE = 200
_ACCESS_TOKEN_LIFE_S = 240


class StudioError(SherdlabError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class Studio:
    """Safe to share between threads."""

    def __init__(self, url: str, token: str, *, is_local: bool = False) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
            raise SherdlabError(
                "Label Studio's address must look like https://host or http://host:8080, with no login in it."
            )
        self.url, self._token = url.rstrip("/"), token.strip()
        self._access, self._is_local = ("", 0.0), is_local or is_loopback(parts.hostname)

    def _send(self, method: str, path: str, **options: Any) -> requests.Response:
        session = requests.Session()
        # A proxy has no business with this machine's own traffic, and would see the token.
        session.trust_env = not self._is_local
        try:
            response = session.request(method, self.url + path, timeout=_TIMEOUT_S, allow_redirects=False, **options)
        except requests.RequestException as error:
            raise StudioError(f"Label Studio at {self.url} does not answer ({type(error).__name__}).") from error
        if response.status_code >= 300:
            with response:
                detail = next(response.iter_content(600), b"").decode(errors="replace")
            message = f"Label Studio answered {response.status_code} to {method} {path.partition('?')[0]}: {detail}"
            raise StudioError(message, response.status_code)
        return response

    def _authorisation(self) -> str:
        if self._token.count(".") != 2:
            return f"Token {self._token}"
        # A personal token only buys short-lived ones.
        if time.monotonic() > self._access[1]:
            access = self._send("POST", "/api/token/refresh/", json={"refresh": self._token}).json()["access"]
            self._access = (access, time.monotonic() + _ACCESS_TOKEN_LIFE_S)
        return f"Bearer {self._access[0]}"

    def request(self, method: str, path: str, **options: Any) -> requests.Response:
        return self._send(method, path, headers={"Authorization": self._authorisation()}, **options)

    def get(self, path: str, **query: Any) -> Any:
        return self.request("GET", path, params=query).json()

    def post(self, path: str, body: object) -> Any:
        return self.request("POST", path, json=body).json()

    def patch(self, path: str, body: object) -> Any:
        return self.request("PATCH", path, json=body).json()

    def is_up(self) -> bool:
        try:
            self._send("GET", "/health")
        except StudioError:
            return False
        return True

    def members(self) -> list[Json]:
        return list(self.get("/api/users/"))

    def invitation_path(self) -> str:
        return f"/user/signup/?token={self.get('/api/invite')['token']}"

    def tasks(self, project: int, include: str) -> Iterator[Json]:
        """Every task, with the fields named in `include`. Paged by id, so a deletion meanwhile hides no other."""
        last_id = 0
        while True:
            after = {"filter": "filter:tasks:id", "operator": "greater", "type": "Number", "value": last_id}
            view = {"filters": {"conjunction": "and", "items": [after]}, "ordering": ["tasks:id"]}
            options = {"fields": "all", "include": include, "resolve_uri": "false", "page_size": _PAGE_SIZE}
            tasks = self.get("/api/tasks/", project=project, query=json.dumps(view), **options)["tasks"]
            yield from tasks
            if len(tasks) < _PAGE_SIZE:
                return
            last_id = tasks[-1]["id"]
