"""The Flask app, with what all its screens share: the activity bar, pictures and errors."""

from flask import Blueprint, Flask, Response, abort, jsonify, render_template, request
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException

from ml_backend.app import Login
from sherdlab.web import books, results, review, words
from sherdlab.web.asking import desk, here, onward
from sherdlab.web.guard import guard
from sherdlab.workflows.home.chores import in_words
from sherdlab.workflows.home.desk import Desk
from sherdlab.workflows.home.ledger import digest_of
from sherdlab.workflows.home.picturing import look_of
from sherdlab_core.doubts import in_plain_text
from sherdlab_core.errors import SherdlabError, UnreadableError

LARGEST_UPLOAD_BYTES = 4 * 2**30
# A picture's address changes with it.
_LASTING = {"Cache-Control": "private, max-age=86400"}
shared = Blueprint("shared", __name__)


def _state() -> str:
    """Changes whenever a screen may have something new to show."""
    host, trainer = desk().host, desk().trainer
    chores = [(key, chore.state, chore.is_active) for key, chore in desk().chores.latest.items()]
    training = trainer and (trainer.is_busy, trainer.outcome)
    return digest_of(desk().bookkeeper.stamp(), chores, bool(host.review), host.trouble, training)


@shared.before_app_request
def _note_state() -> None:
    """Before a screen is made, so that it can miss no change."""
    if request.accept_mimetypes.best == "text/html":
        request.environ["sherdlab.state"] = _state()


@shared.route("/")
def front() -> Response:
    return onward("/review" if desk().bookkeeper.ledger().leaves else "/books")


@shared.route("/activity")
def activity() -> Response:
    return jsonify(state=_state(), html=render_template("activity.html"))


@shared.route("/activity/<key>/cancel", methods=["POST"])
def cancel(key: str) -> Response:
    if key == "training" and (trainer := desk().trainer):
        trainer.cancel()
    desk().chores.cancel(key)
    return Response(status=204)


@shared.route("/pictures/pages/<size>/<image_id>.jpg")
def page_picture(size: str, image_id: str) -> Response:
    try:
        return Response(desk().pictures.page(image_id, size), headers=_LASTING, mimetype="image/jpeg")
    except UnreadableError:
        abort(404)


@shared.route("/pictures/drawings/<drawing_id>.png")
def drawing_picture(drawing_id: str) -> Response:
    entry = desk().entry(drawing_id, request.args.get("look", "")) or abort(404)
    headers = _LASTING if look_of(entry.drawing) == request.args.get("look") else {}
    return Response(desk().pictures.drawing(entry), headers=headers, mimetype="image/png")


def _failure(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        text, status = "There is no such page." if error.code == 404 else str(error.description), error.code
    else:
        text, status = in_words(error), 400 if isinstance(error, SherdlabError) else 500
    if request.accept_mimetypes.best != "text/html":
        return Response(text, status, mimetype="text/plain")
    return Response(render_template("failure.html", text=text), status)


def create_app(the_desk: Desk, login: Login | None = None) -> Flask:
    app = Flask(__name__)
    app.config["DESK"] = the_desk
    guard(app, login)
    for screens in (shared, books.screens, review.screens, results.screens):
        app.register_blueprint(screens)
    app.register_error_handler(Exception, _failure)
    templates = app.jinja_env
    templates.undefined, templates.trim_blocks, templates.lstrip_blocks = StrictUndefined, True, True
    templates.globals.update(desk=the_desk, words=words, counted=words.counted, here=here)
    templates.globals.update(look_of=look_of, in_plain_text=in_plain_text)
    templates.filters.update(column_title=words.column_title, value_title=words.value_title)
    return app
