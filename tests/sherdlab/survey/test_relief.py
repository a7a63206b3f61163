import csv

import numpy as np
import pytest
import rasterio

from sherdlab import SherdlabError, survey
from sherdlab_core.terrain.relief import hillshade, local_relief
from tests.sherdlab.survey.ground import CRS, NORTH, WEST, heath, save_dtm
from tests.support import sherdlab_command


def bands(folder):
    with rasterio.open(folder / "slrm.tif") as relief, rasterio.open(folder / "hillshade.tif") as shade:
        return relief.read(1, masked=True).filled(np.nan), shade.read(1, masked=True).filled(np.nan)


def test_it_matches_the_relief_visualization_toolbox(real_data, tmp_path):
    folder = real_data / "terrain/rvt-slovenia"
    survey.relief(folder / "TM1_564_146.tif", tmp_path)
    with (folder / "rvt_reference.csv").open() as file:
        rows, columns, relief, shade = np.array(list(csv.reader(file))[1:], float).T

    ours = [band[rows.astype(int), columns.astype(int)] for band in bands(tmp_path)]

    assert ours[0] == pytest.approx(relief, abs=0.001)
    assert ours[1] == pytest.approx(shade, abs=0.01)


def test_windows_files_and_a_vrt_leave_no_seam(tmp_path):
    heights = heath(600, 560, [(512, 512)])
    parts = {"a": (0, 0, 701, 1120), "b": (701, 0, 499, 333), "c": (701, 333, 499, 787)}
    sources = ""
    (tmp_path / "parts").mkdir()
    for name, (x, y, width, height) in parts.items():
        save_dtm(
            tmp_path / f"parts/{name}.TIF", heights[y : y + height, x : x + width], 0.5, WEST + x / 2, NORTH - y / 2
        )
        size = f'xSize="{width}" ySize="{height}"'
        sources += f'<SimpleSource><SourceFilename relativeToVRT="1">parts/{name}.TIF</SourceFilename>'
        sources += f'<SrcRect xOff="0" yOff="0" {size}/><DstRect xOff="{x}" yOff="{y}" {size}/></SimpleSource>'
    (tmp_path / "all.vrt").write_text(
        f'<VRTDataset rasterXSize="1200" rasterYSize="1120"><SRS>{CRS}</SRS><GeoTransform>{WEST},0.5,0,{NORTH},0,-0.5'
        f'</GeoTransform><VRTRasterBand dataType="Float32" band="1">{sources}</VRTRasterBand></VRTDataset>'
    )
    whole = [local_relief(heights, 20, (0.5, 0.5)), hillshade(heights, (0.5, 0.5))]

    for source in ("parts", "all.vrt"):
        survey.relief(tmp_path / source, tmp_path / "out")
        np.testing.assert_allclose(bands(tmp_path / "out"), whole, atol=1e-4)


@pytest.mark.parametrize(("hole", "declared"), [(-9999, -9999), (-9999, None), (3.4e38, None), (np.nan, None), (0, 0)])
def test_nodata_stays_nodata_and_spoils_no_neighbour(tmp_path, hole, declared):
    heights = np.full((80, 80), 250, np.float32)
    heights[30:40, 30:50] = hole

    survey.relief(save_dtm(tmp_path / "dtm.tif", heights, nodata=declared), tmp_path)

    relief, shade = bands(tmp_path)
    assert (np.isnan(relief) == (heights != 250)).all()
    assert (np.isnan(shade) == (heights != 250)).all()
    assert np.nanmax(np.abs(relief)) < 1e-3
    assert shade[heights == 250] == pytest.approx(np.sin(np.radians(35)), abs=1e-3)


