"""Calls one Label Studio. Its token goes to that address and nowhere else."""

import ipaddress
import itertools
import json
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

import requests

from converters.label_studio.results import Json
from sherdlab_core.errors import SherdlabError

_TIMEOUT_S = (10, 300)
_PAGE_SIZE = 200
_ACCESS_TOKEN_LIFE_S = 240
# A change is stamped before it is committed.
_LONGEST_TRANSACTION = timedelta(seconds=60)


class StudioError(SherdlabError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def _complaint_in(answer: str) -> str:
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        error = json.loads(answer)
        return json.dumps(error.get("validation_errors") or error["detail"], ensure_ascii=False)
    return answer


def where(field: str, operator: str, value: int | str) -> Json:
    """A condition on tasks. Text is a time, as `Studio.settled_until` gives it."""
    kind = "Datetime" if isinstance(value, str) else "Number"
    return {"filter": f"filter:tasks:{field}", "operator": operator, "type": kind, "value": value}


class Studio:
    """Safe to share between threads."""

    def __init__(self, url: str, token: str, *, is_local: bool = False) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username or parts.query:
            raise SherdlabError(
                "Label Studio's address must look like https://host or http://host:8080, with no login in it."
            )
        self.url, self._token = url.rstrip("/"), token.strip()
        self._access, self._is_local = ("", 0.0), is_local or is_loopback(parts.hostname)

    def _send(self, method: str, path: str, *, may_refer: bool = False, **options: Any) -> requests.Response:
        session = requests.Session()
        # A proxy has no business with this machine's own traffic, and would see the token.
        session.trust_env = not self._is_local
        try:
            response = session.request(method, self.url + path, timeout=_TIMEOUT_S, allow_redirects=False, **options)
            if may_refer and response.status_code == 303:  # to a signed link, which needs no token
                response = session.get(response.headers["Location"], timeout=_TIMEOUT_S, stream=True)
        except (requests.RequestException, UnicodeError) as error:
            raise StudioError(f"Label Studio at {self.url} does not answer ({type(error).__name__}).") from None
        if response.status_code >= 300:
            with response:
                answer = next(response.iter_content(4000), b"").decode(errors="replace")
            detail = self._without_secrets(_complaint_in(answer), options)
            message = f"Label Studio answered {response.status_code} to {method} {path.partition('?')[0]}"
            raise StudioError(f"{message}: {response.headers.get('Location') or detail[:600]}", response.status_code)
        return response

    def _without_secrets(self, answer: str, options: Json) -> str:
        """An error page may quote the request."""
        body = options["json"] if isinstance(options.get("json"), dict) else {}
        sent = [value for name, value in body.items() if "pass" in name or "secret" in name]
        for secret in filter(None, (self._token, self._access[0], *sent, *body.get("headers", {}).values())):
            answer = answer.replace(secret, "...")
        return answer

    def _json(self, response: requests.Response) -> Any:
        try:
            return response.json()
        except requests.JSONDecodeError as error:
            raise StudioError(f"What answers at {self.url} is not a Label Studio. Give its address alone.") from error

    def _authorisation(self) -> str:
        if self._token.count(".") != 2:
            return f"Token {self._token}"
        # A personal token only buys short-lived ones.
        if time.monotonic() > self._access[1]:
            access = self._json(self._send("POST", "/api/token/refresh/", json={"refresh": self._token}))["access"]
            self._access = (access, time.monotonic() + _ACCESS_TOKEN_LIFE_S)
        return f"Bearer {self._access[0]}"

    def request(self, method: str, path: str, **options: Any) -> requests.Response:
        return self._send(method, path, headers={"Authorization": self._authorisation()}, **options)

    def get(self, path: str, **query: Any) -> Any:
        return self._json(self.request("GET", path, params=query))

    def post(self, path: str, body: object) -> Any:
        return self._json(self.request("POST", path, json=body))

    def patch(self, path: str, body: object) -> Any:
        return self._json(self.request("PATCH", path, json=body))

    def is_up(self) -> bool:
        try:
            self._send("GET", "/health")
        except StudioError:
            return False
        return True

    def settled_until(self) -> str | None:
        """By the server's own clock: every change that is stamped before this time can be seen by now."""
        if not (date := self._send("GET", "/health").headers.get("Date")):
            return None
        now: datetime = parsedate_to_datetime(date)
        return (now.astimezone(UTC) - _LONGEST_TRANSACTION).strftime("%Y-%m-%dT%H:%M:%S.%fZ")

    def projects(self, include: str) -> Iterator[Json]:
        for number in itertools.count(1):
            page = self.get("/api/projects/", page=number, page_size=100, include=include, ordering="id")
            yield from page["results"]
            if not page["next"]:
                return

    def members(self) -> list[Json]:
        return list(self.get("/api/users/"))

    def invitation_path(self) -> str:
        return f"/user/signup/?token={self.get('/api/invite')['token']}"

    def _first_tasks(self, project: int, include: str, conditions: Sequence[Json], count: int) -> Json:
        view = {"filters": {"conjunction": "and", "items": conditions}, "ordering": ["tasks:id"]}
        options = {"fields": "all", "include": include, "resolve_uri": "false", "page_size": count}
        return dict(self.get("/api/tasks/", project=project, query=json.dumps(view), **options))

    def task_count(self, project: int, *conditions: Json) -> int:
        return int(self._first_tasks(project, "id", conditions, 1)["total"])

    def tasks(self, project: int, include: str, *conditions: Json) -> Iterator[Json]:
        """With the fields named in `include`. Paged by id, so a deletion meanwhile hides no other."""
        last_id = 0
        while True:
            page = self._first_tasks(project, include, [where("id", "greater", last_id), *conditions], _PAGE_SIZE)
            yield from page["tasks"]
            # A server may give fewer than it is asked for.
            if not page["tasks"] or len(page["tasks"]) >= page["total"]:
                return
            last_id = page["tasks"][-1]["id"]
