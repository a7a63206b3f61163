"""What the shape of a drawing is read from, and what it passes over."""

import cv2
import numpy as np
import pytest

from benchmarks.parallels import by_pixels, hits, labelled
from sherdlab_core.analysis.shapes.descriptors import descriptor_of
from sherdlab_core.analysis.shapes.reprints import STAMP_PX, Stamp, reprints_among
from sherdlab_core.analysis.shapes.sections import solid_section
from sherdlab_core.analysis.shapes.spaces import ShapeSpace, search
from sherdlab_core.analysis.shapes.views import view_of
from sherdlab_core.analysis.shapes.walls import wall_of

AXIS = 300
# A pot of 300 by 300 pixels, with a mouth of 200 and a base of 120.
OUTSIDE = np.array([(200, 50), (150, 200), (240, 350), (AXIS, 350)])
SECTION = np.r_[OUTSIDE, [(AXIS, 336), (248, 336), (165, 199), (215, 50)]]


def pot(section="black"):
    ink = np.zeros((400, 600), np.uint8)
    cv2.fillPoly(ink, [SECTION], 1)
    if section != "black":
        ink &= (np.indices(ink.shape).sum(axis=0) % 8 == 0) & (section == "hatched")
    cv2.polylines(ink, [SECTION, np.r_[OUTSIDE * [-1, 1] + [2 * AXIS, 0], [(AXIS, 50)]]], True, 1)
    return cv2.line(ink, (200, 50), (AXIS, 50), 1)


def with_a_handle(ink):
    return cv2.polylines(ink, [np.array([(195, 70), (110, 70), (110, 180), (158, 180)])], False, 1, 6)


def with_a_scale_bar(ink):
    return cv2.rectangle(ink, (10, 300), (120, 306), 1, -1)


def with_a_broken_far_wall(ink):
    ink[250:, AXIS + 1 :] = 0
    return ink


def faded(ink):
    ink[110:250][np.arange(140) % 12 < 4, :230] = 0
    return cv2.line(ink, (260, 110), (260, 250), 1)


def wall_in(ink):
    return wall_of(ink[50:351], is_sectioned=True)


@pytest.mark.parametrize("change", [np.copy, with_a_handle, with_a_scale_bar, with_a_broken_far_wall, faded])
def test_the_wall_is_found_among_other_strokes(change):
    wall = wall_in(change(pot()))

    assert wall.axis == pytest.approx(AXIS, abs=1.5)
    assert wall.height_px == pytest.approx(300, abs=3)
    xs, ys = wall.line.T
    assert np.abs(xs - np.interp(ys + 50, OUTSIDE[:3, 1], OUTSIDE[:3, 0])).max() < 7


def test_a_handle_counts_the_same_on_either_side():
    left = with_a_handle(pot())
    right = pot() | np.roll(with_a_handle(np.zeros_like(left))[:, ::-1], 1, axis=1)

    assert wall_in(left).reach[:, 0].min() == pytest.approx(107, abs=1)
    assert wall_in(right).reach == pytest.approx(wall_in(left).reach, abs=1)


@pytest.mark.parametrize("section", ["black", "hatched", "empty"])
def test_a_section_is_solid_however_it_is_filled(section):
    ink = pot(section)
    for y in (70, 80, 90):  # grooves on the inside
        cv2.line(ink, (213, y), (AXIS, y), 1)
    truth = cv2.fillPoly(np.zeros_like(ink), [SECTION], 1)[50:351, : AXIS + 1]

    found = solid_section(wall_in(ink), is_drawn=True)

    assert (found & truth).sum() / (found | truth).sum() > 0.9


def test_silhouettes_of_like_pots_are_no_reprints():
    def stamp(neck_px):
        ink = cv2.circle(np.zeros((400, 400), np.uint8), (200, 200), 200, 255, -1)
        cv2.rectangle(ink, (200 - neck_px, 0), (200 + neck_px, 100), 255, -1)
        return Stamp(cv2.resize(ink, (STAMP_PX, STAMP_PX), interpolation=cv2.INTER_AREA), 1)

    found = reprints_among([stamp(120), stamp(126), stamp(120), stamp(120)], ["A", "B", "C", "C"])

    assert [(pair.first, pair.second) for pair in found] == [(0, 2), (0, 3)]


def test_shape_misses_a_third_fewer_real_forms_than_pixels(real_data):
    images, rows = labelled(real_data)
    labels = [row["Form_Gef"].removesuffix(" (?)") for row in rows]
    has_peer = np.array([labels.count(label) > 1 for label in labels])
    descriptors = np.array([descriptor_of(view_of(image)) for image in images])

    nearest = search(ShapeSpace.of(descriptors).embedded(descriptors), 5)[1]

    ours, theirs = (np.mean(~hits(found, labels)[has_peer]) for found in (nearest, by_pixels(images)))
    assert ours < 2 / 3 * theirs
