import json
import shutil
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
import shapely
from pyogrio import raw

import sherdlab
from converters.chip_sets import read_chips
from sherdlab import SherdlabError, survey
from tests.sherdlab.survey.ground import CRS, at, fill_in, heath, judge, row_at, rows_in, save_dtm, save_layer

MOUNDS = [(60, 60), (260, 70), (80, 270), (280, 280)]


@pytest.fixture(scope="module")
def dtm(tmp_path_factory):
    return save_dtm(tmp_path_factory.mktemp("dtm") / "dtm.tif", heath(340, 340, MOUNDS))


@pytest.fixture
def field(dtm, tmp_path):
    workspace = tmp_path / "survey"
    survey.detect(dtm, tmp_path / "found.gpkg", workspace=workspace)
    form = survey.form(workspace, tmp_path / "field/form.gpkg").out
    return SimpleNamespace(
        workspace=workspace,
        form=form,
        ids=[row_at(rows_in(form, "candidates"), *mound)["id"] for mound in MOUNDS],
        copy=lambda name: shutil.copyfile(form, form.with_name(f"{name}.gpkg")),
        objects=lambda **options: rows_in(survey.consensus(workspace, tmp_path / "o.gpkg", **options).out, "objects"),
        reports=lambda: rows_in(survey.consensus(workspace, tmp_path / "o.gpkg").out, "reports"),
    )


def test_the_form_has_ranks_measures_value_lists_and_waypoints(field):
    rows = rows_in(field.form, "candidates")

    assert [row["rank"] for row in rows] == [1, 2, 3, 4]
    assert [row["confidence"] for row in rows] == sorted((row["confidence"] for row in rows), reverse=True)
    for row in rows:
        assert row["dtm_height_m"] == pytest.approx(1, abs=0.1)
        assert row["dtm_length_m"] == pytest.approx(16, abs=2.5)
        assert row["dtm_slope_deg"] == pytest.approx(1.2, abs=0.3)
    with closing(sqlite3.connect(field.form)) as database:
        lists = "SELECT value FROM gpkg_data_column_constraints WHERE constraint_name = 'field_verdict'"
        assert {value for (value,) in database.execute(lists)} == {"confirmed", "rejected", "uncertain"}
    waypoints = rows_in(field.form.with_suffix(".gpx"), "waypoints")
    assert [point["name"] for point in waypoints] == [row["id"] for row in rows]
    assert all(point["shape"].distance(shapely.Point(5.755, 52.216)) < 0.005 for point in waypoints)


def test_importing_twice_changes_nothing_and_conflicts_are_kept(field):
    first, second = field.copy("first"), field.copy("second")
    judge(first, field.ids[0], "confirmed", height_m=0.9, disturbance="burrows", field_notes="=1+1 <b>é</b>")
    judge(second, field.ids[0], "Rejected", by="Bo")

    returns = [survey.import_forms(forms, field.workspace) for forms in (first, [second, first], [first, second])]

    assert [(one.new, one.repeated) for one in returns] == [(1, 0), (1, 1), (0, 2)]
    assert returns[-1].conflicts == (field.ids[0],)
    assert row_at(field.objects(), *MOUNDS[0])["status"] == "conflict"
    ann, bo = field.reports()
    assert (ann["by"], str(ann["date"]), ann["height_m"], ann["notes"]) == ("Ann", "2025-06-30", 0.9, "=1+1 <b>é</b>")
    assert (bo["by"], bo["verdict"]) == ("Bo", "rejected")


def test_a_later_step_and_a_persons_later_word_decide(field):
    earlier, later = field.copy("earlier"), field.copy("later")
    judge(earlier, field.ids[0], "rejected")
    judge(later, field.ids[0], "confirmed", by="Cy", step="coring", method="trench")
    judge(earlier, field.ids[1], "rejected")
    judge(later, field.ids[1], "confirmed", by="ann ", date="2025-07-01", field_class="Charcoal kiln")
    judge(earlier, field.ids[2], "rejected", step="desktop")
    judge(later, field.ids[2], "uncertain")

    survey.import_forms([later, earlier], field.workspace)

    rows = [row_at(field.objects(), *mound) for mound in MOUNDS]
    assert [(row["status"], row["step"], row["class"]) for row in rows] == [
        ("confirmed", "coring", "barrow"),
        ("confirmed", "field", "charcoal_kiln"),
        ("rejected", "desktop", "barrow"),
        ("unchecked", None, "barrow"),
    ]
    assert rows[-1]["rank"] == 1
    assert sum(report["superseded"] for report in field.reports()) == 1


def test_a_report_outlasts_its_proposal_and_a_new_form_spares_a_filled_one(field):
    judge(field.form, field.ids[0], "confirmed")
    (kept,) = survey.form(field.workspace, field.form).kept
    survey.import_forms(kept, field.workspace)

    (row,) = field.objects(confidence=1)

    assert (row["id"], row["status"], row["found_by"]) == (field.ids[0], "confirmed", "model")
    assert [row_at(field.objects(confidence=0.5), *mound)["id"] for mound in MOUNDS] == field.ids


