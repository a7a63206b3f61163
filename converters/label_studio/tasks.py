"""Pages to tasks, and tasks' annotations to statements."""

import json
import re
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote

from converters.label_studio.results import Json, statement_in
from sherdlab_core.doubts import doubts_on, in_plain_text
from sherdlab_core.errors import SherdlabError, UnreadableError
from sherdlab_core.records import Page, Statement

_PAGE_URL = re.compile(r"/data/local-files/\?d=pages/([0-9a-f]+-p\d+[ab]?)\.png$")


def doubts_cell(prediction: Statement) -> Json:
    """For the table of tasks, where it can be sorted and filtered."""
    return {"doubts": " ".join(in_plain_text(doubts_on(prediction)))}


def task_data(page: Page) -> Json:
    """The URL is relative, so that it survives a change of port."""
    sheet = page.sheet
    data = {"image": f"/data/local-files/?d=pages/{page.id}.png", "source": sheet.source_name, "page": sheet.number}
    return data | ({"half": {"a": "left", "b": "right"}[page.half]} if page.half else {})


def image_url(task: Json) -> str:
    data = task.get("data") if isinstance(task, dict) else None
    # Label Studio files an upload under this key until a config names it.
    url = data.get("image", data.get("$undefined$")) if isinstance(data, dict) else None
    if not isinstance(url, str):
        raise UnreadableError("it has no image")
    return url


def page_id_in(url: str) -> str | None:
    match = _PAGE_URL.search(unquote(url))
    return match[1] if match else None


def uploaded_name(url: str) -> str:
    """Label Studio puts eight hex digits before the name of an upload."""
    return re.sub(r"^[0-9a-f]{8}-", "", re.split(r"[/=]", unquote(url))[-1])


def _utc(time: str | None) -> str:
    """In one form, so that times compare as text."""
    return datetime.fromisoformat(time).astimezone(UTC).isoformat(timespec="microseconds") if time else ""


def statements_in(task: Json, page: Page) -> list[Statement]:
    """What people have submitted or skipped. Drafts and predictions are nobody's word."""
    statements = []
    try:
        for annotation in task.get("annotations") or ():
            person = annotation.get("completed_by")
            # A skip holds a copy of the whole prediction.
            skipped = bool(annotation.get("was_cancelled"))
            said = statement_in([] if skipped else annotation["result"], page.size_px)
            statements.append(
                replace(
                    said,
                    kind="skip" if skipped else "annotation",
                    author=f"annotator-{person['id'] if isinstance(person, dict) else int(person or 0)}",
                    # Numbers start again in a new database; the time tells the two apart.
                    key=f"{annotation.get('id')}@{_utc(annotation.get('created_at'))}",
                    made_at=_utc(annotation.get("updated_at")),
                    ground_truth=bool(annotation.get("ground_truth")),
                )
            )
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise UnreadableError(f"an annotation is malformed ({type(error).__name__}: {error})") from error
    return statements


def read_export(file: Path) -> list[Json]:
    try:
        tasks = json.loads(file.read_bytes())
    except (OSError, ValueError) as error:
        raise SherdlabError(f"Cannot read {file} as JSON: {error}") from error
    tasks = tasks if isinstance(tasks, list) else [tasks]
    if not all(isinstance(task, dict) and "data" in task for task in tasks):
        raise SherdlabError(f"{file} holds no Label Studio tasks. Export in the format JSON, not JSON-MIN or COCO.")
    return tasks
