import csv
import datetime
import shutil
from dataclasses import replace

import openpyxl
import pytest

import sherdlab
from sherdlab_core.workspace import Workspace
from tests.support import rows_of, sherdlab_command, verdict_of


@pytest.fixture(scope="module")
def first_run(demo_book, tmp_path_factory):
    return sherdlab.run(demo_book, tmp_path_factory.mktemp("run") / "out", pages="1", prefix="PNT").out


@pytest.fixture
def out(first_run, tmp_path):
    return shutil.copytree(first_run, tmp_path / "out")


@pytest.fixture
def rerun(demo_book, out):
    return lambda **options: rows_of(sherdlab.run(demo_book, out, pages="1", **options).out)


def saved(rows, file):
    with file.open("w", encoding="utf-8", newline="") as table:
        writer = csv.DictWriter(table, dict.fromkeys(name for row in rows for name in row))
        writer.writeheader()
        writer.writerows(rows)
    return file


def submit(out, change=lambda drawing: drawing, **page):
    """As Label Studio would, with `change` made to every drawing."""
    workspace = Workspace(out)
    verdict = verdict_of(workspace, workspace.pages()[0])
    said = verdict.predictions[-1]
    said = replace(said, drawings=tuple(map(change, said.drawings)), **page)
    workspace.record(verdict.page, replace(said, kind="annotation", author="annotator-1", key="1", made_at="2020"))


def test_an_untouched_export_changes_nothing(out):
    merge = sherdlab.import_table(out / "catalogue.csv", out)

    assert (merge.rows, merge.changes, merge.stale, merge.skipped) == (9, (), (), ())


def test_edits_and_new_columns_survive_a_new_model_a_review_and_an_export(out, rerun, tmp_path):
    rows = rows_of(out)
    rows[0] |= {"inventory": "007", "Fabric": "=A1", "description": ""}
    rows[1] |= {"type": "frag", "px_per_cm": "1:6", "confidence": "0"}

    result = sherdlab_command("import", saved(rows, tmp_path / "mine.csv"), "--workspace", out)

    assert result.returncode == 0
    assert "description: 'house 2' -> ''" in result.stdout
    assert "Changed 5 cells from 9 rows" in result.stdout
    again = rerun(margin_mm=2)
    submit(out)
    sherdlab.export(out, tmp_path / "reviewed")
    for first, second, *_ in (again, rows_of(tmp_path / "reviewed")):
        assert (first["inventory"], first["Fabric"], first["description"]) == ("007", "'=A1", "")
        assert (second["type"], second["px_per_cm"]) == ("FRAG", "19.69")
        assert float(second["height_cm"]) == pytest.approx(2 * float(rows[1]["height_cm"]), abs=0.3)
    assert sherdlab.import_table(tmp_path / "reviewed/catalogue.csv", out).changes == ()


@pytest.mark.parametrize(
    "content",
    [
        b"plate,number,inventory,weight\n1,2,007,12.5\n",
        b"\xef\xbb\xbfFinds of 1987;;;\r\n;;;\r\nPLATE; Number ;Inventory;weight\r\n;;;\r\n1;2;007;12,5\r\n;;;\r\n",
        b"sep=;\nplate;number;inventory;weight;\nPl. I;02;007;12,5;\n",
        "plate\tnumber\tinventory\tweight\r\n1\t2\t007\t12.5".encode("utf-16"),
        b"plate,number,inventory,weight\n1.0,2.0,007,12.5\n",
        "workbook",
    ],
)
def test_a_table_as_people_save_it_gives_the_same_result(out, tmp_path, content):
    if content == "workbook":
        book = openpyxl.Workbook()
        for row in (["Finds"], [], ["Plate", "Number", "Inventory", "weight"], [1, 2.0, 7, 12.5]):
            book.active.append(row)
        book.active["C4"].number_format = "000"
        book.save(tmp_path / "table")
    else:
        (tmp_path / "table").write_bytes(content)

    merge = sherdlab.import_table(tmp_path / "table", out)

    assert [(c.id[-4:], c.column, c.after) for c in merge.changes] == [
        ("p1-2", "inventory", "007"),
        ("p1-2", "weight", "12.5"),
    ]


def test_grouped_digits_are_read_only_beside_decimal_commas(out, tmp_path):
    (tmp_path / "table.csv").write_text("plate;number;weight;code\n1;1;1.200;1.200\n1;2;3,5;7")

    assert [change.after for change in sherdlab.import_table(tmp_path / "table.csv", out).changes] == [
        "1200",
        "1.200",
        "3.5",
        "7",
    ]


