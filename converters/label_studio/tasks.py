"""Pages to tasks, and tasks' annotations to statements."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote

import msgspec

from converters.label_studio.dialects import OURS, Dialect
from converters.label_studio.results import Json, statement_in
from sherdlab_core.deriving import leaving_unasked
from sherdlab_core.doubts import doubts_on, in_plain_text
from sherdlab_core.errors import SherdlabError, UnreadableError
from sherdlab_core.records import Page, Statement

PAGES_IN_A_BUCKET = ".sherdlab-pages"
"""With a dot, so that they are never taken for sources."""
UPLOADED_PAGE = "sherdlab-"
"""Before a page's id, in the name of its file in somebody else's Label Studio."""
_PAGE_URL = re.compile(rf"(?:\?d=pages/|/{PAGES_IN_A_BUCKET}/|-{UPLOADED_PAGE})([0-9a-f]+-p\d+[ab]?)\.png$")


def doubts_cell(prediction: Statement) -> Json:
    """For the table of tasks, where it can be sorted and filtered."""
    return {"doubts": " ".join(in_plain_text(doubts_on(prediction)))}


def local_url(page: Page) -> str:
    """Relative, so that it survives a change of port."""
    return f"/data/local-files/?d=pages/{page.id}.png"


def task_data(page: Page, url: str | None = None, dialect: Dialect = OURS) -> Json:
    data: Json = dict.fromkeys(dialect.other_keys, "") | {"source": page.sheet.source_name, "page": page.sheet.number}
    data |= {"half": {"a": "left", "b": "right"}[page.half]} if page.half else {}
    return {dialect.image_key: ""} | data | {dialect.image_key: url or local_url(page)}


def image_url(task: Json, dialect: Dialect = OURS) -> str:
    data = task.get("data") if isinstance(task, dict) else None
    # Label Studio files an upload under this key until a config names it.
    url = data.get(dialect.image_key, data.get("$undefined$")) if isinstance(data, dict) else None
    if not isinstance(url, str):
        raise UnreadableError("it has no image")
    return url


def page_id_in(url: str) -> str | None:
    match = _PAGE_URL.search(unquote(url))
    return match[1] if match else None


def uploaded_name(url: str) -> str:
    """Label Studio puts eight hex digits before the name of an upload."""
    if re.match(r"(?!http)[\w-]+://", url):  # the key of an object in a store is not quoted
        return url.rpartition("/")[2]
    return re.sub(r"^[0-9a-f]{8}-", "", re.split(r"[/=]", unquote(url))[-1])


def _utc(time: str | None) -> str:
    """In one form, so that times compare as text."""
    return datetime.fromisoformat(time).astimezone(UTC).isoformat(timespec="microseconds") if time else ""


def author_of(person: Json | int | str | None) -> str:
    """A name for a Label Studio user that gives no address away."""
    known_as = person.get("id") or person["email"] if isinstance(person, dict) else person or 0
    is_number = str(known_as).isdigit()
    return f"annotator-{known_as if is_number else hashlib.sha256(str(known_as).casefold().encode()).hexdigest()[:8]}"


def statement_about(annotation: Json) -> Statement:
    """Who made an annotation, and when, without what it says."""
    return Statement(
        "skip" if annotation.get("was_cancelled") else "annotation",
        author_of(annotation.get("completed_by")),
        # Numbers start again in a new database; the time tells the two apart.
        key=f"{annotation.get('id')}@{_utc(annotation.get('created_at'))}",
        made_at=_utc(annotation.get("updated_at") or annotation.get("created_at")),
        ground_truth=bool(annotation.get("ground_truth")),
        seconds=float(annotation.get("lead_time") or 0) or None,
    )


def statements_in(task: Json, page: Page, dialect: Dialect = OURS) -> list[Statement]:
    """What people have submitted or skipped. Drafts and predictions are nobody's word."""
    statements = []
    try:
        for annotation in task.get("annotations") or ():
            about = statement_about(annotation)
            # A skip holds a copy of the whole prediction.
            said = statement_in([] if about.kind == "skip" else dialect.incoming(annotation["result"]), page.size_px)
            said = leaving_unasked(said, dialect.unasked)
            statements.append(replace(about, drawings=said.drawings, fields=said.fields, bars=said.bars))
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise UnreadableError.malformed(error) from error
    return statements


def read_export(file: Path) -> Iterator[Json]:
    """One task at a time: as Python objects, a large export takes ten times its size."""
    try:
        entries = msgspec.json.decode(file.read_text(encoding="utf-8-sig"), type=list[msgspec.Raw] | Json)
    except (OSError, ValueError) as error:
        raise SherdlabError(f"Cannot read {file} as JSON in UTF-8: {error}") from error
    for task in [entries] if isinstance(entries, dict) else map(msgspec.json.decode, entries):
        if not isinstance(task, dict) or "data" not in task:
            raise SherdlabError(f"{file} holds no Label Studio tasks. Export in the format JSON, not JSON-MIN or COCO.")
        yield task
