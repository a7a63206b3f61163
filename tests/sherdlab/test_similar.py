"""Parallels, from export folders to the tables and the atlas."""

import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

import sherdlab
from benchmarks.twins import Convention, drawn, reprinted, write_export
from sherdlab.workflows import studying
from sherdlab_core import extras
from sherdlab_core.files import encoded
from tests.support import rows_of, sherdlab_command
from training.generator.chance import Chance
from training.generator.forms import random_profile

BLACK, HATCHED = Convention("black", "stippled"), Convention("hatched", "plain", "right")
MARKUP = '=1+1 </script><img src=x onerror="document.title=1"> Müller'


def vessel(number, convention=BLACK):
    return drawn(random_profile(Chance(number)), number, convention, Chance(f"{number} {convention}"))


def export(folder, numbers, convention=BLACK, letter="a", **columns):
    return write_export(folder, {f"{letter}{number}": vessel(number, convention) for number in numbers}, **columns)


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    """Six vessels in two conventions. The second book also reprints the first one's a2, as b9."""
    root = tmp_path_factory.mktemp("books")
    first = export(
        root / "first",
        range(6),
        source=["Brandt.pdf"] * 6,
        page="333444",
        plate=["XII"] * 6,
        number="123456",
        ware=["grey", "grey", "red", "red", "", MARKUP],
        height_cm=["3.5", "8", "12", "20", "21", "40"],
    )
    images = {f"b{number}": vessel(number, HATCHED) for number in range(6)} | {"b9": reprinted(vessel(2))}
    second = write_export(
        root / "second",
        images,
        citation=[f"Rossi 1970, fig. {name[1]}" for name in images],
        height_cm=["4", "9", "13", "22", "23", "41", "12"],
    )
    (root / "new.png").write_bytes(encoded(vessel(4, Convention("hollow", "washed"))))
    return first, second, root / "new.png"


@pytest.fixture
def few(tmp_path):
    return export(tmp_path / "few", range(3))


def test_the_command_writes_neighbours_embeddings_and_reprints(books, tmp_path):
    first, second, new = books

    done = sherdlab_command("similar", first, second, "--out", tmp_path, "--query", new)

    assert done.returncode == 0, done.stderr
    rows = rows_of(tmp_path, "neighbours.csv")
    assert list(rows[0]) == ["id", "neighbour", "rank", "distance"]
    assert [row["rank"] for row in rows] == list("12345") * 13
    nearest = {row["id"]: row["neighbour"] for row in rows if row["rank"] == "1"}
    assert [nearest[f"a{number}"] for number in range(6)] == ["b0", "b1", "b9", "b3", "b4", "b5"]
    vectors = {row.pop("id"): np.array([*row.values()], float) for row in rows_of(tmp_path, "embeddings.csv")}
    distances = [np.linalg.norm(vectors[row["id"]] - vectors[row["neighbour"]]) for row in rows]
    assert [float(row["distance"]) for row in rows] == pytest.approx(distances, abs=1e-4)
    (reprint,) = rows_of(tmp_path, "reprints.csv")
    assert (reprint["id"], reprint["reprint"]) == ("a2", "b9")
    assert (reprint["citation"], reprint["reprint_citation"]) == (
        "Brandt.pdf, p. 3, pl. XII, no. 3",
        "Rossi 1970, fig. 9",
    )
    assert {row["neighbour"] for row in rows_of(tmp_path, "query.csv")[:2]} == {"a4", "b4"}
    assert "b4  Rossi 1970, fig. 4" in done.stdout


def test_the_map_keeps_the_drawings_of_one_vessel_together(tmp_path):
    hands = [Convention(section, "plain", side) for section in ("black", "hollow") for side in ("left", "right")]
    images = {f"{number}-{at}": vessel(number, hand) for number in range(10) for at, hand in enumerate(hands)}

    sherdlab.similar(write_export(tmp_path / "book", images), tmp_path / "out")

    rows = rows_of(tmp_path / "out", "umap.csv")
    places = np.array([(row["umap2_1"], row["umap2_2"]) for row in rows], float)
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    is_same = np.arange(40)[:, None] // 4 == np.arange(40) // 4
    assert np.median(distances[is_same]) < 0.4 * np.median(distances[~is_same])


