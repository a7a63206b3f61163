import json
import shutil
import subprocess
import sys

import numpy as np
import pymupdf
import pytest
from PIL import Image
from typer.main import get_command

import sherdlab
from exporters.layout import Exporting
from sherdlab.cli import app
from sherdlab_core.profiles import COLUMNS
from sherdlab_core.vision.finder import Finder
from tests.support import outlines_of, rows_of, sherdlab_command


@pytest.fixture
def plate_file(plate, tmp_path):
    Image.fromarray(plate).save(tmp_path / "plate.png")
    return tmp_path / "plate.png"


def test_a_book_becomes_the_whole_export_folder(demo_book, tmp_path):
    result = sherdlab_command("run", demo_book, "--out", tmp_path, "--prefix", "PNT")

    assert (result.returncode, result.stderr) == (0, "")
    rows = rows_of(tmp_path)
    further = ["votes", "agreement", "description_page", "citation", "mirrored", "inventory", "context"]
    assert list(rows[0]) == [*COLUMNS, *further]
    assert [row["page"] for row in rows] == ["1"] * 9 + ["2"] * 10 + ["3"] * 9
    assert {(row["status"], row["source"], row["id"][:4]) for row in rows} == {("unreviewed", "demo-book.pdf", "PNT-")}
    assert [row["rotation"] for row in rows[:9]] == ["LEFT"] * 4 + ["RIGHT"] + ["LEFT"] * 4
    assert (
        {crop.stem for crop in (tmp_path / "crops").iterdir()}
        == {row["id"] for row in rows}
        == set(outlines_of(tmp_path))
    )
    assert not (tmp_path / "yolo").exists()
    assert [row["description"] for row in rows[:9]] == ["house 2"] * 4 + ["well"] + ["pit 3"] * 3 + ["well"]
    doubts = [(row["page"], row["kind"]) for row in rows_of(tmp_path, "issues.csv") if row["kind"] != "orientation"]
    assert doubts == [("2", "no drawing")]


def test_bad_files_are_named_with_their_cause_and_the_rest_go_on(plate_file, demo_book, tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    shutil.copy(plate_file, folder / "good.PNG")
    (folder / "empty.pdf").touch()
    (folder / "notes.jpg").write_text("not an image")
    (folder / "cut.png").write_bytes(plate_file.read_bytes()[:5000])
    (folder / "cut.pdf").write_bytes(demo_book.read_bytes()[:60])
    (folder / "readme.txt").write_text("not an input")
    with pymupdf.open(demo_book) as book:
        book.save(folder / "locked.pdf", encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="u", owner_pw="o")

    result = sherdlab_command("run", folder, tmp_path / "absent.pdf", "--out", tmp_path / "out")

    assert result.returncode == 1
    causes = ["empty.pdf: the file is empty", "notes.jpg: it is not a PDF", "cut.png: the image is damaged"]
    causes += ["cut.pdf: the PDF is damaged", "locked.pdf: it is locked", "absent.pdf: there is no such file"]
    assert [cause for cause in causes if cause not in result.stderr] == []
    assert len(result.stderr.splitlines()) == len(causes)
    assert len(rows_of(tmp_path / "out")) == 9


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--pages", "3-1"], "is empty"),
        (["--pages", "7"], "it ends at page 1"),
        (["--paper", "B5"], "Choose from A3"),
        (["--sort-by", "fabric"], "no column 'fabric'"),
        (["--prefix", "../x"], "must start with a letter"),
        (["--confidence", "50"], "from 0.01 to 1"),
        (["--margin", "nan"], "from 0 to 20"),
        (["--profile", "absent.toml"], "absent.toml cannot be read"),
    ],
)
def test_a_bad_option_does_nothing_and_says_why(plate_file, tmp_path, options, cause):
    result = sherdlab_command("run", plate_file, "--out", tmp_path / "out", *options)

    assert result.returncode == 2
    assert cause in result.stderr
    assert "Traceback" not in result.stderr
    assert not (tmp_path / "out").exists()


