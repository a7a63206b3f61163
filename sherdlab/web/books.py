"""The screens on which books come in."""

import uuid
from collections import Counter
from dataclasses import replace

from flask import Blueprint, Response, abort, render_template, request

from sherdlab.web.asking import Slice, desk, onward
from sherdlab.workflows.home.shelving import Volume
from sherdlab_core.books import Particulars, particulars_of
from sherdlab_core.errors import SherdlabError

screens = Blueprint("books", __name__, url_prefix="/books")


def _volume(volume_id: str) -> Volume:
    return desk().shelf.volumes().get(volume_id) or abort(404)


def _as_asked(volume_id: str) -> tuple[Volume, float | None]:
    """Also returns the confidence."""
    form = request.form
    if (confidence := form.get("confidence", type=float)) is None and form.get("confidence"):
        raise SherdlabError("The confidence must be a number from 0.01 to 1.")
    return replace(_volume(volume_id), pages=form.get("pages", ""), split_spreads="split_spreads" in form), confidence


def _particulars() -> Particulars:
    form = request.form
    return {
        "citation": form.get("citation"),
        "prefix": form.get("prefix", "").strip(),
        "plate_word": form.get("plate_word"),
        "credit": form.get("credit"),
        "withheld": "withheld" in form,
    }


@screens.route("")
def shelf() -> str:
    ledger, volumes = desk().bookkeeper.ledger(), Slice.of(list(desk().shelf.volumes().values()), 48)
    pages, accepted, drawings, covers = Counter[str](), Counter[str](), Counter[str](), dict[str, str]()
    for leaf in ledger.leaves.values():
        source_id = leaf.verdict.page.sheet.source_id
        pages[source_id] += 1
        accepted[source_id] += leaf.verdict.accepted
        if not drawings[source_id]:
            covers[source_id] = leaf.verdict.page.id
        drawings[source_id] += len(leaf.verdict.statement.drawings)
    cards = [
        {
            "volume": volume,
            "citation": particulars_of(desk().workspace, volume.source_ids[0]).get("citation"),
            "cover": covers.get(volume.source_ids[0], f"{volume.source_ids[0]}-p1"),
            "unread": desk().shelf.unread(volume),
            "pages": sum(pages[identity] for identity in volume.source_ids),
            "accepted": sum(accepted[identity] for identity in volume.source_ids),
            "drawings": sum(drawings[identity] for identity in volume.source_ids),
        }
        for volume in volumes.items
    ]
    return render_template("books.html", volumes=volumes, cards=cards)


@screens.route("", methods=["POST"])
def receive() -> Response:
    files = [(file.filename, file.stream) for file in request.files.getlist("files") if file.filename]
    if not files:
        raise SherdlabError("Choose a PDF, or images of pages.")
    drop = desk().receive(files, request.form.get("drop") or uuid.uuid4().hex)
    return onward(f"/books/{min(drop.volume_ids)}" if len(drop.volume_ids) == 1 and not drop.skipped else "/books")


@screens.route("/<volume_id>")
def book(volume_id: str) -> str:
    volume, workspace = _volume(volume_id), desk().workspace
    added = [page.sheet.id for identity in volume.source_ids for page in workspace.pages_in(identity)]
    return render_template(
        "book.html",
        volume=volume,
        sheets=volume.sheet_ids or list(dict.fromkeys(added)),
        added=set(added),
        given=particulars_of(workspace, volume.source_ids[0]),
        choices=desk().choices_with(None),
    )


@screens.route("/<volume_id>/chosen", methods=["POST"])
def chosen(volume_id: str) -> str:
    return " ".join(map(str, _as_asked(volume_id)[0].places))


@screens.route("/<volume_id>/trial", methods=["POST"])
def trial(volume_id: str) -> str:
    volume, confidence = _as_asked(volume_id)
    finder = desk().choices_with(confidence).finder(desk().workspace)
    return render_template("trial.html", tried=desk().shelf.trial(volume, finder), confidence=finder.tuning.confidence)


@screens.route("/<volume_id>/describe", methods=["POST"])
def describe(volume_id: str) -> Response:
    desk().describe(_volume(volume_id), _particulars())
    return onward("/books")


@screens.route("/<volume_id>/add", methods=["POST"])
def add(volume_id: str) -> Response:
    volume, confidence = _as_asked(volume_id)
    desk().describe(volume, _particulars())
    desk().add(volume, confidence)
    return onward("/books")


@screens.route("/<volume_id>/discard", methods=["POST"])
def discard(volume_id: str) -> Response:
    desk().discard(_volume(volume_id))
    return onward("/books")