@pytest.mark.parametrize(
    ("cell_m", "crs", "unit_m"), [(0.25, CRS, 1), (1, CRS, 1), (2, CRS, 1), (0.5, "EPSG:2264", 1200 / 3937)]
)
def test_sizes_are_metres_whatever_the_cells(tmp_path, cell_m, crs, unit_m):
    heights = heath(100, 100, [(50, 50)], cell_m) - heath(100, 100, [], cell_m)
    dtm = save_dtm(tmp_path / "dtm.tif", heights / unit_m, cell_m / unit_m, crs=crs)

    survey.relief(dtm, tmp_path, radius_m=10)

    # The mound's 80 cubic metres, spread over the square of the mean.
    assert bands(tmp_path)[0].max() == pytest.approx(heights.max() - 80.4 / (20 + cell_m) ** 2, abs=0.005)
    with rasterio.open(dtm) as given, rasterio.open(tmp_path / "slrm.tif") as written:
        assert written.transform.almost_equals(given.transform)
        assert written.crs == given.crs


def test_centimetres_in_rows_from_the_south_give_the_same(tmp_path):
    heights = heath(60, 40, [(20, 12)]).round(2)
    upward = rasterio.Affine(0.5, 0, WEST, 0, 0.5, NORTH - 40)
    dtm = save_dtm(tmp_path / "dtm.tif", (heights[::-1] * 100).round().astype(np.int16), transform=upward)
    with rasterio.open(dtm, "r+") as raster:
        raster.scales = (0.01,)

    survey.relief(dtm, tmp_path)

    np.testing.assert_allclose(bands(tmp_path)[0], local_relief(heights, 20, (0.5, 0.5)), atol=1e-4)


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"crs": "EPSG:4326", "west": 5, "north": 52, "cell": 1e-5}, "degrees.*rio warp"),
        ({"crs": None}, "no CRS.*rio edit-info"),
        ({"crs": "EPSG:3857"}, "Mercator.*rio warp"),
        ({"nodata": 1}, "holds no height"),
    ],
)
def test_a_raster_that_cannot_be_measured_says_what_to_do(tmp_path, options, remedy):
    with pytest.raises(SherdlabError, match=remedy):
        survey.relief(save_dtm(tmp_path / "dtm.tif", np.ones((50, 50), np.float32), **options), tmp_path / "out")

    assert not list(tmp_path.glob("out/*.tif"))


def test_bad_files_are_named_and_the_rest_goes_on(tmp_path):
    good = save_dtm(tmp_path / "good.tif", heath(50, 50))
    cut = save_dtm(tmp_path / "cut.tif", heath(50, 50), west=WEST + 50)
    cut.write_bytes(cut.read_bytes()[:9000])
    (tmp_path / "text.tif").write_text("not a raster")

    done = sherdlab_command("survey", "relief", good, cut, tmp_path / "text.tif", "--out", tmp_path / "out")

    assert done.returncode == 1
    assert "cut.tif: a part of it cannot be read" in done.stderr
    assert "text.tif: it is not a raster" in done.stderr
    assert not np.isnan(bands(tmp_path / "out")[0][:, :100]).any()


def test_other_rasters_in_a_folder_never_mix_with_the_heights(tmp_path):
    save_dtm(tmp_path / "dtm.tif", heath(30, 30))
    first = bands(survey.relief(tmp_path, tmp_path / "out").out)

    np.testing.assert_array_equal(bands(survey.relief(tmp_path, tmp_path / "out").out), first)
    save_dtm(tmp_path / "mask.tif", np.ones((60, 60), np.float32))
    with pytest.raises(SherdlabError, match=r"mask\.tif lies over another file"):
        survey.relief(tmp_path, tmp_path / "out")


def test_two_coordinate_systems_are_not_mixed(tmp_path):
    dtms = [save_dtm(tmp_path / f"{code}.tif", heath(20, 20), crs=f"EPSG:{code}") for code in (28992, 7415, 25832)]

    assert survey.relief(dtms[:2], tmp_path / "out").area_km2 == pytest.approx(0.0004)
    with pytest.raises(SherdlabError, match="different CRSs"):
        survey.relief(dtms, tmp_path / "out")
