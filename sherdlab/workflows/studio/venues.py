"""Where a workspace is reviewed: in a Label Studio of its own, on either database, or on somebody's server."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import urlsplit

from converters.label_studio.foreign_configs import dialect_of
from converters.label_studio.results import Json
from ml_backend.app import Login
from ml_backend.client import Studio, is_loopback
from ml_backend.embedded.address import LOOPBACK, Address
from ml_backend.embedded.databases import SETTING, Postgres
from ml_backend.embedded.launcher import EmbeddedStudio
from ml_backend.project import DISPUTES, PAGES, Project, description_of
from ml_backend.remote import owner_of_token, remember_server, remembered_studio, studio_at
from ml_backend.server import login_for
from sherdlab_core.errors import SherdlabError
from sherdlab_core.profiles import Profile
from sherdlab_core.workspace import Workspace

_USUAL_BACKEND_PORT = 9090


@dataclass(frozen=True, slots=True)
class Backend:
    """Where our backend listens, and how Label Studio reaches it."""

    host: str = LOOPBACK
    port: int = 0
    login: Login | None = field(default=None, repr=False)
    public_url: str | None = None
    is_required: bool = True
    """Else it is offered, and done without if Label Studio cannot reach it."""
    is_offered: bool = True

    def url_for(self, own_url: str) -> str | None:
        return (self.public_url or own_url) if self.is_offered else None


def _move(workspace: Workspace, whither: str) -> None:
    """Annotators are known by their numbers, which in another Label Studio are other people's."""
    if not workspace.setting(PAGES.setting):
        return
    server = workspace.setting("server")
    if (
        server
        or workspace.setting("postgresql")
        or workspace.has_annotators()
        or EmbeddedStudio(workspace).fingerprint()
    ):
        home = server["url"] if server else "a Label Studio of its own"
        raise SherdlabError(
            f"This workspace is reviewed in {home}, and cannot move to {whither}. Give another --workspace."
        )
    workspace.remember_all({purpose.setting: None for purpose in (PAGES, DISPUTES)})


@contextmanager
def hosted(workspace: Workspace, embedded: EmbeddedStudio, address: Address) -> Iterator[Callable[[], Studio]]:
    """Starts the workspace's own Label Studio. Yields at once, with a function that waits until it answers."""
    with embedded.held():
        if database := Postgres.from_environment():
            embedded.check_is_ours(database)
            if not workspace.setting("postgresql"):
                _move(workspace, f"the database of {SETTING}")
                workspace.remember("postgresql", True)
        embedded.fingerprint()  # raises if its database is not given, or does not answer
    with embedded.started(address) as ready:
        yield ready


@dataclass(frozen=True)
class Server:
    """Somebody's Label Studio, checked before any work starts."""

    studio: Studio
    owner: str
    backend: Backend
    project: Json | None
    """One that they have made, to attach to."""

    @classmethod
    def reached(
        cls,
        earlier: Workspace | None,
        url: str | None,
        project_id: int | None,
        profile: Profile,
        address: Address,
    ) -> Self | None:
        """`None` for a workspace that has a Label Studio of its own. Else `address` is the backend's."""
        if not (studio := studio_at(url) if url else earlier and remembered_studio(earlier)):
            if project_id is not None:
                raise SherdlabError("--project names a project on a server. Give that server with --url.")
            return None
        if address.is_shared:
            port = _USUAL_BACKEND_PORT if address.port is None else address.port
            public_url = Address(address.host, port, address.public_url).url_for_others
            login = login_for(address.host) or login_for(urlsplit(public_url).hostname or "")
            backend = Backend(address.host, port, login, public_url)
        else:
            # To a server elsewhere, 127.0.0.1 is itself.
            is_near = is_loopback(urlsplit(studio.url).hostname)
            backend = Backend(address.host, address.port or 0, login_for(address.host), None, False, is_near)
        owner, project = owner_of_token(studio), None
        if project_id is None and earlier and earlier.setting(f"{PAGES.setting}/foreign_config"):
            project_id = earlier.setting(PAGES.setting)
        if project_id is not None:
            if not (project := description_of(studio, project_id)):
                raise SherdlabError(f"{studio.url} has no project {project_id} that this token may open.")
            dialect_of(project["label_config"], profile)
        return cls(studio, owner, backend, project)

    def overlap(self, asked: int | None) -> int | None:
        """Somebody else's project decides how many people get each page."""
        if self.project is None:
            return asked
        if asked not in (None, theirs := int(self.project["maximum_annotations"])):
            raise SherdlabError(f"The project's overlap is {theirs}. Change it there, and leave --overlap out.")
        return theirs

    @contextmanager
    def joined(self, workspace: Workspace, profile: Profile) -> Iterator[Callable[[], Studio]]:
        with EmbeddedStudio(workspace).held():
            server = workspace.setting("server")
            own = Project.find(self.studio, workspace, PAGES, profile) if server else None
            # A server that has only a new address still has the project.
            is_home = bool(own) or bool(server and server["url"] == self.studio.url)
            if self.project and (not own or own.id != self.project["id"]):
                _move(workspace, f"the project {self.project['id']} of {self.studio.url}")
                remember_server(workspace, self.studio)
                Project.attach(workspace, self.project)
            elif not is_home:
                _move(workspace, self.studio.url)
            remember_server(workspace, self.studio)
            workspace.remember("studio_url", self.studio.url)
            yield lambda: self.studio
