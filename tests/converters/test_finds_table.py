from dataclasses import fields

import numpy as np
import pandas as pd
import pytest

from benchmarks.shelter import shelter
from converters.finds.choices import TableChoices
from converters.finds.table import read_finds
from sherdlab import SherdlabError


def read(file, seed=0, **options):
    usual = {field.name: None for field in fields(TableChoices)} | dict.fromkeys(
        ("attributes", "keep", "drop", "missing"), ()
    )
    return read_finds(file, TableChoices(**usual | options), seed)


@pytest.fixture
def dig():
    random = np.random.default_rng(0)
    points = random.uniform([10, 20, -2], [14, 23, -1], (300, 3)).round(3)
    labels = {"layer": random.choice(["2A", "3"], 300), "code": random.choice(["BONE", "FLAKE", "POINT"], 300)}
    return pd.DataFrame(points, columns=list("xyz")).assign(id=[f"F{n}" for n in range(300)], **labels)


@pytest.fixture
def saved(tmp_path):
    def save(table, name="dig.csv", **options):
        table.to_csv(tmp_path / name, index=False, **options)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "names",
    ["X Y Z", "Easting Northing Elevation", "coord_x coord_y coord_z", "X(m) Y(m) Z(m)", "E N H", "UTMx UTMy cota"],
)
def test_coordinates_are_found_by_their_usual_names(dig, saved, names):
    site = read(saved(dig.rename(columns=dict(zip("xyz", names.split(), strict=True))))).site

    assert np.array_equal(site.points, dig[list("xyz")])
    assert (set(site.unit), list(site.attributes)) == ({"2A", "3"}, ["code"])


def test_other_names_are_asked_for_and_not_guessed(dig, saved):
    file = saved(dig.rename(columns={"z": "reading"}))

    with pytest.raises(SherdlabError, match=r"--z \(is it among reading"):
        read(file)
    assert np.array_equal(read(file, z="READING").site.points[:, 2], dig["z"])
    assert not read(file, z="none").site.points[:, 2].any()


@pytest.mark.parametrize("form", [{"sep": ";", "decimal": ","}, {"decimal": ","}, {"sep": "\t"}, "xlsx"])
def test_every_way_of_saving_gives_the_same_points(dig, saved, tmp_path, form):
    dig[["x", "y"]] = (dig[["x", "y"]] + [403_900, 4_534_000]).round(3)
    dig.loc[0, "z"] = np.nan
    if form == "xlsx":
        dig.to_excel(tmp_path / "dig.xlsx", index=False, startrow=2)
    site = read(tmp_path / "dig.xlsx" if form == "xlsx" else saved(dig, na_rep="NA", **form)).site

    assert np.array_equal(site.points, dig[list("xyz")][1:])
    assert site.length_unit == "m"


@pytest.mark.parametrize(("unit", "times"), [("m", 1), ("cm", 100), ("mm", 1000)])
def test_volumes_do_not_depend_on_the_unit_of_length(dig, saved, unit, times):
    in_metres = read(saved(dig)).site.unit_table()
    dig[list("xyz")] *= times
    site = read(saved(dig)).site

    assert site.length_unit == unit
    assert site.unit_table()["volume_m3"].tolist() == pytest.approx(in_metres["volume_m3"].tolist())


@pytest.mark.parametrize("code", ["-9999", "-9999.000", "-9999,0", "9999", "-999", "-99.99", "NA", "n/a", "?", "#REF!"])
@pytest.mark.parametrize("axes", ["z", "xyz"])
def test_a_missing_value_code_never_becomes_a_coordinate(dig, saved, code, axes):
    dig = dig.astype(object)
    dig.loc[:199, list(axes)] = code
    table = read(saved(dig))

    assert (table.left_out(), table.skipped) == ({"no coordinates": 200}, [])


def test_zeros_and_nines_count_where_they_lie_among_the_finds(dig, saved):
    dig[list("xyz")] = (dig[list("xyz")] + [987, -21, 1.5]).round(3)
    dig.loc[:2, list("xyz")] = [[999, 0, 0], [999.999, -1, 0.1], [0, 0, 0]]

    assert read(saved(dig)).site.rows.tolist() == [0, 1, *range(3, 300)]


def test_each_row_that_is_left_out_has_its_cause(dig, saved):
    dig = dig.astype(object)
    dig.loc[:2, "code"] = ["TOPO", "Screen sample", "bone"]
    dig.loc[3:5, "x"] = ["12.3.4", "77", "1e400"]
    table = read(saved(dig), missing=["77"])

    assert table.causes[:5].tolist() == [
        "survey point or sample (code is TOPO)",
        "survey point or sample (code is Screen sample)",
        "",
        "x is not a number",
        "no coordinates",
    ]
    assert [str(row) for row in table.skipped] == [
        "row 5: x is not a number: '12.3.4'",
        "row 7: x is not a number: '1e400'",
    ]
    assert set(table.site.category) == {"BONE", "FLAKE", "POINT"}
    assert read(saved(dig), all_rows=True).site.rows[0] == 0


def test_a_total_is_no_find_and_a_bucket_urn_is_one(dig, saved):
    dig.loc[0, "code"], dig.loc[1, "code"], dig.loc[299, "id"] = "Bucket urn", "BUCKET", "Total"

    assert read(saved(dig[["id", "x", "y", "z", "code"]])).site.rows.tolist() == [0, *range(2, 299)]