def test_an_export_folder_that_is_a_file_gets_a_message(plate_file):
    result = sherdlab_command("run", plate_file, "--out", plate_file)

    assert result.returncode == 2
    assert str(plate_file) in result.stderr
    assert "Traceback" not in result.stderr


def test_predictions_are_never_exported_as_reviewed(plate_file, tmp_path):
    sherdlab.run(plate_file, tmp_path / "out")

    with pytest.raises(sherdlab.SherdlabError, match=r"None of the 1 pages .* has been accepted"):
        sherdlab.export(tmp_path / "out", tmp_path / "reviewed")
    with pytest.raises(sherdlab.SherdlabError, match="no workspace"):
        sherdlab.export(tmp_path / "nowhere", tmp_path / "reviewed")


def test_books_run_at_different_times_are_exported_together_without_finding_again(plate_file, tmp_path, monkeypatch):
    (tmp_path / "vasi.pdf").write_bytes(pymupdf.open(plate_file).convert_to_pdf())
    sherdlab.run(plate_file, tmp_path / "out", citation="Rossi 2004")
    sherdlab.run(tmp_path / "vasi.pdf", tmp_path / "out")
    particulars = ["--citation", "Bianchi", "--prefix", "B"]
    named = sherdlab_command("books", tmp_path / "vasi.pdf", *particulars, "--workspace", tmp_path / "out")
    monkeypatch.setattr(Finder, "find", None)

    report = sherdlab.export(tmp_path / "out", tmp_path / "out", unreviewed=True, scale="1:4")

    assert "vasi.pdf: cited as Bianchi; prefix B" in named.stdout
    rows = rows_of(report.out)
    assert [row["citation"].partition(",")[0] for row in rows] == ["Rossi 2004"] * 9 + ["Bianchi"] * 9
    assert [row["id"].startswith("B-") for row in rows] == [False] * 9 + [True] * 9
    assert {row["status"] for row in rows} == {"unreviewed"}
    assert not (report.out / "yolo").exists()


def test_both_commands_offer_every_export_option():
    for name in ("run", "export"):
        assert Exporting.__annotations__.keys() < {option.name for option in get_command(app).commands[name].params}


def test_ids_follow_the_content_and_a_second_run_finds_nothing_again(plate_file, tmp_path, monkeypatch):
    out = tmp_path / "out"
    sherdlab.run(plate_file, out, prefix="A")
    sherdlab.run(plate_file, tmp_path / "other", prefix="A")
    first = rows_of(out)
    monkeypatch.setattr(Finder, "find", None)

    sherdlab.run([plate_file.rename(tmp_path / "Tav. 1.png"), tmp_path], out)

    assert first == rows_of(tmp_path / "other")
    renamed = [{name: cell.replace("plate.png", "Tav. 1.png") for name, cell in row.items()} for row in first]
    assert rows_of(out) == renamed


def test_confidence_and_margin_change_the_drawings_but_not_their_ids(plate_file, tmp_path):
    sherdlab.run(plate_file, tmp_path / "out")
    rows, narrow = rows_of(tmp_path / "out"), outlines_of(tmp_path / "out")
    bar = sorted(float(row["confidence"]) for row in rows)[-2]

    sherdlab.run(plate_file, tmp_path / "out", confidence=bar, margin_mm=3)

    wide = outlines_of(tmp_path / "out")
    assert 0 < len(wide) < len(narrow)
    for name, outline in wide.items():
        two_mm_each_side = 2 * 2 * 100 / 25.4
        assert np.ptp(outline[:, 0]) - np.ptp(narrow[name][:, 0]) == pytest.approx(two_mm_each_side, abs=7)


