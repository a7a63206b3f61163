"""Answers Label Studio's requests for predictions."""

import logging
import threading
import time
import uuid
from collections.abc import Sequence
from dataclasses import replace

from converters.label_studio.results import Json, Size, prediction_of, prompt_in
from converters.label_studio.tasks import image_url
from ml_backend.images import ImageSources, rendered
from sherdlab_core.errors import SherdlabError
from sherdlab_core.parallel import WORKERS
from sherdlab_core.predicting import predicted
from sherdlab_core.records import Drawing
from sherdlab_core.vision.finder import Finder
from sherdlab_core.vision.tracing import TracedPage

log = logging.getLogger(__name__)
# Label Studio waits 100 s, and then stores nothing of the whole batch.
_PATIENCE_S = 80


class Predictor:
    def __init__(self, finder: Finder, images: ImageSources, patience_s: float = _PATIENCE_S) -> None:
        self._finder, self._images, self._patience_s = finder, images, patience_s
        self._cores = threading.Semaphore(WORKERS)

    @property
    def version(self) -> str:
        return self._finder.version

    def predict(self, tasks: Sequence[Json], context: Json | None) -> list[Json | list[Json]]:
        """One answer a task. Those that time does not reach get an empty list, so they can be asked for again."""
        deadline = time.monotonic() + self._patience_s
        answers: list[Json | list[Json]] = []
        for task in tasks:
            with self._cores:
                answers.append(self._answer(task, context) if time.monotonic() < deadline else [])
        if late := answers.count([]):
            log.warning("%d of %d tasks were not reached in time. Retrieve their predictions again.", late, len(tasks))
        return answers

    def _answer(self, task: Json, context: Json | None) -> Json:
        try:
            drawings, size = self._drawings(image_url(task), context)
        except Exception as error:  # whatever is wrong with one task, the others are answered
            name = task.get("id") if isinstance(task, dict) else None
            log.warning(
                "Task %r gets an empty prediction: %s", name, error, exc_info=not isinstance(error, SherdlabError)
            )
            return {"result": [], "score": 0.0, "model_version": self.version}
        named = [drawing if drawing.id else replace(drawing, id=f"new-{uuid.uuid4().hex[:10]}") for drawing in drawings]
        return prediction_of(named, size, self._finder.profile, self.version)

    def _drawings(self, url: str, context: Json | None) -> tuple[Sequence[Drawing], Size]:
        workspace, page = self._images.workspace, self._images.page_for(url)
        if workspace and page and not context:
            return predicted(workspace, self._finder, page).drawings, (page.width_px, page.height_px)
        pixels = workspace.pixels(page) if workspace and page else rendered(self._images.fetch(url)).pixels
        size = (pixels.shape[1], pixels.shape[0])
        if not context:
            return [found.drawing for found in self._finder.find(TracedPage(pixels))], size
        box = prompt_in(context, size)
        found = self._finder.find_in(TracedPage(pixels), box) if box else None
        return [found.drawing] if found else [], size
