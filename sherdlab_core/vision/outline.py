"""Draws one editable polygon round a drawing's ink, clear of the ink that is not its own."""

import heapq

import cv2
import numpy as np

from sherdlab_core.arrays import Pixels, Points
from sherdlab_core.geometry import grown, window
from sherdlab_core.vision.strokes import SPECK_PX, Claim, Strokes

MOST_POINTS = 40


def _distance_to(mask: Pixels) -> Pixels:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)


def _rings(mask: Pixels) -> list[Points]:
    rings, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return [ring[:, 0] for ring in rings]


def _one_ring(region: Pixels, own: Pixels) -> Points:
    """The edge of `region`, its pieces joined by bridges where other ink has parted them."""
    rings = _rings(region)
    if len(rings) > 1:
        _, pieces = cv2.connectedComponents(region.view(np.uint8))
        inked = set(np.unique(pieces[own]).tolist())
        main, *others = sorted((ring for ring in rings if pieces[ring[0, 1], ring[0, 0]] in inked), key=len)[::-1]
        joined = region.astype(np.uint8)
        for ring in others:
            gaps = np.linalg.norm(main[::8, None] - ring[None, ::8], axis=2)
            start, end = np.unravel_index(gaps.argmin(), gaps.shape)
            cv2.line(joined, main[8 * start].tolist(), ring[8 * end].tolist(), (1,), 5)
        rings = _rings(joined)
    return max(rings, key=cv2.contourArea)


def _simplified(ring: Points, slack_px: Pixels) -> Points:
    """Douglas-Peucker in which each point may stray only by its own slack, worst offender first."""
    closed = np.concatenate([ring, ring[:1]]).astype(np.float32)

    def worst(start: int, end: int) -> tuple[float, int, int, int]:
        chord, offsets = closed[end] - closed[start], closed[start:end] - closed[start]
        along = np.clip(offsets @ chord / max(float(chord @ chord), 1e-6), 0, 1)
        errors = np.hypot(*(offsets - along[:, None] * chord).T) / slack_px[start:end]
        return -float(errors.max()), start, start + int(errors.argmax()), end

    kept, spans = [0], [worst(0, len(ring))]
    while len(kept) < MOST_POINTS and (spans[0][0] < -0.6 or (len(kept) < 4 and spans[0][0] < 0)):
        _, start, middle, end = heapq.heappop(spans)
        kept.append(middle)
        heapq.heappush(spans, worst(start, middle))
        heapq.heappush(spans, worst(middle, end))
    return ring[sorted(kept)]


def outline_round(claim: Claim, strokes: Strokes, margin_px: float) -> Points:
    """The convex hull and a margin, given up wherever other ink is the nearer."""
    # Forty points cannot follow a large curve more closely than this.
    margin_px = max(margin_px, 3, 0.008 * max(claim.own.shape))
    box = grown(claim.box, 2 * margin_px + 2, strokes.labels.shape)
    labels = strokes.labels[window(box)]
    own = np.zeros(labels.shape, bool)
    own[claim.box[1] - box[1] :, claim.box[0] - box[0] :][: len(claim.own), : claim.own.shape[1]] = claim.own
    rings = _rings(own)
    hull = cv2.convexHull(np.concatenate(rings))
    region = cv2.fillConvexPoly(np.zeros(own.shape, np.uint8), hull, (1,))
    cv2.polylines(region, [hull], True, (1,), 2 * round(margin_px) + 1)
    enclosed = cv2.drawContours(np.zeros_like(region), rings, -1, (1,), -1).view(bool)
    foreign = strokes.inked[window(box)] & ~enclosed & (strokes.area_px >= SPECK_PX)[labels]
    to_own = _distance_to(enclosed)
    if (foreign & region.view(bool)).any():
        to_foreign = _distance_to(foreign)
        ring = _one_ring(region.view(bool) & (to_own <= to_foreign), own)
        to_own = np.minimum(to_own, to_foreign)
    else:
        ring = _one_ring(region.view(bool), own)
    # Capped, so that an outline also keeps the look of its drawing where no ink is near.
    slack_px = np.clip(to_own[ring[:, 1], ring[:, 0]], 1, 2 * margin_px)
    points = _simplified(ring, slack_px) + np.array(box[:2]) + 0.5
    # A drawing may run to the very edge of the page.
    size = np.array(strokes.labels.shape[::-1])
    return np.where(points < 1, 0, np.where(points > size - 1, size, points))
