"""Answers Label Studio's requests for predictions."""

import logging
import threading
import time
import uuid
from collections.abc import Sequence
from dataclasses import replace

from converters.label_studio.dialects import OURS, Dialect
from converters.label_studio.foreign_configs import dialect_of
from converters.label_studio.results import Json, Size, prediction_of, prompt_in
from converters.label_studio.tasks import image_url
from converters.rendering import Rendering
from ml_backend.images import ImageSources, rendered
from sherdlab_core.errors import SherdlabError
from sherdlab_core.parallel import WORKERS
from sherdlab_core.predicting import predict_alone, predicted
from sherdlab_core.reading.sighting import sight_in
from sherdlab_core.records import Statement
from sherdlab_core.vision.finder import Finder

log = logging.getLogger(__name__)
# Label Studio waits 100 s, and then stores nothing of the whole batch.
_PATIENCE_S = 80
_cores = threading.Semaphore(WORKERS)


class Predictor:
    def __init__(self, finder: Finder, images: ImageSources, patience_s: float = _PATIENCE_S) -> None:
        self.finder, self._images, self._patience_s = finder, images, patience_s

    @property
    def version(self) -> str:
        return self.finder.version

    def dialect(self, config: object) -> Dialect:
        """Raises if the project's config cannot show drawings."""
        return dialect_of(config, self.finder.profile) if config and isinstance(config, str) else OURS

    def predict(self, tasks: Sequence[Json], context: Json | None, config: object = None) -> list[Json | list[Json]]:
        """One answer a task. Those that time does not reach get an empty list, so they can be asked for again."""
        deadline, dialect = time.monotonic() + self._patience_s, self.dialect(config)
        answers: list[Json | list[Json]] = []
        for task in tasks:
            with _cores:
                answers.append(self._answer(task, context, dialect) if time.monotonic() < deadline else [])
        if late := answers.count([]):
            log.warning("%d of %d tasks were not reached in time. Retrieve their predictions again.", late, len(tasks))
        return answers

    def _answer(self, task: Json, context: Json | None, dialect: Dialect) -> Json:
        finder = self.finder  # a new model may take its place meanwhile
        try:
            said, size = self._prediction(finder, image_url(task, dialect), task.get("id"), context)
        except Exception as error:  # whatever is wrong with one task, the others are answered
            name = task.get("id") if isinstance(task, dict) else None
            log.warning(
                "Task %r gets an empty prediction: %s", name, error, exc_info=not isinstance(error, SherdlabError)
            )
            return {"result": [], "score": 0.0, "model_version": self.version}
        named = tuple(replace(drawing, id=drawing.id or f"new-{uuid.uuid4().hex[:10]}") for drawing in said.drawings)
        answer = prediction_of(replace(said, drawings=named), size, finder.profile, whole_page=not context)
        return answer | {"result": dialect.outgoing(answer["result"])}

    def _prediction(self, finder: Finder, url: str, task_id: object, context: Json | None) -> tuple[Statement, Size]:
        workspace, page = self._images.workspace, self._images.page_for(url)
        if workspace and page and not context:
            return predicted(workspace, finder, page), page.size_px
        if workspace and page:
            image = Rendering(workspace.pixels(page), None)
        else:
            image = rendered(self._images.fetch(url, task_id))
        size = (image.pixels.shape[1], image.pixels.shape[0])
        if not context:
            return predict_alone(finder, image.pixels, image.dpi), size
        box = prompt_in(context, size)
        drawing = sight_in(image.pixels, box, finder) if box else None
        return Statement("prediction", finder.version, (drawing,) if drawing else ()), size