def test_what_a_spreadsheet_does_to_text_is_no_edit(out, tmp_path):
    rows = [{"id": row["id"], "inventory": text} for row, text in zip(rows_of(out), ["007", "3-4"], strict=False)]
    sherdlab.import_table(saved(rows, tmp_path / "first.csv"), out)
    book = openpyxl.Workbook()
    for row in (["id", "inventory"], [rows[0]["id"], 7], [rows[1]["id"], datetime.date(2020, 3, 4)]):
        book.active.append(row)
    book.save(tmp_path / "second.xlsx")

    merge = sherdlab.import_table(tmp_path / "second.xlsx", out)

    assert merge.changes == ()
    assert list(map(str, merge.skipped)) == ["row 3: the spreadsheet has made the date 2020-03-04 of the inventory 3-4"]


def test_an_old_export_does_not_undo_later_corrections(out, tmp_path):
    rows = rows_of(out)
    rows[0]["context"] = "mine"
    submit(out, lambda drawing: replace(drawing, fields=drawing.fields | {"inventory": "theirs"}))
    table = saved(rows, tmp_path / "old.csv")

    merge = sherdlab.import_table(table, out)

    assert [change.after for change in merge.changes] == ["mine"]
    assert [(change.before, change.after) for change in merge.stale] == [("theirs", "")] * 9
    assert len(sherdlab.import_table(table, out, overwrite=True).changes) == 9


def test_a_table_s_value_that_overrules_a_review_is_listed(out, rerun, tmp_path):
    sherdlab.import_table(saved([{"plate": 1, "number": 1, "context": "table"}], tmp_path / "a.csv"), out)
    submit(out, lambda drawing: replace(drawing, fields=drawing.fields | {"context": "editor"}))

    assert [row["context"] for row in rerun()[:2]] == ["table", "editor"]
    assert [row["kind"] for row in rows_of(out, "issues.csv")] == ["overruled"]


@pytest.mark.parametrize(("typed", "px_per_cm", "doubts"), [("1:4", "29.53", 0), ("50,5", "50.50", 0), ("big", "", 9)])
def test_a_scale_typed_for_the_page_holds_for_all_its_drawings(out, rerun, typed, px_per_cm, doubts):
    submit(out, fields={"page_scale": typed})

    assert {(row["px_per_cm"], bool(row["height_cm"])) for row in rerun()} == {(px_per_cm, bool(px_per_cm))}
    assert len(rows_of(out, "issues.csv")) == doubts


def test_rows_that_cannot_be_used_are_named_and_the_rest_go_on(out, rerun, tmp_path):
    lines = [
        "plate,number,type,height_cm",
        "1,1,FRAG,",
        "1,12,ENT,",
        "12,1,ENT,",
        "1,2,bowl,",
        "1,3,,tall",
        "1,4,,1",
        "1,4,,2",
    ]
    (tmp_path / "table.csv").write_text("\n".join(lines))
    before = rows_of(out)

    sherdlab.import_table(tmp_path / "table.csv", out, dry_run=True)
    assert rerun() == before
    result = sherdlab_command("import", tmp_path / "table.csv", "--workspace", out)

    assert result.returncode == 1
    assert result.stderr.splitlines() == [
        "Skipped row 3: no drawing has plate 1, number 12",
        "Skipped row 4: no drawing has plate 12, number 1",
        "Skipped row 5: type is 'bowl', and must be one of ENT, FRAG",
        "Skipped row 6: height_cm is 'tall', which is no number above zero",
        "Skipped row 7 and row 8: they give one drawing different values for height_cm",
    ]
    assert [row["type"] for row in rerun()] == ["FRAG"] + [row["type"] for row in before[1:]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"name,weight\na,1\n", "must name the column id"),
        ("plate,number,Höhe\n1,1,2\n".encode("cp1252"), "Line 1 .* is not UTF-8"),
        (b"plate,number,a,A\n1,1,2,3\n", "two columns are called 'a'"),
        (b"plate,number,a\n1,1,2,5\n", "'5' in row 2 stands in a column with no name"),
        (b'plate,number,a\n1,1,"open\n1,2,b\n', "quotation mark"),
        (b"PK\x03\x04 cut short", "Cannot read"),
    ],
)
def test_a_table_that_cannot_be_trusted_changes_nothing(out, tmp_path, content, cause):
    (tmp_path / "table.csv").write_bytes(content)

    with pytest.raises(sherdlab.SherdlabError, match=cause):
        sherdlab.import_table(tmp_path / "table.csv", out)

    assert Workspace(out).edits() == {}
