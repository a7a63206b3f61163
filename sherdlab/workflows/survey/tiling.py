"""Cuts a survey into the tiles that volunteers see. Only the workspace knows where a tile lies."""

from dataclasses import replace

import numpy as np

from sherdlab.workflows.progress import progress_bar
from sherdlab.workflows.survey.state import TILES, Survey
from sherdlab_core.files import encoded, write_atomically
from sherdlab_core.records import Page, Sheet
from sherdlab_core.terrain.relief import USUAL_RADIUS_M, pictures

_CELL_M = 0.5
_SIDE, _OVERLAP = round(300 / _CELL_M), round(30 / _CELL_M)
_MARGIN = round(USUAL_RADIUS_M / _CELL_M)
_LEAST_NEW_CELLS = 400


def hillshade_of(page: Page) -> Page:
    """The second picture of a tile. It has an image, and nothing is said about it."""
    return replace(page, sheet=replace(page.sheet, number=2))


def cut_tiles(survey: Survey) -> None:
    """Adds those that the workspace lacks. A tile that has gained ground from a further DTM is a new one."""
    workspace, dtm = survey.workspace, survey.dtm
    if workspace.setting("survey/tiled") == dtm.fingerprint and workspace.has_images(workspace.pages()):
        return
    whole, step, kept = replace(survey.origin, cell_m=(_CELL_M, _CELL_M)), _SIDE - _OVERLAP, set[tuple[int, int]]()
    starts = whole.steps_over(dtm.areas, step)
    with progress_bar("Cutting tiles", len(starts)) as advance:
        for row, column in starts:
            advance()
            tile = whole.part(column, row, _SIDE, _SIDE)
            wider = tile.part(-_MARGIN, -_MARGIN, _SIDE + 2 * _MARGIN, _SIDE + 2 * _MARGIN)
            heights = dtm.heights(wider)
            known = ~np.isnan(heights[wider.cells_of(tile)])
            unseen = known.copy()
            for up, left in ((step, 0), (0, step), (step, step)):
                if (row - up, column - left) in kept:
                    unseen[: _SIDE - up, : _SIDE - left] = False
            if unseen.sum() < _LEAST_NEW_CELLS:
                continue
            kept.add((row, column))
            name = survey.name_of(row, column, int(known.sum()) // _LEAST_NEW_CELLS)
            page = Page(Sheet(name, "tile", 1, _SIDE, _SIDE, None), "", 0, _SIDE)
            if not (workspace.page(page.id) and workspace.has_images([page, hillshade_of(page)])):
                relief, shade = (picture[wider.cells_of(tile)] for picture in pictures(heights, tile.cell_m))
                write_atomically(workspace.image_path(hillshade_of(page)), encoded(shade))
                workspace.keep_notes({TILES + page.id: tile})
                workspace.store_pages([page], relief)
    if not dtm.skipped:
        workspace.remember("survey/tiled", dtm.fingerprint)
