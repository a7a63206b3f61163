"""Reads the outer line of the wall from a drawing. That line is what all conventions share."""

from dataclasses import dataclass

import cv2
import numpy as np

from sherdlab_core.analysis.shapes.views import groups_of, runs
from sherdlab_core.arrays import Pixels, Points

_SLACK = 0.012
"""By this share of the drawing's width, a hand may miss the mirror image of a line."""
_LONGEST_GAP = 0.04
"""Between two dashes, as a share of the drawing's height."""
_LEAST_EVIDENCE = 0.45
"""The share of the rows that must speak for an axis."""
_AMPLE_EVIDENCE = 0.55
"""For each kind of evidence: mirrored outlines, and with a section a centre line too."""


@dataclass(frozen=True, slots=True)
class Wall:
    """In pixels of `strokes`, with the wall on the left."""

    strokes: Pixels
    """The main view, as ones on zeros."""
    line: Points
    """From the top down, at most one point a row."""
    reach: Points
    """The same, but round the handles and spouts of either side."""
    axis: float | None
    """None where the drawing does not show the vessel's width."""

    @property
    def inner_end(self) -> float:
        """With no axis, the drawing's right edge stands in."""
        return self.axis or self.strokes.shape[1]

    @property
    def radius_px(self) -> float:
        return max(1.0, self.inner_end - float(self.line[:, 0].min()))

    @property
    def height_px(self) -> float:
        return float(np.ptp(self.line[:, 1])) + 1


def _edges(strokes: Pixels) -> tuple[Pixels, Pixels, Pixels]:
    """The rows that hold ink, and the first and last column of it in each."""
    rows = np.flatnonzero(strokes.any(axis=1))
    gaps = np.c_[strokes[rows].argmax(axis=1), strokes[rows, ::-1].argmax(axis=1)].astype(np.int16)
    # Through the gaps of a dashed or faded outline, a few rows see ink that lies far behind it.
    bridged = cv2.morphologyEx(gaps, cv2.MORPH_OPEN, np.ones((int(_LONGEST_GAP * len(rows)) | 1, 1), np.uint8))
    left, right = np.where(gaps - bridged > 2 * _SLACK * strokes.shape[1], bridged, gaps).astype(int).T
    return rows, left, strokes.shape[1] - 1 - right


def _centre_lines(strokes: Pixels, slack_px: int) -> Pixels:
    """For each column, the share of the rows in which a stroke begins there, after the hollow of a vessel."""
    clear_px = 4 * slack_px
    before = np.pad(strokes, ((0, 0), (1, 0)))[:, :-1]
    is_clear = cv2.dilate(before, np.ones((1, clear_px), np.uint8), anchor=(clear_px - 1, 0)) == 0
    begins = strokes & is_clear & np.maximum.accumulate(before, axis=1)
    return np.asarray(cv2.dilate(begins, np.ones((1, 3), np.uint8)).mean(axis=0))


def _axis(strokes: Pixels, slack_px: int, is_sectioned: bool) -> tuple[float, float]:
    """The evidence for an axis, from mirrored outlines and a centre line, and its column."""
    height, width = strokes.shape
    _, left, right = _edges(strokes)
    window = np.ones(2 * slack_px + 1)
    # Twice the middle of each row. A row that holds only one stroke would mirror itself.
    middles = (left + right)[right - left > 0.15 * width]
    evidence: Pixels = np.convolve(np.bincount(middles, minlength=2 * width) / height, window)[slack_px:][: 2 * width]
    if is_sectioned:
        evidence += cv2.dilate(np.repeat(_centre_lines(strokes, slack_px), 2), window).ravel()
    best = int(evidence.argmax())
    near = middles[np.abs(middles - best) <= slack_px]
    return float(evidence[best]), float(np.median(near) if len(near) > 0.2 * height else best + slack_px) / 2


