"""The home page: the commands' work, in a browser."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from ml_backend.embedded.address import LOOPBACK, Address
from ml_backend.embedded.launcher import EmbeddedStudio
from ml_backend.server import login_for, serving
from sherdlab.web.app import LARGEST_UPLOAD_BYTES, create_app
from sherdlab.workflows.choices import Choices, Location
from sherdlab.workflows.home.desk import Desk
from sherdlab.workflows.studio.annotating import PlateReview
from sherdlab_core.errors import SherdlabError
from sherdlab_core.workspace import Workspace

_USUAL_PORT = 8470


@contextmanager
def home(
    workspace: Location,
    *,
    host: str = LOOPBACK,
    port: int | None = None,
    studio_port: int | None = None,
    review: PlateReview | None = None,
) -> Iterator[str]:
    """Serve the home page for the length of the block, and yield its URL. A workspace that is missing is made.

    Label Studio is started behind it, on the same `host`, unless `review` is what `annotate` has yielded.
    """
    login, address = login_for(host, "home page"), Address(host, studio_port)
    opened = Workspace(Path(workspace), create=True)
    if Choices.of(opened).is_survey:
        raise SherdlabError(f"{workspace} holds a survey, and the home page is for books. Give another --workspace.")
    if not review:
        with EmbeddedStudio(opened).held():  # raises if another command has it open
            pass
    with closing(Desk(opened, address, review)) as desk, ExitStack() as stack:
        app = create_app(desk, login)
        try:
            url = stack.enter_context(serving(app, host, _USUAL_PORT if port is None else port, LARGEST_UPLOAD_BYTES))
        except SherdlabError:
            if port is not None:
                raise
            url = stack.enter_context(serving(app, host, 0, LARGEST_UPLOAD_BYTES))
        if opened.pages():
            desk.host.start()
        yield Address(host, int(url.rpartition(":")[2])).own_url
