"""The four routes of Label Studio's ML backend protocol."""

import hmac
import threading
from collections.abc import Callable
from urllib.parse import urlsplit

from flask import Flask, Response, abort, jsonify, request
from werkzeug.exceptions import HTTPException

from converters.label_studio.results import Json
from ml_backend.client import is_loopback
from ml_backend.predictor import Predictor

LARGEST_REQUEST_BYTES = 64 * 2**20
MOST_PREDICTING = 48
Login = tuple[str, str]


def _body() -> Json:
    # Insisting on the JSON content type also keeps other web sites' forms out.
    body = request.get_json()
    if not isinstance(body, dict):
        abort(400, "The body must be a JSON object.")
    return body


def _admit(login: Login | None) -> None:
    if login is None:
        # A web page can point a name of its own at 127.0.0.1.
        if not is_loopback(urlsplit(request.host_url).hostname):
            abort(403, "Call this backend as 127.0.0.1 or localhost.")
        return
    given = request.authorization
    offered = f"{given.username}:{given.password}" if given and given.type == "basic" else ""
    if not hmac.compare_digest(offered.encode(), ":".join(login).encode()):
        abort(401, "This backend needs basic authentication.")


def create_app(
    predictor: Predictor, on_event: Callable[[str], None] | None = None, login: Login | None = None
) -> Flask:
    """`on_event` is told what has happened in Label Studio. It must return at once."""
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST_BYTES
    app.before_request(lambda: _admit(login))
    # Fewer than the server has threads, so that the quick routes always find one free.
    predicting = threading.Semaphore(MOST_PREDICTING)

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> tuple[Response, int]:
        return jsonify(error=error.description), error.code or 500

    @app.get("/")
    @app.get("/health")
    def health() -> Json:
        return {"status": "UP", "model_version": predictor.version}

    @app.post("/setup")
    def setup() -> Json:
        # The host name and token in this request are not used: anyone can send them.
        _body()
        return {"model_version": predictor.version}

    @app.post("/predict")
    def predict() -> Json:
        body = _body()
        tasks, params = body.get("tasks"), body.get("params") or {}
        if not isinstance(tasks, list) or not isinstance(params, dict):
            abort(400, "The body must hold a list of `tasks`, and `params` must be an object.")
        if not predicting.acquire(blocking=False):
            abort(503, "Too many predictions are waiting. Try again shortly.")
        try:
            return {"results": predictor.predict(tasks, params.get("context"))}
        finally:
            predicting.release()

    @app.post("/webhook")
    def webhook() -> Json:
        # Only a hint to look: what has changed is read from Label Studio itself.
        action = _body().get("action")
        if on_event:
            on_event(str(action))
        return {"status": "ok"}

    return app