def _unbroken(strokes: Pixels, rows: Pixels, columns: Pixels, slack_px: int) -> Pixels:
    """Which rows show the wall. In the others, the first ink is the rim line, the centre line or a sherd's face."""
    is_wall = np.zeros(len(rows), bool)
    # The rim line is often drawn a little above the lip.
    last = int(np.flatnonzero(np.r_[True, np.diff(columns[: 2 * slack_px]) < -2 * slack_px])[-1])
    xs, ys = columns.astype(int).tolist(), rows.tolist()
    for at in range(last, len(rows)):
        x0, x1, y = xs[last], xs[at], ys[at]
        # A wall steps far inwards only under a hanging rim, or along ink, as above a foot ring.
        if x1 - x0 <= 2 * slack_px + y - ys[last] or (
            at == last + 1
            and strokes[y, x1]
            and (2 * at < len(rows) or strokes[max(0, y - 3 * slack_px) : y + 1, x0:x1].any(axis=0).mean() > 0.9)
        ):
            is_wall[at], last = True, at
    # The underside of a base says nothing of the wall, and its length in rows depends on the pen.
    tail = np.flatnonzero(is_wall)[-2 - slack_px // 2 :]
    is_wall[tail] = columns[tail] <= columns[tail].min() + 2 * slack_px
    return is_wall


def _about_an_axis(strokes: Pixels, axis: float, slack_px: int) -> Wall | None:
    rows, left, right = _edges(strokes)
    far = 2 * axis - right
    line = left.astype(float)
    thick = cv2.dilate(strokes, np.ones((1, slack_px | 1), np.uint8))
    # Where the left side is the wider, either it has a handle or the right is broken. Behind a handle is a wall.
    for top, bottom in runs((far - left > 2 * slack_px) & (far < axis - slack_px)):
        ys, xs = rows[top:bottom], far[top:bottom].round().astype(int)
        has_hole = strokes[ys, xs - 3 * slack_px // 2].mean() < 0.7
        if len(ys) > max(0.1 * len(rows), 6 * slack_px) and thick[ys, xs].mean() > 0.7 and has_hole:
            line[top:bottom] = xs
    # Where the section is missing, the far wall may be there.
    reach = np.minimum(left, far)
    line = np.where(left < axis - slack_px, line, reach.clip(0))
    off_axis = line < axis - slack_px / 2
    if not off_axis.any():
        return None
    rows, line, reach = rows[off_axis], line[off_axis], reach[off_axis]
    shown = _unbroken(strokes, rows, line, slack_px)
    return Wall(strokes, np.c_[line, rows][shown], np.c_[reach, rows][shown], axis)


def _without_an_axis(strokes: Pixels, slack_px: int) -> Wall:
    """A section, alone or beside a view of the sherd, which may be the taller of the two."""
    ends = (end for _, end in runs(strokes.max(axis=0) > 0) if strokes[:, :end].any(axis=1).mean() > 0.3)
    rows, left, _ = _edges(strokes[:, : next(ends, None)])
    line = np.c_[left, rows][_unbroken(strokes, rows, left, slack_px)].astype(float)
    return Wall(strokes, line, line, None)


def wall_of(view: Pixels, is_sectioned: bool) -> Wall:
    """`view` is 1 for ink and 0 for paper, mouth up and with any section on the left."""
    slack_px = max(2, round(_SLACK * view.shape[1]))
    # A second view, such as a photograph, may stand to the right.
    ends = [end for _, end in runs(view.max(axis=0) > 0) if end > 0.3 * view.shape[1]][-8:]
    evidence, axis, end = max((*_axis(view[:, :end], slack_px, is_sectioned), end) for end in ends)
    strokes = view[:, :end]
    # Where one group of strokes is a vessel by itself, the rest are views of handles, scale bars and notes.
    groups, sizes = groups_of(view)
    if len(sizes) > 1:
        largest = view * (groups == 1 + sizes.prod(axis=1).argmax())
        own_evidence, own_axis = _axis(largest, slack_px, is_sectioned)
        if own_evidence >= max(evidence - 0.01, _AMPLE_EVIDENCE * (1 + is_sectioned)):
            strokes, evidence, axis = largest, own_evidence, own_axis
    wall = _about_an_axis(strokes, axis, slack_px) if evidence >= _LEAST_EVIDENCE else None
    return wall or _without_an_axis(view, slack_px)
