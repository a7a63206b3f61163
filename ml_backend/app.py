"""The four routes of Label Studio's ML backend protocol. They also run on Flask 1.1, which label-studio-ml pins."""

import hmac
import logging
import threading
from collections.abc import Callable, Mapping
from urllib.parse import urlsplit

from flask import Flask, Response, abort, jsonify, request
from werkzeug.exceptions import HTTPException

from converters.label_studio.foreign_configs import ConfigError
from converters.label_studio.results import Json
from ml_backend.client import is_loopback
from ml_backend.predictor import Predictor

log = logging.getLogger(__name__)
LARGEST_REQUEST_BYTES = 64 * 2**20
MOST_PREDICTING = 48
Login = tuple[str, str]


def _body() -> Json:
    # Insisting on the JSON content type also keeps other web sites' forms out.
    body = request.get_json()
    if not isinstance(body, dict):
        abort(400, "The body must be a JSON object.")
    return body


def admit(login: Login | None) -> None:
    if login is None:
        # A web page can point a name of its own at 127.0.0.1.
        if not is_loopback(urlsplit(request.host_url).hostname):
            abort(403, "Call this backend as 127.0.0.1 or localhost.")
        return
    given = request.authorization
    offered = f"{given.username}:{given.password}" if given and given.type == "basic" else ""
    if not hmac.compare_digest(offered.encode(), ":".join(login).encode()):
        abort(401, "This backend needs basic authentication.")


def project_in(body: Json) -> str:
    """Label Studio adds the time at which the project was made."""
    return str(body.get("project")).partition(".")[0]


def create_app(
    predictor: Predictor,
    on_event: Callable[[str], None] | None = None,
    login: Login | None = None,
    by_project: Mapping[str, Predictor] | None = None,
) -> Flask:
    """`on_event` is told what has happened in Label Studio. It must return at once."""
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST_BYTES
    app.before_request(lambda: admit(login))
    # Fewer than the server has threads, so that the quick routes always find one free.
    predicting = threading.Semaphore(MOST_PREDICTING)

    def predictor_for(body: Json) -> Predictor:
        return (by_project or {}).get(project_in(body), predictor)

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> tuple[Response, int]:
        return jsonify(error=error.description), error.code or 500

    @app.errorhandler(ConfigError)
    def refuse_config(error: ConfigError) -> Response:
        log.warning("%s", error)
        # Of an error, Label Studio shows people only the status line.
        line = " ".join(str(error).split()).encode("ascii", "replace").decode()
        response = jsonify(error=str(error))
        response.status = f"400 {line[:500]}"
        return response

    @app.route("/")
    @app.route("/health")
    def health() -> Json:
        return {"status": "UP", "model_version": predictor.version}

    @app.route("/setup", methods=["POST"])
    def setup() -> Json:
        # The host name and token in this request are not used: anyone can send them.
        body = _body()
        predictor_for(body).dialect(body.get("schema"))
        return {"model_version": predictor_for(body).version}

    @app.route("/predict", methods=["POST"])
    def predict() -> Json:
        body = _body()
        tasks, params = body.get("tasks"), body.get("params") or {}
        if not isinstance(tasks, list) or not isinstance(params, dict):
            abort(400, "The body must hold a list of `tasks`, and `params` must be an object.")
        if not predicting.acquire(blocking=False):
            abort(503, "Too many predictions are waiting. Try again shortly.")
        try:
            return {"results": predictor_for(body).predict(tasks, params.get("context"), body.get("label_config"))}
        finally:
            predicting.release()

    @app.route("/webhook", methods=["POST"])
    def webhook() -> Json:
        # Only a hint to look: what has changed is read from Label Studio itself.
        action = _body().get("action")
        if on_event:
            on_event(str(action))
        return {"status": "ok"}

    return app
