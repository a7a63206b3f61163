import subprocess
from dataclasses import replace

import pytest

import sherdlab
from benchmarks.styles import ordinary, styled_plate
from sherdlab.workflows.learning import split
from sherdlab_core.files import encoded
from sherdlab_core.workspace import Workspace
from tests.support import COMMAND, add_page, annotation, box, eventually, rows_of, sherdlab_command
from training.generator.chance import Chance


@pytest.fixture
def plates(tmp_path):
    (tmp_path / "plates").mkdir()
    for number in range(3):
        (tmp_path / f"plates/{number}.png").write_bytes(encoded(styled_plate(Chance(number), ordinary)[0]))
    return tmp_path / "plates"


def accept(out, classes=None):
    workspace = Workspace(out)
    for page, verdict in workspace.judgement().verdicts.items():
        drawings = (replace(drawing, classes=classes or drawing.classes) for drawing in verdict.statement.drawings)
        workspace.record(page, annotation(*drawings))


def test_a_page_never_changes_sides_as_more_are_accepted(workspace):
    sides = {}
    for number in range(1, 25):
        workspace.record(add_page(workspace, number=number), annotation(*[box(0, 0, 9, 9)] * (number % 3 > 0)))
        taught, validation = split(workspace, workspace.judgement().accepted)
        now = {verdict.page.id: verdict in validation for verdict in (*taught, *validation)}
        assert sides.items() <= now.items()
        sides = now

    assert (len(taught), len(validation)) == (18, 6)


def test_neither_a_kill_nor_a_model_that_is_no_better_replaces_the_old_one(plates, tmp_path):
    out = tmp_path / "out"
    sherdlab.run(plates, out)
    accept(out)
    shipped, models = sherdlab.status(out).model_version, out / ".sherdlab/models"

    with subprocess.Popen([*COMMAND, "train", "--workspace", out]) as process:
        eventually((models / "unfinished").exists)
        second = sherdlab_command("train", "--workspace", out)
        process.kill()
    assert (second.returncode, "A training is under way" in second.stderr) == (2, True)
    assert sherdlab.status(out).model_version == shipped
    run = sherdlab.train(out, steps=2)

    assert (run.parent_corrections, run.promoted) == (0, False)
    assert sherdlab.status(out).model_version == shipped
    assert [folder for folder in models.iterdir() if folder.is_dir()] == []
    with pytest.raises(sherdlab.SherdlabError, match="none to go back to"):
        sherdlab.use_model(out)
    with pytest.raises(sherdlab.SherdlabError, match="no version"):
        sherdlab.use_model(out, run.version)


def test_another_material_starts_from_ink_groups_and_learns_its_own_classes(plates, tmp_path):
    out, profile = tmp_path / "out", tmp_path / "glass.toml"
    profile.write_text(
        'based_on = "lithics"\nname = "glass"\n[[classes]]\nname = "make"\ntitle = "Make"\nvalues = ["CAST", "BLOWN"]'
    )
    sherdlab.run(plates, out, profile=profile)
    rows = rows_of(out)
    assert {(row["model_version"], row["make"], row["position"]) for row in rows} == {("ink-groups", "", "")}
    assert len([row for row in rows if row["number"]]) >= 28
    accept(out, {"make": "BLOWN"})

    run = sherdlab.train(out, steps=20)
    sherdlab.run(plates, tmp_path / "other", profile=profile, model=out / ".sherdlab/models" / run.version)

    assert run.promoted
    assert {(row["model_version"], row["make"]) for row in rows_of(tmp_path / "other")} == {(run.version, "BLOWN")}
    assert sherdlab.use_model(out) == "ink-groups"
    assert sherdlab.use_model(out, run.version) == run.version
