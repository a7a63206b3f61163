import json
from dataclasses import replace

import pytest
from label_studio_sdk.label_interface import LabelInterface

from converters.label_studio.config import labeling_config, name_of, tag_of
from converters.label_studio.results import prediction_of, results_of, statement_in
from converters.label_studio.tasks import read_export, statements_in
from sherdlab_core.errors import SherdlabError, UnreadableError
from sherdlab_core.profiles import load_profile
from sherdlab_core.records import Page, ScaleBar, Sheet, Statement
from tests.support import box

SIZE = (4961, 7016)
PAGE = Page(Sheet("abc", "book.pdf", 1, *SIZE, None), "", 0, SIZE[0])
DRAWING = replace(
    box(10.1, 20.7, 4900.3, 300, "r1", {"number": "007"}, type="ENT", rotation="NO_SECTION"), confidence=0.8
)
SAID = Statement("annotation", "", (DRAWING,), {"plate": "XIV"}, bars=(ScaleBar((10, 400, 310.5, 430), "5 cm"),))


def test_a_drawing_comes_back_unchanged_and_an_unknown_class_stays_unknown():
    results = prediction_of(SAID, SIZE, load_profile())["result"]

    assert statement_in(json.loads(json.dumps(results)), SIZE) == SAID


def test_predictions_pass_label_studios_own_validation():
    interface = LabelInterface(labeling_config(load_profile()))

    assert interface.validate_prediction(prediction_of(SAID, SIZE, load_profile()), return_errors=True) == []


def test_doubts_are_shown_in_plain_text_and_lower_the_score():
    twice = replace(SAID, drawings=(DRAWING, replace(DRAWING, id="r2")))

    sure, doubtful = (prediction_of(said, SIZE, load_profile()) for said in (SAID, twice))

    assert doubtful["result"][-1]["value"]["text"] == ["Number 007 is used 2 times."]
    assert doubtful["score"] < sure["score"] == 0.8


@pytest.mark.parametrize("name", ["inventory", "Höhe (cm)", "Α.Μ.", "a-20-b"])
def test_any_field_name_survives_as_a_tag(name):
    assert tag_of(name).isascii()
    assert name_of(tag_of(name)) == name


def test_prompts_and_unfinished_polygons_are_no_drawings_and_points_stay_on_the_page():
    def region(name, kind, **value):
        return {"id": name, "from_name": "type", "type": kind, "value": value}

    results = [
        region("prompt", "rectangle", x=1, y=1, width=5, height=5),
        region("open", "polygonlabels", points=[[1, 1], [2, 2]], polygonlabels=["ENT"]),
        region("wide", "polygonlabels", points=[[-5, 0], [120, 0], [50, 50]], polygonlabels=["FRAG"]),
        {"type": "relation", "from_id": "open", "to_id": "wide"},
    ]

    (drawing,) = statement_in(results, (200, 100)).drawings

    assert drawing.outline == ((0, 0), (200, 0), (100, 50))


def test_a_skip_and_a_draft_hold_no_drawings():
    result = results_of(SAID, SIZE, load_profile())
    skip = {"id": 1, "was_cancelled": True, "result": result, "completed_by": {"id": 4, "email": "a@example.org"}}

    (said,) = statements_in({"annotations": [skip], "drafts": [{"result": result}]}, PAGE)

    assert (said.kind, said.author, said.drawings) == ("skip", "annotator-4", ())


def test_a_malformed_annotation_is_named():
    with pytest.raises(UnreadableError, match="malformed"):
        statements_in({"annotations": [{"result": [{"value": {"points": "x"}, "type": "polygon"}]}]}, PAGE)


@pytest.mark.parametrize(("text", "cause"), [("{", "as JSON"), ('[{"image": "a.png"}]', "not JSON-MIN")])
def test_another_kind_of_export_gets_a_message(tmp_path, text, cause):
    (tmp_path / "export.json").write_text(text)

    with pytest.raises(SherdlabError, match=cause):
        list(read_export(tmp_path / "export.json"))
