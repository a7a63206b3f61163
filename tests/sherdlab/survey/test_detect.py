import json
import subprocess
import sys

import numpy as np
import pyogrio
import pytest
import shapely
from rasterio import warp

import sherdlab
from benchmarks.survey import planted_score
from sherdlab import SherdlabError, survey
from sherdlab.workflows.choices import Choices
from tests.sherdlab.survey.ground import CRS, at, heath, row_at, rows_in, save_dtm, save_layer

MOUNDS = [(60, 60), (160, 70), (80, 170), (180, 180)]


@pytest.fixture(scope="module")
def dtm(tmp_path_factory):
    return save_dtm(tmp_path_factory.mktemp("dtm") / "dtm.tif", heath(240, 240, MOUNDS))


def degrees(x, y):
    (longitude,), (latitude,) = warp.transform(CRS, "EPSG:4326", [at(x, y).x], [at(x, y).y])
    return longitude, latitude


def test_the_command_writes_polygons_in_the_dtms_crs_without_torch(dtm, tmp_path):
    script = "import sys; sys.modules['torch'] = None; from sherdlab.cli import main; main()"
    line = [sys.executable, "-c", script, "survey", "detect", dtm, "--out", tmp_path / "found.gpkg"]

    done = subprocess.run(line, capture_output=True, text=True, check=True, timeout=300)

    assert "4 barrows" in done.stdout
    assert pyogrio.read_info(tmp_path / "found.gpkg")["crs"] == CRS
    for row in (row_at(rows_in(tmp_path / "found.gpkg"), *mound) for mound in MOUNDS):
        assert (row["class"], row["shape"].geom_type, row["register"]) == ("barrow", "Polygon", None)
        assert 0.5 <= row["confidence"] <= 1
        assert row["shape"].area == pytest.approx(np.pi * 8**2, rel=0.3)


def test_a_dtm_in_a_bucket_serves_later_commands_too_and_the_export_of_plates_is_refused(dtm, bucket, tmp_path):
    bucket.upload_file(str(dtm), "dtm/a b.tif")
    survey.detect(f"s3://{bucket.name}/dtm/", tmp_path / "found.gpkg", workspace=tmp_path / "w")

    assert survey.report(tmp_path / "w", f"s3://{bucket.name}/report.html").counts["barrow"] == 4
    assert bucket.Object("report.html").content_length > 10_000
    with pytest.raises(SherdlabError, match="for terrain"):
        sherdlab.export(tmp_path / "w", tmp_path / "out")


def test_geojson_is_in_wgs_84(dtm, tmp_path):
    survey.detect(dtm, tmp_path / "found.geojson")

    features = json.loads((tmp_path / "found.geojson").read_text())["features"]
    centres = sorted(shapely.geometry.shape(feature["geometry"]).centroid.coords[0] for feature in features)
    np.testing.assert_allclose(centres, sorted(degrees(*mound) for mound in MOUNDS), atol=3e-5)


@pytest.mark.parametrize("cell_m", [0.5, 2])
def test_what_lies_on_the_edge_of_a_window_or_a_file_is_found_once_and_whole(tmp_path, cell_m):
    mounds = [(1024, 30), (500, 30)]
    heights = heath(1200, 260, mounds, cell_m)
    down, across = np.indices(heights.shape) * cell_m
    banks = np.maximum(*(np.exp(-(((axis % 38 - 19) / 4) ** 2)) for axis in (down + 0.2 * across, across - 0.2 * down)))
    heights += 0.35 * banks * (across > 900) * (across < 1150) * (down > 80)
    cut = round(500 / cell_m)
    save_dtm(tmp_path / "west.tif", heights[:, :cut], cell_m)
    save_dtm(tmp_path / "east.tif", heights[:, cut:], cell_m, west=at(500, 0).x)

    written = survey.detect(tmp_path, tmp_path / "found.gpkg")

    assert written.counts == {"barrow": 2, "celtic_field": 1}
    rows = rows_in(written.out)
    assert all(row_at(rows, *mound) for mound in mounds)
    (field,) = (row["shape"] for row in rows if row["class"] == "celtic_field")
    true = shapely.box(*at(900, 260).coords[0], *at(1150, 80).coords[0])
    assert field.intersection(true).area / field.union(true).area > 0.7


def test_a_kiln_is_told_from_a_barrow(tmp_path):
    heights = heath(160, 160, [(40, 40)])
    distance = np.hypot(*(np.indices(heights.shape) / 2 - 110))
    heights += 0.15 * (distance < 5) - 0.2 * np.exp(-((distance - 6) ** 2))

    survey.detect(save_dtm(tmp_path / "dtm.tif", heights), tmp_path / "found.gpkg")

    rows = rows_in(tmp_path / "found.gpkg")
    assert [row_at(rows, *place)["class"] for place in ((40, 40), (110, 110))] == ["barrow", "charcoal_kiln"]


def test_empty_ground_gives_an_empty_layer(tmp_path):
    survey.detect(save_dtm(tmp_path / "dtm.tif", heath(90, 7)), tmp_path / "found.gpkg")

    assert pyogrio.read_info(tmp_path / "found.gpkg")["features"] == 0


