"""Starts and stops a workspace's Label Studio."""

import json
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from filelock import FileLock, Timeout

from ml_backend.client import Studio
from ml_backend.embedded.address import LOOPBACK, Address
from ml_backend.embedded.databases import SETTING, Postgres, Sqlite, fingerprint
from sherdlab_core.errors import SherdlabError
from sherdlab_core.files import write_atomically
from sherdlab_core.workspace import Workspace

OWNER = "owner@sherdlab.localhost"
_START_TIMEOUT_S = 600


@dataclass(frozen=True, slots=True)
class Account:
    email: str
    password: str = field(repr=False)
    token: str = field(repr=False)


class EmbeddedStudio:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._folder = workspace.folder / "label-studio"
        self.log_file = self._folder / "server.log"
        self.address = Address()
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def account(self) -> Account:
        file = self._private_folder() / "account.json"
        if not file.exists():
            account = Account(OWNER, secrets.token_hex(10), secrets.token_hex(20))
            write_atomically(file, json.dumps(asdict(account)).encode())
            file.chmod(0o600)
        return Account(**json.loads(file.read_bytes()))

    @property
    def database(self) -> Sqlite | Postgres:
        if not self._workspace.setting("postgresql"):
            return Sqlite(self._folder / "label_studio.sqlite3")
        if not (database := Postgres.from_environment()):
            raise SherdlabError(f"This workspace's Label Studio is kept in PostgreSQL. Set {SETTING} to its database.")
        return database

    def fingerprint(self) -> str | None:
        return fingerprint(self.database)

    def check_is_ours(self, database: Postgres) -> None:
        """Raises unless the database holds this workspace's Label Studio, or may become it."""
        tokens = {token for (token,) in database.rows("SELECT key FROM authtoken_token")}
        if tokens and self.account.token not in tokens:
            raise SherdlabError(f"The database of {SETTING} holds another Label Studio. Give each workspace its own.")
        if not tokens and self._workspace.has_annotators() and self._workspace.setting("postgresql"):
            raise SherdlabError(
                f"The database of {SETTING} is empty, and new users would get the numbers of this workspace's "
                "annotators. Give the one that it used, or restore its dump there."
            )

    def _environment(self, address: Address) -> dict[str, str]:
        ours = {
            "BASE_DATA_DIR": str(self._folder),
            **self.database.settings(),
            **address.settings(),
            "USERNAME": self.account.email,
            "PASSWORD": self.account.password,
            "USER_TOKEN": self.account.token,
            "LOCAL_FILES_SERVING_ENABLED": "true",
            "LOCAL_FILES_DOCUMENT_ROOT": str(self._workspace.page_images.parent),
        }
        # What the user has set for another Label Studio must not reach this one.
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("LABEL_STUDIO_", "HEARTEX_"))
        }
        return {
            **inherited,
            **{f"LABEL_STUDIO_{name}": value for name, value in ours.items()},
            "AWS_EC2_METADATA_DISABLED": "true",
            "no_proxy": LOOPBACK,
            "PYTHONUTF8": "1",
            "SHERDLAB_PARENT": str(os.getpid()),
        }

    def check_alive(self) -> None:
        if self._process and self._process.poll() is not None:
            raise SherdlabError(
                f"Label Studio has stopped. Its log is {self.log_file}. Run the command again to resume."
            )

    def running_elsewhere(self) -> Studio | None:
        """The Label Studio that another command has started for this workspace."""
        with suppress(Timeout), self._lock():
            return None
        return Studio(self._workspace.setting("studio_url"), self.account.token, is_local=True)

    def _private_folder(self) -> Path:
        # It holds the password, and people's sessions.
        self._folder.mkdir(mode=0o700, exist_ok=True)
        return self._folder

    def _lock(self) -> FileLock:
        return FileLock(self._private_folder() / "running.lock", timeout=0, thread_local=False)

    def held(self) -> AbstractContextManager[object]:
        """Only one command at a time sends a workspace's pages to a Label Studio."""
        try:
            return self._lock().acquire()
        except Timeout as error:
            url = self._workspace.setting("studio_url")
            raise SherdlabError(
                f"This workspace is already open at {url}. Use that, or stop it with Ctrl-C first."
            ) from error

    @contextmanager
    def started(self, address: Address) -> Iterator[Callable[[], Studio]]:
        """Yields at once, with a function that waits until Label Studio answers."""
        with self.held(), self.log_file.open("wb") as log:
            self.address = address = replace(address, port=address.free_port())
            studio = Studio(address.own_url, self.account.token, is_local=True)
            self._workspace.remember("studio_url", studio.url)
            options = ["--no-browser", "--enable-legacy-api-token", "--port", str(address.port)]
            options += ["--internal-host", address.host]
            # In a group of its own, so that Ctrl-C leaves it running for the last pull.
            with subprocess.Popen(
                [sys.executable, "-P", "-m", "ml_backend.embedded", "start", *options],
                env=self._environment(address),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            ) as self._process:
                try:
                    yield lambda: self._wait_for(studio)
                finally:
                    self._process.terminate()

    def _wait_for(self, studio: Studio) -> Studio:
        deadline = time.monotonic() + _START_TIMEOUT_S
        while not studio.is_up():
            self.check_alive()
            if time.monotonic() > deadline:
                raise SherdlabError(f"Label Studio did not start in {_START_TIMEOUT_S} s. Its log is {self.log_file}.")
            time.sleep(0.2)
        return studio
