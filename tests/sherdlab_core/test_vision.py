import cv2
import numpy as np
import pytest

from sherdlab_core.geometry import box_of, mask_of, outline_from, reading_order
from sherdlab_core.reading.sighting import sight_in
from sherdlab_core.vision.classifier import Classifier
from sherdlab_core.vision.detector import Proposal
from sherdlab_core.vision.ink import ink_of
from sherdlab_core.vision.model import Model
from sherdlab_core.vision.outline import MOST_POINTS, outline_round
from sherdlab_core.vision.strokes import Strokes
from sherdlab_core.vision.tracing import TracedPage
from tests.support import box

PAGE = (0, 0, 600, 400)


def sheet():
    return np.zeros((400, 600), np.uint8)


def proposal(x0, y0, x1, y1, score=0.9):
    logits = np.full((400, 600), -5, np.float32)
    logits[y0:y1, x0:x1] = 5
    area = (max(0, x0 - 20), max(0, y0 - 20), min(600, x1 + 20), min(400, y1 + 20))
    return Proposal(score, area, logits[area[1] : area[3], area[0] : area[2]])


def outlined(ink, *proposals):
    strokes = Strokes(ink)
    outlines = [outline_from(outline_round(claim, strokes, 6)) for claim in strokes.claims(proposals)]
    assert all(len(outline) <= MOST_POINTS for outline in outlines)
    return [mask_of(outline, PAGE) > 0 for outline in outlines]


def test_a_stroke_that_the_mask_mostly_covers_is_kept_whole():
    pot = cv2.circle(sheet(), (200, 200), 120, 255, 2)

    (inside,) = outlined(pot, proposal(80, 80, 320, 270))

    assert inside[pot > 0].all()


def test_a_number_under_a_rim_line_is_left_out():
    rim = cv2.polylines(sheet(), [np.array([(100, 250), (100, 100), (500, 100), (500, 250)])], False, 255, 6)
    number = cv2.putText(sheet(), "12", (280, 220), 0, 1.2, 255, 3)
    proposed = proposal(90, 90, 510, 260)
    proposed.logits[100:165, 190:280] = -5

    (inside,) = outlined(rim | number, proposed)

    assert inside[rim > 0].all()
    assert not inside[number > 0].any()


def test_two_drawings_that_touch_are_split():
    left, right = cv2.circle(sheet(), (200, 200), 100, 255, 4), cv2.circle(sheet(), (400, 200), 100, 255, 4)

    first, second = outlined(left | right, proposal(95, 95, 300, 305), proposal(300, 95, 505, 305, score=0.8))

    for inside, own, other in ((first, left, right), (second, right, left)):
        assert inside[own > 0].mean() > 0.95
        assert inside[other > 0].mean() < 0.06


def test_a_frame_that_touches_a_drawing_is_cut_off_and_a_second_proposal_is_dropped():
    pot = cv2.circle(sheet(), (110, 200), 100, 255, 4)
    frame = cv2.rectangle(sheet(), (8, 8), (590, 390), 255, 3)

    (inside,) = outlined(pot | frame, proposal(5, 95, 215, 305), proposal(5, 95, 215, 250, score=0.5))

    assert inside[pot > 0].all()
    assert not inside[:, 250:].any()


def test_yellowed_paper_and_a_gutter_shadow_are_not_ink():
    page = np.full((800, 600), 210.0) * np.minimum(1, 0.75 + np.arange(600) / 300)
    page[300:304, 20:400] *= 0.3

    ink = ink_of(page.astype(np.uint8))

    assert ink[:290].max() < 16
    assert ink[301, 20:400].min() > 160


def test_reading_order_is_by_rows():
    boxes = [box(200, 5, 300, 90), box(0, 120, 90, 200), box(0, 10, 90, 60)]

    assert reading_order([drawing.outline for drawing in boxes]) == [2, 0, 1]


def find(finder, pixels):
    return [found.drawing for found in finder.find(TracedPage(pixels)).found]


def test_upturned_drawings_are_recognised(finder, plate):
    upright, upturned = find(finder, plate), find(finder, np.ascontiguousarray(plate[::-1]))

    assert [drawing.classes["position"] for drawing in upright] == ["TOP"] * 9
    assert [drawing.classes["position"] for drawing in upturned].count("BOTTOM") >= 8


def test_a_doubtful_turn_follows_the_rest_of_the_page():
    def settled(doubtful, others):
        page = [
            {"position": {"TOP": 1 - bottom, "BOTTOM": bottom}, "rotation": sides} for bottom in [doubtful, *others]
        ]
        return Classifier(Model.named("pottery")).among_each_other(page)[0]["position"]["BOTTOM"]

    sides = {"LEFT": 0.9, "RIGHT": 0.05, "NO_SECTION": 0.05}

    assert settled(0.6, [0.001] * 20) < 0.5 < settled(0.3, [0.99] * 20)
    assert settled(0.99, [0.001] * 20) > 0.9
    assert settled(0.6, []) == 0.6


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (900, 600, 3)])
@pytest.mark.parametrize("grey", [0, 255])
def test_nothing_is_found_on_a_blank_page_of_any_shape(finder, shape, grey):
    assert find(finder, np.full(shape, grey, np.uint8)) == []


def test_a_loose_box_snaps_to_the_drawing_and_a_blank_one_to_nothing(finder, plate):
    size = plate.shape[::-1]
    drawing = find(finder, plate)[4]
    x0, y0, x1, y1 = box_of(drawing.outline, *size)

    snapped = sight_in(plate, (x0 - 25, y0 - 25, x1 + 25, y1 + 40), finder)

    assert box_of(snapped.outline, *size) == pytest.approx((x0, y0, x1, y1), abs=3)
    assert (snapped.classes, snapped.fields) == (drawing.classes, {"number": "5"})
    assert sight_in(plate, (0, 0, 40, 40), finder) is None
