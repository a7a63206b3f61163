"""A Label Studio that somebody else runs."""

import hashlib
import os
import secrets

from ml_backend.client import Studio, StudioError
from sherdlab_core.errors import SherdlabError
from sherdlab_core.workspace import Workspace


def _token() -> str:
    if not (token := os.environ.get("LABEL_STUDIO_API_KEY", "").strip()):
        raise SherdlabError("Set LABEL_STUDIO_API_KEY to a token from Label Studio's Account & Settings page.")
    return token


def _seal(url: str) -> str:
    return hashlib.sha256(f"{url} {_token()}".encode()).hexdigest()[:16]


def studio_at(url: str) -> Studio:
    return Studio(url, _token())


def owner_of_token(studio: Studio) -> str:
    """Their address. Raises if the server or the token is wrong."""
    try:
        return str(studio.get("/api/current-user/whoami")["email"]).casefold()
    except StudioError as error:
        if error.status in (400, 401, 403):
            raise SherdlabError(
                f"{studio.url} does not accept LABEL_STUDIO_API_KEY. Make a new token on its Account & Settings page."
            ) from error
        if error.status == 404:
            raise SherdlabError(f"There is no Label Studio at {studio.url}. Give its address alone.") from error
        raise


def remember_server(workspace: Workspace, studio: Studio) -> None:
    mark = (workspace.setting("server") or {}).get("mark") or secrets.token_hex(4)
    workspace.remember("server", {"url": studio.url, "mark": mark, "seal": _seal(studio.url)})


def remembered_studio(workspace: Workspace) -> Studio | None:
    """`None` if the workspace has a Label Studio of its own."""
    if not (server := workspace.setting("server")):
        return None
    # A colleague's workspace must not send your token to a server for which you never gave it.
    if server["seal"] != _seal(server["url"]) and os.environ.get("LABEL_STUDIO_URL", "").rstrip("/") != server["url"]:
        raise SherdlabError(
            f"This workspace belongs to {server['url']}, and was last used with another token. "
            "If LABEL_STUDIO_API_KEY is for that server, set LABEL_STUDIO_URL to it."
        )
    return studio_at(server["url"])
