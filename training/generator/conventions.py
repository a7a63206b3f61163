"""The conventions in which publications draw pottery."""

from collections.abc import Sequence

from sherdlab_core.arrays import Pixels
from sherdlab_core.vision.ink import trimmed
from training.generator.chance import Chance
from training.generator.cutout import Cutout
from training.generator.sherds import lone_face, lone_section, section_and_face
from training.generator.vessels import Hand, elevation, fragment, sectioned_vessel, two_views

CONVENTIONS = {
    "whole": 3.0,  # half section, half elevation
    "fragment": 3.0,  # the same, of a rim, wall or base
    "elevation": 4.0,  # no section
    "lone section": 1.7,
    "section and face": 2.3,
    "two views": 0.45,  # a section drawing, and the whole vessel beside it
    "face": 1.1,
}


def draw_pottery(chance: Chance, hand: Hand, convention: str, size_px: float, faces: Sequence[Pixels] = ()) -> Cutout:
    """A drawing, mouth up and section left. `faces` are real sherd views to borrow from."""
    if convention == "section and face":
        drawn = section_and_face(chance, hand, size_px, faces)
    elif convention == "fragment":
        drawn = fragment(chance, hand, size_px, faces)
    elif convention == "face":
        drawn = lone_face(chance, hand, size_px, faces)
    else:
        draw = {"whole": sectioned_vessel, "elevation": elevation, "lone section": lone_section, "two views": two_views}
        drawn = draw[convention](chance, hand, size_px)
    return Cutout(trimmed(drawn.ink), True, drawn.classes)