def test_a_person_clicks_through_the_atlas(books, browser_page, tmp_path):
    page, trouble = browser_page, []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url))
    found = sherdlab.similar(books[:2], tmp_path / "out", query=books[2])
    chosen, count, cards = page.locator("#chosen"), page.locator("#count"), page.locator(".card")

    page.goto(shutil.copy(found.atlas, tmp_path / "alone.html").as_uri())
    expect(chosen).to_have_text("new.png")
    expect(page.locator("#nearest cite")).to_have_text([near.citation for near in found.queries[str(books[2])]])
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")

    page.get_by_text("Back to the list").click()
    # The first drawing always has a thumbnail on the map. Others may lie hidden behind one.
    page.locator('.pin[title$="XII, no. 1"]').click()
    expect(page.locator("#nearest cite")).to_have_text([near.citation for near in found.neighbours["a0"]])
    page.get_by_text("Back to the list").click()
    expect(chosen).to_have_count(0)
    cards.filter(has_text="XII, no. 3").click()
    page.locator("#reprints .card").click()
    expect(chosen).to_have_text("Rossi 1970, fig. 9")
    page.go_back()
    expect(chosen).to_contain_text("no. 3")

    pin = page.locator(".pin.chosen")
    before = pin.bounding_box()
    page.mouse.move(5, 300)
    page.mouse.down()
    page.mouse.move(35, 300, steps=2)
    page.mouse.up()
    assert pin.bounding_box()["x"] == pytest.approx(before["x"] + 30, abs=1)
    page.get_by_label("Zoom out").click()
    assert pin.bounding_box()["x"] != pytest.approx(before["x"] + 30, abs=1)
    page.get_by_text("Fit", exact=True).click()

    page.get_by_label("Colour by").select_option(label="ware")
    expect(page.locator("#legend div")).to_have_text([MARKUP, "grey", "red", "(empty)"])
    expect(pin).to_have_css("border-color", "rgb(0, 158, 115)")
    page.get_by_label("Filter by").select_option(label="height_cm")
    page.get_by_label("height_cm from").fill("12")
    expect(count).to_have_text("9 of 13 drawings")
    page.get_by_label("Filter by").select_option(label="ware")
    page.get_by_label("ware", exact=True).select_option("red")
    expect(cards.locator("small")).to_have_text(["Your drawing", "a2", "a3"])
    expect(page.locator(".pin").first).to_have_attribute("title", re.compile("XII, no. [34]"))
    assert page.locator(".pin").count() <= 2
    page.get_by_label("Remove the filter on ware").click()

    page.get_by_label("Search").fill("MULLER xii")
    expect(count).to_have_text("1 of 13 drawings")
    cards.last.click()
    expect(page.locator("#cells")).to_contain_text(MARKUP)
    assert page.title() == "Atlas of 13 drawings"
    assert not trouble


def test_a_second_run_reads_only_what_is_new_and_keeps_the_users_files(few, tmp_path, monkeypatch):
    out, read, view_of = tmp_path / "out", [], studying.view_of
    before = sherdlab.similar(few, out)
    (out / "neighbours.csv").write_text("my notes")
    monkeypatch.setattr(studying, "view_of", lambda image: read.append(image) or view_of(image))

    again = sherdlab.similar(few, out, query=few / "crops" / "a1.png")
    assert (again.neighbours, read) == (before.neighbours, [])
    assert [file.read_text() for file in again.kept] == ["my notes"]

    (few / "crops" / "a0.png").write_bytes(encoded(vessel(1, HATCHED)))
    assert sherdlab.similar(few, out).neighbours["a0"][0].id == "a1"
    assert len(read) == 1
    assert not (out / "query.csv").exists()


def test_an_id_that_two_folders_hold_gets_its_folders_name(tmp_path):
    one, other = export(tmp_path / "1990" / "out", [0, 1]), export(tmp_path / "2001" / "out", [1, 2])

    found = sherdlab.similar([one, other, one], tmp_path / "parallels")

    assert list(found.neighbours) == ["a0", "1990/out/a1", "2001/out/a1", "a2"]
    assert found.reprints == (("1990/out/a1", "2001/out/a1"),)


def test_a_catalogue_from_a_spreadsheet_is_read_and_bad_rows_are_named(few, tmp_path):
    (few / "crops" / "blank.png").write_bytes(encoded(np.full((50, 50), 255, np.uint8)))
    (few / "crops" / "torn.png").write_bytes(encoded(vessel(0))[:300])
    lines = [
        "My finds;",
        "Source;ID",
        *(f"Ünal;{name}" for name in ("a0", "a1", "a1", "../a2", "", "blank", "torn")),
        ";",
    ]
    (few / "catalogue.csv").write_text("\r\n".join(lines), "utf-8-sig")

    found = sherdlab.similar(few, tmp_path / "out")

    assert [(near.id, near.citation) for near in found.neighbours["a0"]] == [("a1", "Ünal")]
    causes = ["earlier row", "no crops/../a2.png", "no id", "no drawing", "damaged"]
    assert all(cause in entry.cause for cause, entry in zip(causes, found.skipped, strict=True))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"exports": "nowhere"}, "not an export folder"),
        ({"exports": []}, "at least two drawings"),
        ({"query": "missing.png"}, "Cannot use the query missing.png"),
        ({"method": "magic"}, "Choose shape or vae"),
        ({"neighbours": 0}, "1 to 100"),
        ({"epochs": 3}, "go with the method vae"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(few, tmp_path, options, message):
    with pytest.raises(sherdlab.SherdlabError, match=message):
        sherdlab.similar(**{"exports": few, "out": tmp_path / "out"} | options)

    assert not (tmp_path / "out").exists()


def test_a_missing_extra_says_how_to_install_it(few, tmp_path, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: name != "umap")

    with pytest.raises(sherdlab.SherdlabError, match=r"pip install .*\[analysis\]"):
        sherdlab.similar(few, tmp_path / "out")


def test_the_papers_method_finds_neighbours_in_five_dimensions(books, tmp_path):
    query = books[0] / "crops" / "a3.png"

    found = sherdlab.similar(books[:2], tmp_path, method="vae", epochs=2, query=query)

    assert len(rows_of(tmp_path, "embeddings.csv")[0]) == 1 + 128
    places = {
        row["id"]: np.array([row[f"umap5_{at}"] for at in "12345"], float) for row in rows_of(tmp_path, "umap.csv")
    }
    distances = sorted(np.linalg.norm(place - places["a0"]) for place in places.values())
    assert [near.distance for near in found.neighbours["a0"]] == pytest.approx(distances[1:6], abs=2e-5)
    assert distances[1] > 1e-3
    assert found.queries[str(query)][0].id == "a3"
