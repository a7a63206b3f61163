"""The screen on which the work comes out."""

import base64

from flask import Blueprint, Response, abort, render_template, request, send_file

from exporters.layout import PAPERS, Exporting
from exporters.status_page import status_page
from sherdlab.web.asking import desk
from sherdlab.workflows.home.handing_over import Wish
from sherdlab.workflows.learning import use_model
from sherdlab_core.errors import SherdlabError
from sherdlab_core.extras import missing_extra

screens = Blueprint("results", __name__, url_prefix="/results")
_TICKS = ("svg", "transparent", "sections", "deposit", "deposit_images")
# It brings its own policy. The sandbox gives its script an origin from which it cannot reach the rest.
_ATLAS_POLICY = "sandbox allow-scripts allow-downloads allow-popups; frame-ancestors 'none'"


def _wish() -> Wish:
    form = request.form
    options: dict[str, object] = {name: form.get(name, "").strip() or None for name in Exporting.__annotations__}
    options |= {name: name in form for name in _TICKS}
    options["where"] = form.get("where", "").splitlines()
    options["concordance"] = {"yes": True, "no": False}.get(form.get("concordance", ""))
    return Wish(options, form.get("drawings") != "worked-on")


@screens.route("")
def export_screen() -> str:
    return render_template("export.html", ledger=desk().bookkeeper.ledger(), papers=PAPERS, missing_extra=missing_extra)


@screens.route("/progress")
def progress() -> str:
    ledger, status = desk().bookkeeper.ledger(), desk().status()
    plots = status_page(status, plots_only=True)
    return render_template("progress.html", ledger=ledger, status=status, plots=plots, missing_extra=missing_extra)


@screens.route("/preview", methods=["POST"])
def preview() -> str:
    catalogue, plates = desk().dispatch.preview(_wish())
    return render_template("preview.html", catalogue=catalogue, plates=[base64.b64encode(p).decode() for p in plates])


@screens.route("/export", methods=["POST"])
def export() -> Response:
    desk().export(_wish())
    return Response(status=204)


@screens.route("/downloads/<name>")
def download(name: str) -> Response:
    # In a busy team every export is soon out of date, so it can be had all the same, but never unawares.
    if not (desk().dispatch.is_export_current or "earlier" in request.args):
        raise SherdlabError("There is no export that holds the latest corrections. Go to Results, and export.")
    response = send_file(str(desk().dispatch.downloads().get(name) or abort(404)), as_attachment=True)
    response.headers["Cache-Control"] = "no-store"
    return response


@screens.route("/atlas", methods=["POST"])
def draw_atlas() -> Response:
    desk().draw_atlas()
    return Response(status=204)


@screens.route("/atlas.html")
def atlas() -> Response:
    if not (file := desk().dispatch.atlas).exists():
        abort(404)
    return Response(file.read_bytes(), headers={"Content-Security-Policy": _ATLAS_POLICY})


@screens.route("/merge", methods=["POST"])
def merge() -> str:
    if not (file := request.files.get("table")) or not file.filename:
        raise SherdlabError("Choose a spreadsheet: an XLSX or CSV file.")
    return render_template("merge.html", merge=desk().merge(file.filename, file.stream))


@screens.route("/train", methods=["POST"])
def train() -> Response:
    desk().retrain()
    return Response(status=204)


@screens.route("/model", methods=["POST"])
def model() -> Response:
    use_model(desk().workspace.folder, request.form["version"])
    return Response(status=204)
