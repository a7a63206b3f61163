"""Consensus on the map. The two tiles overlap from 270 to 300 m."""

import pytest
import shapely

from sherdlab_core.terrain.candidates import combined
from sherdlab_core.terrain.crowd import Crowd
from sherdlab_core.terrain.records import Sighting
from tests.sherdlab.survey.ground import at, grid_at
from tests.support import annotation, box

LEFT, RIGHT = grid_at(0, 0), grid_at(270, 0)


def mark(x0, y0, x1, y1, kind="barrow", **fields):
    return box(x0, y0, x1, y1, fields=fields, type=kind)


def crowd_of(left, right=(), experts=()):
    tiles = [(LEFT, dict(left)), (RIGHT, dict(right))]
    said = [(tile, [annotation(*marks, author=name) for name, marks in people.items()]) for tile, people in tiles]
    return Crowd(said, experts, 3)


def test_somebody_who_marks_an_object_on_two_tiles_has_one_vote():
    left = {name: [mark(277, 100, 293, 116)] for name in "abcd"}
    right = {name: [mark(7, 100, 23, 116)] for name in "cde"} | {"f": []}

    crowd = crowd_of(left, right)

    (poll,) = crowd.polls
    assert (poll.kind, poll.votes, poll.is_found, len(crowd.viewers(poll.shape))) == ("barrow", 5, True, 6)
    assert poll.shape.centroid.distance(at(285, 108)) < 0.01
    assert 0.5 < poll.agreement < 1


def test_a_sliver_at_one_tiles_edge_is_the_whole_object_on_the_next():
    left = {name: [mark(297, 100, 300, 116)] for name in "abcd"}
    right = {name: [mark(27, 98, 47, 118)] for name in "def"}

    (poll,) = crowd_of(left, right).polls

    assert (poll.votes, poll.agreement) == (6, 1)
    assert poll.shape.centroid.distance(at(307, 108)) < 0.01


def test_neighbours_in_a_cemetery_stay_apart():
    polls = crowd_of({name: [mark(50, 50, 66, 66), mark(64, 52, 80, 68)] for name in "abc"}).polls

    assert [poll.votes for poll in polls] == [3, 3]


def test_the_class_is_voted_on_and_remarks_are_kept():
    kiln, other = mark(50, 50, 60, 60, "charcoal_kiln"), mark(50, 50, 61, 61, "something_else", remark="a well?")

    (poll,) = crowd_of({"a": [kiln], "b": [kiln], "c": [kiln], "d": [other]}).polls

    assert (poll.kind, poll.votes, poll.remarks) == ("charcoal_kiln", 4, "a well?")
    assert poll.agreement < 1


def test_an_experts_mark_is_enough_and_an_experts_oversight_removes_nothing():
    people = {name: [mark(50, 50, 66, 66)] for name in "abc"} | {"d": [mark(9, 9, 20, 20)]}

    polls = crowd_of(people | {"expert": [mark(150, 50, 166, 66)]}, experts={"expert"}).polls

    assert sorted((poll.votes, poll.is_found) for poll in polls) == [(1, False), (1, True), (3, True)]


def test_experts_alone_each_count():
    people = {"a": [mark(50, 50, 66, 66), mark(64, 52, 80, 68)], "b": [mark(50, 50, 66, 66)]}

    assert [(poll.votes, poll.is_found) for poll in crowd_of({"b": people["b"]}, experts="b").polls] == [(1, True)]
    assert [(poll.votes, poll.is_found) for poll in crowd_of(people, experts="ab").polls] == [(2, True), (1, True)]


def test_a_click_is_a_small_mark_and_no_field():
    (poll,) = crowd_of({name: [mark(50, 50, 50, 50), mark(90, 90, 90, 99, "celtic_field")] for name in "abc"}).polls

    assert (poll.kind, poll.votes, round(poll.shape.centroid.distance(at(50, 50)))) == ("barrow", 3, 0)


def test_a_field_is_the_ground_that_enough_people_cover_on_any_tile():
    halves = [mark(200, 100, 300, 150, "celtic_field"), mark(200, 150, 300, 200, "celtic_field")]
    left = {"a": halves, "b": [mark(200, 100, 300, 200, "celtic_field")], "c": [mark(20, 20, 300, 280, "celtic_field")]}
    right = {name: [mark(0, 100, 130, 200, "celtic_field")] for name in "cde"} | {"f": []}

    (poll,) = crowd_of(left, right).polls

    assert poll.shape.equals(shapely.box(*at(200, 200).coords[0], *at(400, 100).coords[0]))
    assert (poll.votes, poll.is_found) == (5, True)
    assert poll.agreement == pytest.approx((100 + 100 + 200 + 130 + 130) / (100 + 100 + 200 + 3 * 130), abs=0.001)


def test_each_object_says_who_found_it():
    people = {name: [mark(50, 50, 66, 66, "charcoal_kiln"), mark(100, 50, 116, 66)] for name in "abc"}
    people["d"] = [mark(150, 50, 166, 66), mark(200, 50, 216, 66)]
    proposals = [Sighting("barrow", at(x, 58).buffer(8), 0.9) for x in (58, 158, 258)]

    found = sorted(combined(proposals, crowd_of(people).polls), key=lambda candidate: candidate.shape.centroid.x)

    assert [(one.found_by, one.kind, one.votes) for one in found] == [
        ("both", "charcoal_kiln", 3),
        ("crowd", "barrow", 3),
        ("model", "barrow", 1),
        ("model", "barrow", 0),
    ]