def test_heights_that_cannot_be_read_are_not_taken_for_none(dig, saved):
    with pytest.raises(SherdlabError, match="300 for z is not a number"):
        read(saved(dig.assign(z=[f"({-z})" for z in dig["z"]])))


def test_filters_choose_rows_and_a_misspelt_one_is_refused(dig, saved):
    rows = read(saved(dig), keep=["code=bone,FLAKE", "z>-1.5"], drop=["layer=3"]).site.rows

    assert rows.tolist() == dig.query("code != 'POINT' and z > -1.5 and layer != '3'").index.tolist()
    with pytest.raises(SherdlabError, match="no row has 'bones' in code"):
        read(saved(dig), keep=["code=bones"])


def test_a_mark_that_may_be_thousands_is_not_guessed(dig, saved):
    dig["x"] = [f"{n:,}" for n in range(850, 1150)]

    with pytest.raises(SherdlabError, match="'1,000' in row 152"):
        read(saved(dig))


def test_taped_coordinates_are_added_to_their_square(dig, saved):
    squares = [f"{'JKLM'[int(x) - 10]}{int(y)}" for x, y in zip(dig["x"], dig["y"], strict=True)]
    taped = dig.assign(x=dig["x"] % 1 * 100, y=dig["y"] % 1 * 100, z=dig["z"] * -100, square=squares)
    site = read(saved(taped.rename(columns={"z": "depth"}))).site

    assert site.points == pytest.approx((dig[list("xyz")].to_numpy() - [10, 20, 0]) * 100)


def test_a_find_with_ranges_is_placed_within_them(dig, saved):
    ranged = dig.rename(columns={axis: f"{axis}min" for axis in "xyz"})
    ranged.loc[:99, ["xmin", "xmax"]] = [11, 12]
    site = read(saved(ranged)).site

    assert site.is_sieved.tolist() == [True] * 100 + [False] * 200
    assert np.quantile(site.points[:100, 0], [0, 0.5, 1]) == pytest.approx([11.05, 11.5, 11.95], abs=0.1)


def test_heights_in_another_unit_are_refused_until_the_header_says_so(dig, saved):
    mixed = dig.assign(z=dig["z"] * 100)

    with pytest.raises(SherdlabError, match="different units"):
        read(saved(mixed))
    named = mixed.rename(columns={"z": "z (cm)"})
    assert read(saved(named)).site.points == pytest.approx(dig[list("xyz")].to_numpy())


def test_a_catalogue_is_joined_by_inventory_number(dig, saved):
    drawn = pd.DataFrame({"id": ["d1", "d2", "d3"], "Inv. no.": ["f 1", "F2", "F2"], "type": ["ENT", "FRAG", "FRAG"]})
    table = read(saved(dig), catalogue=saved(drawn, "catalogue.csv"), attributes=["catalogue_type"])

    assert table.sheet.cells["catalogue_id"][:3].tolist() == ["", "d1", ""]
    assert table.site.attributes["catalogue_type"][:4].tolist() == ["", "ENT", "FRAG", ""]


@pytest.mark.parametrize("degrees", [0, 30])
def test_sieved_finds_are_placed_in_their_own_sector(tmp_path, saved, degrees):
    files = shelter(tmp_path)
    finds, sectors = pd.read_csv(files.finds), pd.read_csv(files.sectors)
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn, corner = np.array([[cos, sin], [-sin, cos]]), [403_910, 4_534_020]
    finds[["x", "y"]] = ((finds[["x", "y"]].to_numpy() - corner) @ turn + corner).round(3)
    finds.loc[finds["x"].isna().idxmax(), "spit"] = 99
    file, tops = saved(finds), saved(sectors.drop(columns="bottom"), "tops.csv")
    table = read(file, sectors=tops)
    site, named = table.site, finds.iloc[table.site.rows]
    east, south = ((site.points[:, :2] - corner) @ turn.T * [3, -3]).T

    assert (len(table.skipped), site.is_sieved.sum()) == (1, 2852)
    column = 3 * named["square"].str[0].map("JKL".index) + (named["sub-square"] - 1) % 3
    row = 3 * (named["square"].str[1:].astype(int) - 10) + (named["sub-square"] - 1) // 3
    assert (
        np.abs(np.c_[east - column, south - row, (905 - site.points[:, 2]) / 0.035 - named["spit"] + 1] - 0.5).max()
        < 0.6
    )
    assert site.unit_table()["volume_m3"].sum() == pytest.approx(9 * 52 * 0.035)
    assert np.array_equal(read(file, sectors=tops).site.points, site.points)
    with pytest.raises(SherdlabError, match="Check --square-size"):
        read(file, sectors=tops, square_size=2)


def test_sectors_can_say_where_they_lie_and_then_give_each_find_its_unit(dig, saved):
    sectors = pd.DataFrame(
        {"Square": f"T{x}.{y}", "Spit": spit, "Top": -0.5 - spit / 2, "US": f"U{spit}", "X": x + 0.5, "Y": y + 0.5}
        for x in range(10, 14)
        for y in range(20, 23)
        for spit in (1, 2)
    )
    site = read(saved(dig.drop(columns="layer")), sectors=saved(sectors, "sectors.csv", sep=";", decimal=",")).site

    assert site.unit.tolist() == np.where(dig["z"] >= -1.5, "U1", "U2").tolist()
    assert site.unit_table()["volume_m3"].tolist() == [6, 6]
