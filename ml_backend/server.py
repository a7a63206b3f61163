"""Runs the Flask app under waitress."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from flask import Flask
from waitress import wasyncore
from waitress.server import create_server

from ml_backend.app import LARGEST_REQUEST_BYTES, MOST_PREDICTING
from sherdlab_core.errors import SherdlabError


def listening(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise SherdlabError(f"Cannot listen on {host}, port {port}: {error}. Choose another with --port.") from error


@contextmanager
def serving(app: Flask, host: str, port: int) -> Iterator[str]:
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
        max_request_body_size=LARGEST_REQUEST_BYTES,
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
