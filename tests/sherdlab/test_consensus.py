"""`sherdlab consensus` on exports of other people's projects."""

import json

import numpy as np
import pytest

import sherdlab
from benchmarks.crowd import crowd_score
from sherdlab_core.geometry import overlap
from tests.support import sherdlab_command

SIZE = {"original_width": 2000, "original_height": 1000}


def region(kind, label, **value):
    return {"from_name": "Thing", "to_name": "img", "type": kind, "value": value | {kind: [label]}} | SIZE


def rectangle(x, y=10, label="A", **value):
    return region("rectanglelabels", label, **{"x": x, "y": y, "width": 10, "height": 20} | value)


def export_of(tmp_path, *tasks):
    """Each task is a list of annotations, or of their results. Those are by people 1, 2, 3 and so on."""
    written = [
        {
            "id": number,
            "data": {"photo": f"{number}.jpg"},
            "annotations": [
                {"completed_by": {"id": person, "email": f"p{person}@example.org"}}
                | (said if isinstance(said, dict) else {"result": said})
                for person, said in enumerate(task, 1)
            ],
        }
        for number, task in enumerate(tasks, 1)
    ]
    (tmp_path / "export.json").write_text(json.dumps(written))
    return tmp_path / "export.json"


def merged(tmp_path, *task, **options):
    sherdlab.consensus(export_of(tmp_path, task), tmp_path / "merged.json", **options)
    (annotation,) = json.loads((tmp_path / "merged.json").read_text())[0]["annotations"]
    return annotation["result"]


def test_rectangles_are_fused_and_labels_voted_on(tmp_path):
    task = [[rectangle(10), rectangle(70)], [rectangle(11, label="B")], [rectangle(13, label="B")]]

    result = sherdlab_command("consensus", export_of(tmp_path, task, []), "--out", tmp_path / "new/merged.json")

    assert result.returncode == 0, result.stderr
    text = (tmp_path / "new/merged.json").read_text()
    first, empty = json.loads(text)
    (thing,) = first["annotations"][0]["result"]
    assert thing["value"] == {"x": 11, "y": 10, "width": 10, "height": 20, "rotation": 0, "rectanglelabels": ["B"]}
    assert (thing["from_name"], thing["to_name"], thing["original_width"]) == ("Thing", "img", 2000)
    assert (first["data"], first["meta"]["consensus"]["people"], empty["annotations"]) == ({"photo": "1.jpg"}, 3, [])
    assert "@" not in text + result.stdout


def test_a_turned_rectangle_stays_one_whichever_corner_it_began_at(tmp_path):
    turned = rectangle(50, rotation=30)
    # The same 200 px square, from its second corner.
    other = rectangle(50 + 10 * np.cos(np.pi / 6), 10 + 20 * np.sin(np.pi / 6), rotation=120)

    (thing,) = merged(tmp_path, [turned], [other])

    assert [thing["value"][key] for key in ("x", "y", "width", "height", "rotation")] == pytest.approx(
        [50, 10, 10, 20, 30]
    )


def test_polygons_drawn_apart_give_the_shape_that_most_share(tmp_path):
    ell = [[10, 10], [20, 10], [20, 50], [60, 50], [60, 70], [10, 70]]
    shapes = [ell, [[x + 0.3, y] for x, y in [*ell[::-1], [10, 40]]], [[10, 10], [60, 50], [60, 70], [10, 70]]]

    (thing,) = merged(tmp_path, *([region("polygonlabels", "A", points=points)] for points in shapes))

    points = np.array(thing["value"]["points"])
    assert overlap(points, ell) > 0.95
    assert np.linalg.norm(points - [20, 50], axis=1).min() < 1


def test_close_key_points_keep_their_own_labels(tmp_path):
    def face(shift):
        return [region("keypointlabels", name, x=x + shift, y=50, width=0.3) for name, x in (("L", 40), ("R", 41.5))]

    things = merged(tmp_path, face(-0.3), face(0), [*face(0.4), region("keypointlabels", "L", x=90, y=9)])

    assert {thing["value"]["keypointlabels"][0]: thing["value"]["x"] for thing in things} == {"L": 40, "R": 41.5}


def test_fields_of_regions_and_of_the_task_are_voted_on(tmp_path):
    def said(text, choice):
        shape = rectangle(10) | {"id": "r1"}
        note = shape | {"from_name": "note", "type": "textarea", "value": {"x": 10, "y": 10, "text": [text]}}
        return [
            note,
            shape,
            {"from_name": "light", "to_name": "img", "type": "choices", "value": {"choices": [choice]}},
        ]

    shape, note, light = merged(tmp_path, said("007", "day"), said("7", "night"), said("007", "night"))

    assert (note["id"], note["value"]["text"], light["value"]) == (shape["id"], ["007"], {"choices": ["night"]})


def test_skips_repeats_and_the_tick_are_no_votes_but_an_expert_wins(tmp_path):
    lone = {"completed_by": 3, "result": [rectangle(70)], "ground_truth": True}
    task = [[rectangle(10)], [rectangle(10)], lone, lone, lone, {"result": [rectangle(70)], "was_cancelled": True}]

    assert [thing["value"]["x"] for thing in merged(tmp_path, *task)] == [10]
    assert [thing["value"]["x"] for thing in merged(tmp_path, *task, experts=[3])] == [70]
    with pytest.raises(sherdlab.SherdlabError, match="by nobody@example"):
        merged(tmp_path, *task, experts=["nobody@example.org"])


def test_who_submits_the_prediction_unchanged_is_unreliable(tmp_path):
    predicted = [rectangle(10) | {"id": "a"}, rectangle(70) | {"id": "b"}]
    shown = {"prediction": {"id": 1, "result": predicted}}
    task = [shown | {"result": result} for result in (predicted[:1], predicted[:1], predicted)]

    standings = sherdlab.consensus(export_of(tmp_path, *[task] * 8), tmp_path / "merged.json").standings

    assert [standing.reliability < 0.5 for standing in standings.values()] == [False, False, True]


def test_a_task_that_cannot_be_merged_is_named_and_the_rest_go_on(tmp_path):
    brush = {"from_name": "b", "to_name": "img", "type": "brushlabels", "value": {"rle": [1], "brushlabels": ["A"]}}
    export = export_of(tmp_path, [[rectangle(10)]], [[brush]], [[rectangle("left")]])

    result = sherdlab_command("consensus", export, "--out", tmp_path / "merged.json")

    assert result.returncode == 1
    assert "task 2: it holds brushlabels" in result.stderr
    assert "task 3: an annotation is malformed" in result.stderr
    assert [len(task["annotations"]) for task in json.loads((tmp_path / "merged.json").read_text())] == [1, 0, 0]


@pytest.mark.parametrize(
    ("content", "cause"), [("{", "as JSON"), ('[{"image": 1}]', "not JSON-MIN"), ("[]", "no submitted annotation")]
)
def test_the_wrong_file_gets_a_message(tmp_path, content, cause):
    (tmp_path / "export.json").write_text(content)

    with pytest.raises(sherdlab.SherdlabError, match=cause):
        sherdlab.consensus(tmp_path / "export.json", tmp_path / "merged.json")
    with pytest.raises(sherdlab.SherdlabError, match="the export itself"):
        sherdlab.consensus(tmp_path / "export.json", tmp_path / "export.json")


def test_a_real_crowd_keeps_its_score(real_data, tmp_path):
    assert crowd_score(real_data / "crowd", tmp_path)[2] >= 0.81
