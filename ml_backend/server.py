"""Runs the Flask app under waitress."""

import logging
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from flask import Flask
from waitress import wasyncore
from waitress.server import create_server

from ml_backend.app import LARGEST_REQUEST_BYTES, MOST_PREDICTING, Login
from ml_backend.client import is_loopback
from sherdlab_core.errors import SherdlabError


def login_for(host: str, server: str = "backend") -> Login | None:
    """From the environment, which a process list does not show. Raises if `host` needs one and there is none."""
    names = [f"SHERDLAB_{server.split()[0].upper()}_{part}" for part in ("USER", "PASSWORD")]
    user, password = map(os.environ.get, names)
    if user and password:
        if not f"{user}{password}".isascii() or ":" in user:  # Label Studio and Flask would code them differently
            raise SherdlabError(f"The {server}'s user and password must be ASCII, and the user must hold no colon.")
        return user, password
    if user or password or not is_loopback(host):
        raise SherdlabError(
            f"Set both {' and '.join(names)} to serve on {host}. Only on 127.0.0.1 can the {server} do without a login."
        )
    return None


def listening(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise SherdlabError(f"Cannot listen on {host}, port {port}: {error}. Choose another with --port.") from error


@contextmanager
def serving(app: Flask, host: str, port: int, largest_bytes: int = LARGEST_REQUEST_BYTES) -> Iterator[str]:
    """Yields the URL. Port 0 takes any free one."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    channels: dict[int, Any] = {}
    listener = listening(host, port)
    server: Any = create_server(
        app,
        map=channels,
        sockets=[listener],
        threads=MOST_PREDICTING + 8,
        connection_limit=500,
        max_request_body_size=largest_bytes,
    )
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    finally:
        server.task_dispatcher.shutdown(timeout=2)
        # The sockets must be closed by the thread that is waiting on them.
        server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
        thread.join(5)