def test_what_cannot_be_used_is_named_and_the_rest_is_kept(field, tmp_path):
    (field.form.parent / "DCIM").mkdir()
    (field.form.parent / "DCIM/1.jpg").write_text("a photo")
    (tmp_path / "private.txt").write_text("private")
    judge(field.form, field.ids[0], "confirmed", photo="C:\\Users\\ann\\DCIM\\1.jpg")
    judge(field.form, field.ids[1], "confirmed", photo="../private.txt")
    judge(field.form, field.ids[2], "confirmed", by=None)
    judge(field.form, field.ids[2], "perhaps", step="desktop")
    judge(field.form, field.ids[3], "confirmed")
    fill_in(field.form, field.ids[3], id=field.ids[0])

    returned = survey.import_forms([field.form, tmp_path / "found.gpkg"], field.workspace)

    assert returned.new == 2
    causes = " | ".join(map(str, returned.skipped))
    for cause in ("not in the form's folder", "lacks field_by", "'perhaps'", "another workspace", "no layer"):
        assert cause in causes
    assert [photo.read_text() for photo in (field.workspace / "photos").iterdir()] == ["a photo"]


def test_a_point_added_in_the_field_becomes_an_object_once(field):
    cells = {"field_verdict": "confirmed", "field_by": "Ann", "field_date": "2025-06-30", "field_class": "barrow"}
    data = [np.array([cell], object) for cell in cells.values()]
    point = shapely.to_wkb([at(170, 170)])
    raw.write(field.form, point, data, list(cells), layer="candidates", geometry_type="Point", crs=CRS, append=True)

    assert [survey.import_forms(field.form, field.workspace).new for _ in range(2)] == [1, 0]
    row = row_at(field.objects(), 170, 170)
    assert (row["found_by"], row["class"], row["status"]) == ("field", "barrow", "confirmed")


def test_only_verdicts_and_the_register_teach(field, tmp_path):
    with pytest.raises(SherdlabError, match="Import a form"):
        survey.training_set(field.workspace, tmp_path / "set")
    sites = [at(84, 272), at(170, 20), at(262, 70), at(20, 170)]
    register = save_layer(tmp_path / "sites.gpkg", sites, type=["round barrow", "Meiler", "barrow", "church"])
    judge(field.form, field.ids[0], "confirmed")
    judge(field.form, field.ids[1], "rejected")
    survey.import_forms(field.form, field.workspace)
    field.objects(known=register)

    written = survey.training_set(field.workspace, tmp_path / "set")

    assert written.counts == {"barrow": 2, "charcoal_kiln": 1, "hard_negative": 1}
    for chip in read_chips(written.out):
        assert chip.checked.mean() < 0.05
        for label in (*chip.labels, *chip.rejected):
            assert chip.has_checked(label.shape)
            assert (np.nanmax(chip.relief_m[chip.grid.inside(label.shape)]) > 0.7) == (label.kind == "barrow")
    assert max(max(entry["bbox"]) for entry in json.loads((written.out / "coco.json").read_text())["annotations"]) < 256


def test_a_register_teaches_the_model_square_barrows_of_which_only_the_ditch_is_left(tmp_path):
    heights, workspace = heath(340, 340), tmp_path / "survey"
    for x, y in MOUNDS:
        heights[2 * y - 14 : 2 * y + 14, 2 * x - 14 : 2 * x + 14] -= 0.5
        heights[2 * y - 9 : 2 * y + 9, 2 * x - 9 : 2 * x + 9] += 0.5
    register = save_layer(tmp_path / "sites.gpkg", [at(*place) for place in MOUNDS], type=["square barrow"] * 4)
    dtm = save_dtm(tmp_path / "dtm.tif", heights)
    assert "barrow" not in survey.detect(dtm, tmp_path / "a.gpkg", workspace=workspace, known=register).counts

    training = survey.train(workspace, steps=80)

    assert (training.corrections, training.promoted) == (0, True)
    assert survey.detect([], tmp_path / "b.gpkg", workspace=workspace).counts == {"barrow": 4}
    assert sherdlab.use_model(workspace) == training.parent


def test_a_set_is_cross_validated_and_gives_a_model(field, dtm, tmp_path):
    for object_id in field.ids:
        judge(field.form, object_id, "confirmed")
    survey.import_forms(field.form, field.workspace)
    data = survey.training_set(field.workspace, tmp_path / "set").out

    trial = survey.train_on_set(data, tmp_path / "model", folds=2, steps=2)

    assert [fold["barrow"].found for fold in trial.folds] == [2, 2]
    assert trial.before["barrow"] == trial.after["barrow"] == survey.evaluate(data, model=trial.out)["barrow"]
    assert survey.detect(dtm, tmp_path / "again.gpkg", model=trial.out).counts == {"barrow": 4}