def test_a_split_spread_is_exported_in_the_frame_of_the_whole_sheet(plate, plate_file, tmp_path):
    Image.fromarray(np.hstack([plate, plate])).save(tmp_path / "spread.png")
    sherdlab.run(plate_file, tmp_path / "single")
    sherdlab.run(tmp_path / "spread.png", tmp_path / "out")

    report = sherdlab.run(tmp_path / "spread.png", tmp_path / "out", split_spreads=True)

    assert (report.pages, report.drawings) == (2, 18)
    (image,) = json.loads((tmp_path / "out/coco.json").read_text())["images"]
    assert Image.open(tmp_path / "out" / image["file_name"]).size == (image["width"], image["height"])
    assert image["width"] == 2 * plate.shape[1]
    lefts = [outline[:, 0].min() for outline in outlines_of(tmp_path / "single").values()]
    found = [outline[:, 0].min() for outline in outlines_of(tmp_path / "out").values()]
    assert found == pytest.approx(lefts + [left + plate.shape[1] for left in lefts], abs=4)
    assert len(list((tmp_path / "out/crops").iterdir())) == 18


def test_running_imports_no_torch_and_turns_telemetry_off(plate_file, tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    script = f"""
import os, sys, sherdlab
def watch(event, details):
    if event == "import" and details[0] == "onnxruntime":
        print("telemetry off:", os.environ.get("ORT_DISABLE_TELEMETRY"))
    if event in ("socket.connect", "socket.getaddrinfo"):
        print("network:", details)
sys.addaudithook(watch)
sherdlab.run({str(plate_file)!r}, {str(tmp_path / "out")!r})
print("torch:", "torch" in sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)

    assert result.stdout.splitlines() == ["telemetry off: 1", "torch: False"]


def scored(scorer, *arguments):
    printed = subprocess.run([sys.executable, scorer, *arguments], capture_output=True, check=True).stdout
    return json.loads(printed.splitlines()[-1])


def test_real_plates_keep_their_score(real_data, tmp_path):
    sherdlab.run(real_data / "plates/pages", tmp_path)

    score = scored(real_data / "plates/score.py", tmp_path, "--json")
    floors = {"precision": 0.98, "recall": 0.97, "clean": 0.95, "type": 0.95, "position": 0.98, "rotation": 0.98}
    floors |= {"number": 0.93, "plate": 0.95, "scale": 0.93, "untouched": 0.85}
    assert {name: score[name] for name, floor in floors.items() if score[name] < floor} == {}
    assert score["misread"] <= 0.02


@pytest.mark.parametrize("name", ["book.pdf", "book_scan.pdf"])
def test_a_real_book_keeps_its_score(real_data, tmp_path, name):
    sherdlab.run(real_data / "book" / name, tmp_path)

    score = scored(real_data / "book/score.py", tmp_path)
    assert score.pop("rim") >= 0.92
    assert min(score.values()) >= 0.97
    assert "the caption lists 11, for which no drawing was found" in [
        row["doubt"] for row in rows_of(tmp_path, "issues.csv") if row["plate"] == "21"
    ]


def test_a_second_run_writes_only_if_the_work_the_options_or_the_files_have_changed(plate_file, tmp_path):
    out = tmp_path / "out"

    def is_written(**options):
        before = (out / "catalogue.pdf").stat().st_ino, (out / "catalogue.pdf").stat().st_mtime_ns
        assert sherdlab.run(plate_file, out, **options).drawings == 9
        return before != ((out / "catalogue.pdf").stat().st_ino, (out / "catalogue.pdf").stat().st_mtime_ns)

    sherdlab.run(plate_file, out)
    assert not is_written()
    next((out / "crops").iterdir()).unlink()
    assert (is_written(), is_written()) == (True, False)
    (tmp_path / "a.csv").write_text(f"id,fabric\n{rows_of(out)[0]['id']},coarse")
    sherdlab.import_table(tmp_path / "a.csv", out)
    assert is_written()
    sherdlab.describe_book(out, plate_file, credit="CC0")
    assert is_written()
    assert [is_written(**options) for options in ({"yolo": True}, {"paper": "A3"}, {"paper": "A3"})] == [
        True,
        True,
        False,
    ]
