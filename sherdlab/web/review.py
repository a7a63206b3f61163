"""The screens on which drawings are checked: the pages, the gallery and the table."""

from dataclasses import asdict
from typing import Any

import msgspec
from flask import Blueprint, Response, jsonify, render_template, request

from sherdlab.web.asking import Slice, desk, onward
from sherdlab.web.guard import hostname
from sherdlab.workflows.home.amending import Cell
from sherdlab.workflows.home.browsing import browse
from sherdlab.workflows.home.entering import link_to
from sherdlab.workflows.home.ledger import Ledger
from sherdlab_core.errors import SherdlabError
from sherdlab_core.merging import Change
from sherdlab_core.reading.measures import MEASURES

screens = Blueprint("review", __name__)


def _sent(kind: Any) -> Any:
    try:
        return msgspec.json.decode(request.get_data(), type=kind)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise SherdlabError(f"The correction cannot be read ({error}). Reload the page.") from error


def _changed(changes: list[Change]) -> Response:
    """For the gallery, also the tiles as they are now."""
    ledger, tiles = desk().bookkeeper.ledger(), ""
    if "tiles" in request.args:
        entries = [ledger.entries[name] for name in {change.id for change in changes} if name in ledger.entries]
        tiles = render_template("tiles.html", entries=entries, ledger=ledger)
    return jsonify(changes=[asdict(change) for change in changes], tiles=tiles)


@screens.route("/review")
def pages() -> str:
    ledger = desk().bookkeeper.ledger()
    leaves = list(ledger.leaves.values())
    shown = {
        "": leaves,
        "todo": [leaf for leaf in leaves if not leaf.verdict.accepted],
        "doubts": [leaf for leaf in leaves if leaf.is_doubtful],
        "accepted": [leaf for leaf in leaves if leaf.verdict.accepted],
    }
    show = request.args.get("show", "")
    return render_template("pages.html", ledger=ledger, shown=shown, pages=Slice.of(shown.get(show, leaves), 60))


@screens.route("/review/gallery")
def gallery() -> str:
    ledger, volumes, asked = desk().bookkeeper.ledger(), desk().shelf.volumes(), request.args
    volume, trouble = volumes.get(asked.get("book", "")), ""
    classes = {group.name: asked.get(f"class-{group.name}", "") for group in ledger.choices.profile.classes}
    try:
        show, search, order = (asked.get(name, "") for name in ("show", "search", "order"))
        found = browse(ledger, volume.source_ids if volume else (), classes, show, search, order)
    except SherdlabError as error:
        found, trouble = [], str(error)
    return render_template("gallery.html", ledger=ledger, volumes=volumes, found=Slice.of(found, 240), trouble=trouble)


def _table_columns(ledger: Ledger) -> list[str]:
    """What people type comes first, and what the model seldom gets wrong last."""
    classes = [group.name for group in ledger.choices.profile.classes]
    last = (*classes, *MEASURES, "px_per_cm", "plate", "printed_page")
    return sorted(ledger.editable, key=lambda name: last.index(name) if name in last else -1)


@screens.route("/review/table")
def table() -> str:
    ledger, asked = desk().bookkeeper.ledger(), request.args.get("page")
    leaves = [leaf for name, leaf in ledger.leaves.items() if leaf.verdict.statement.drawings or name == asked]
    at = next((at for at, leaf in enumerate(leaves) if leaf.verdict.page.id == asked), 0)
    entries = [entry for entry in ledger.entries.values() if entry.verdict is leaves[at].verdict]
    return render_template(
        "table.html", ledger=ledger, leaves=leaves, at=at, entries=entries, columns=_table_columns(ledger)
    )


@screens.route("/review/amend", methods=["POST"])
def amend() -> Response:
    return _changed(desk().amend(_sent(list[Cell])))


@screens.route("/review/undo", methods=["POST"])
def undo() -> Response:
    desk().undo(changes := _sent(list[Change]))
    return _changed(changes)


@screens.route("/review/columns", methods=["POST"])
def add_column() -> Response:
    desk().add_column(request.form.get("name", ""))
    return Response(status=204)


@screens.route("/studio", methods=["POST"])
def studio() -> Response:
    """A POST, so that only our own page can ask for the way in."""
    host, form = desk().host, request.form
    name = hostname() if host.address.is_shared else None
    return onward(link_to(host.ready(), form.get("place", "page"), form.get("page", ""), name))


@screens.route("/studio/start", methods=["POST"])
def start_studio() -> Response:
    desk().host.start()
    return Response(status=204)