def test_zones_exclude_and_demote_and_a_register_marks_the_known(dtm, tmp_path):
    sand = save_layer(tmp_path / "sand.geojson", [shapely.Point(degrees(60, 60)).buffer(2e-4)], "EPSG:4326")
    roads = save_layer(tmp_path / "roads.gpkg", [shapely.LineString([at(168, 0), at(168, 100)])])
    register = save_layer(tmp_path / "register.gpkg", [at(86, 174)], ID=["A-17"], Type=["Grafheuvel"])
    plain = rows_in(survey.detect(dtm, tmp_path / "plain.gpkg").out)

    rows = rows_in(survey.detect(dtm, tmp_path / "found.gpkg", exclude=sand, demote=[roads], known=register).out)

    assert len(rows) == 3
    by_road, known, new = (row_at(rows, *mound) for mound in MOUNDS[1:])
    assert by_road["confidence"] == pytest.approx(row_at(plain, 160, 70)["confidence"] / 2, abs=0.001)
    assert (by_road["zone"], new["zone"]) == ("roads", None)
    assert (known["register"], known["known_as"], new["register"]) == ("known", "A-17", "new")


@pytest.mark.parametrize(
    "table", ["id,x,y\nA,180080,469830", "Sites\n\nID;Y;X\nA;469830,0;180080,0\n", "name,lat,lon\nA,{1},{0}"]
)
def test_a_register_may_be_a_table(dtm, tmp_path, table):
    (tmp_path / "sites.csv").write_text(table.format(*degrees(80, 170)))

    rows = rows_in(survey.detect(dtm, tmp_path / "found.gpkg", known=tmp_path / "sites.csv").out)

    assert (
        [row["known_as"] for row in rows if row["register"] == "known"] == [row_at(rows, 80, 170)["known_as"]] == ["A"]
    )


def test_a_register_whose_numbers_are_in_another_system_is_refused(dtm, tmp_path):
    (tmp_path / "sites.csv").write_text("x,y\n{},{}".format(*degrees(80, 170)))
    (tmp_path / "sites.geojson").write_text(shapely.to_geojson(at(80, 170)))

    for name in ("sites.csv", "sites.geojson"):
        with pytest.raises(SherdlabError, match="in degrees"):
            survey.detect(dtm, tmp_path / "found.gpkg", known=tmp_path / name)


def test_a_file_of_the_users_is_not_overwritten(dtm, tmp_path):
    (tmp_path / "found.gpkg").write_text("mine")

    (kept,) = survey.detect(dtm, tmp_path / "found.gpkg").kept

    assert kept.read_text() == "mine"
    assert survey.detect(dtm, tmp_path / "found.gpkg").kept == ()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"confidence": 50}, "from 0.01 to 1"),
        ({"model": "pottery"}, "model of terrain"),
        ({"known": "absent.gpkg"}, "no file"),
        ({"exclude": __file__}, "not a vector file"),
        ({"buffer_m": -1}, "buffer"),
    ],
)
def test_a_bad_option_leaves_no_workspace(dtm, tmp_path, options, message):
    with pytest.raises(SherdlabError, match=message):
        survey.detect(dtm, tmp_path / "found.gpkg", workspace=tmp_path / "survey", **options)

    assert not list(tmp_path.iterdir())


def test_a_survey_grows_and_moves_but_keeps_no_file_that_cannot_be_used(tmp_path):
    def detect(*dtms):
        return survey.detect(dtms, tmp_path / "found.gpkg", workspace=tmp_path / "survey").counts

    heights = heath(120, 60, [(30, 30), (90, 30)])
    west = save_dtm(tmp_path / "west.tif", heights[:, :120])
    east = save_dtm(tmp_path / "east.tif", heights[:, 120:], west=at(60, 0).x)

    assert detect(east) == {"barrow": 1}
    with pytest.raises(SherdlabError, match="lies over another"):
        detect(west, save_dtm(tmp_path / "canopy.tif", heights + 20))
    assert detect(west) == {"barrow": 2}
    moved = east.rename(tmp_path / "moved.tif")
    with pytest.raises(SherdlabError, match=r"east\.tif is gone"):
        detect()
    assert detect(moved) == detect() == {"barrow": 2}


def test_plates_and_terrain_keep_to_their_own_workspaces(dtm, demo_book, workspace, tmp_path):
    Choices.of(None).store(workspace)
    survey.detect(dtm, tmp_path / "found.gpkg", workspace=tmp_path / "survey")

    with pytest.raises(SherdlabError, match="holds drawings"):
        survey.detect(dtm, tmp_path / "found.gpkg", workspace=workspace.folder)
    with pytest.raises(SherdlabError, match="sherdlab survey"), sherdlab.annotate(demo_book, tmp_path / "survey"):
        pass


def test_barrows_of_new_shapes_are_found_in_ground_that_was_not_trained_on(real_data, tmp_path):
    score = planted_score(real_data, tmp_path, seeds=[0], steepest_deg=6)

    assert score.recall >= 0.9
    assert score.precision >= 0.8


def test_the_shipped_model_finds_most_real_barrows(real_data):
    mamoas = real_data / "terrain/mamoas"

    score = survey.evaluate(mamoas, groups=mamoas / "chip_layout.csv")["barrow"]

    assert score.found + score.missed == 81
    assert score.f1 > 0.75
