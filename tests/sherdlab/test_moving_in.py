"""Earlier work becomes accepted pages, training data and tasks."""

import base64
import json
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image

import sherdlab
from tests.servers import image_file
from tests.support import outlines_of, polygons_in, rows_of, sherdlab_command


@pytest.fixture(scope="module")
def ran(plate, tmp_path_factory):
    """The export of one plate, whose outlines stand in for somebody's work."""
    folder = tmp_path_factory.mktemp("ran")
    (folder / "plate.png").write_bytes(image_file(plate))
    sherdlab.run(folder / "plate.png", folder / "out", yolo=True)
    return folder / "out"


def boxes_of(outlines):
    return np.array([[*points.min(axis=0), *points.max(axis=0)] for points in outlines])


def exported(workspace):
    sherdlab.export(workspace, workspace / "out")
    return rows_of(workspace / "out"), list(outlines_of(workspace / "out").values())


@pytest.mark.parametrize(
    ("pages", "masks", "cards", "given", "has_boxes"),
    [
        ("images", "masks", "cards", ".", True),
        ("pdf2img_outputs/Rossi", "outputs/Rossi_mask", "outputs/Rossi_card", "outputs", False),
    ],
)
def test_a_lens_folder_brings_its_masks_and_what_was_typed(ran, plate, tmp_path, pages, masks, cards, given, has_boxes):
    lens, outlines = (
        tmp_path / "lens",
        sorted(list(outlines_of(ran).values())[::4], key=lambda points: points[:, 1].min()),
    )
    for name in (pages, masks, cards):
        (lens / name).mkdir(parents=True)
    Image.fromarray(plate).save(lens / pages / "Rossi_page_0.jpg", quality=95)
    Image.new("L", (80, 120), 255).save(lens / pages / "Rossi_page_1.jpg")
    # A mask that was edited is saved at the size of the editor, in the brush's colour.
    layer = cv2.fillPoly(
        np.zeros((*plate.shape, 4), np.uint8), [points.astype(np.int32) for points in outlines], (0, 0, 0, 128)
    )
    Image.fromarray(layer).resize((620, 877), Image.Resampling.NEAREST).save(
        lens / masks / "Rossi_page_0_mask_layer.png"
    )
    Image.fromarray(layer).save(lens / masks / "Gone_page_0_mask_layer.png")
    names = [f"Rossi_page_0_mask_layer_{number}" for number in ((7, 3, 5) if has_boxes else (0, 1, 2))]
    typed = [f'Rossi_page_0,{name},"=US {index}, north",{index + 40},bowl' for index, name in enumerate(names)]
    (lens / cards / "mask_info.csv").write_text("\n".join(["File,Mask file,Context,page,type", *typed]))
    (lens / cards / "classifications.csv").write_text(
        f"filename,type,position,rotation\n{names[1]}.png,FRAG,BOTTOM,RIGHT"
    )
    if has_boxes:
        rows = [
            f'"{tuple(box)}",{name}.png'
            for box, name in zip(boxes_of(outlines).astype(int).tolist(), names, strict=True)
        ]
        (lens / cards / "mask_info_annots.csv").write_text("\n".join(["bbox,mask_file", *rows]))

    done = sherdlab_command("import", lens / given, "--workspace", tmp_path / "w")

    assert done.returncode == 1
    assert "no page image Gone_page_0" in done.stderr
    assert "3 drawings on 1 page" in done.stdout
    assert "still to be reviewed: 1 page" in done.stdout
    rows, found = exported(tmp_path / "w")
    assert np.abs(boxes_of(found) - boxes_of(outlines)).max() < 3
    assert [(row["context"], row["imported_page"], row["imported_type"]) for row in rows] == [
        (f"'=US {index}, north", str(index + 40), "bowl") for index in range(3)
    ]
    assert [(row["type"], row["position"], row["number"], row["annotators"]) for row in rows] == [
        (kind, "TOP", number, "imported")
        for kind, number in (("ENT", "1"), ("FRAG", "5"), (rows_of(ran)[8]["type"], "9"))
    ]
    (lens / masks / "mask_info.csv").touch()
    again = sherdlab.import_work(lens / given, tmp_path / "w")
    assert (again.drawings, again.skipped[0].name) == (3, "mask_info.csv")
    assert exported(tmp_path / "w")[0] == rows


def labelme(plate, shapes, **rest):
    return json.dumps(
        {"shapes": shapes, "imageHeight": plate.shape[0], "imageWidth": plate.shape[1], "imageData": None, **rest}
    )


def test_labelme_files_bring_their_shapes_and_unknown_labels_are_asked_about(ran, plate, tmp_path):
    first, second, third = list(outlines_of(ran).values())[:3]
    x0, y0, x1, y1 = boxes_of([second])[0].tolist()
    shapes = [
        {"label": "bowl", "points": first.tolist(), "shape_type": "polygon", "flags": {"frag": True, "BOTTOM": False}},
        {"label": "Jar", "points": [[x1, y1], [x0, y0]], "shape_type": "rectangle", "description": "Handmade"},
        *({"label": "bowl", "points": half.tolist(), "group_id": 1} for half in np.array_split(third, 2)),
        {"label": "scale", "points": [[5, 5], [50, 9]], "shape_type": "rectangle"},
        {"label": "axis", "points": [[5, 5], [50, 9]], "shape_type": "line"},
    ]
    (folder := tmp_path / "work").mkdir()
    (folder / "a.jpg").write_bytes(image_file(plate, "JPEG", turned=True))
    (folder / "a.json").write_text(labelme(plate, shapes, imagePath="..\\elsewhere\\a.jpg"))
    within = base64.b64encode(image_file(plate[:300, :300])).decode()
    (folder / "b.JSON").write_text(labelme(plate[:300, :300], [], imagePath="b.png", imageData=within))
    (folder / "c.json").write_text(
        labelme(plate.T, shapes[:1], imagePath="a.jpg", imageData=within).replace("a.jpg", "c.png")
    )
    (folder / "d.json").write_text("{")

    with pytest.raises(sherdlab.SherdlabError, match=r"bowl \(3\), Jar \(1\), scale \(1\).*--label"):
        sherdlab.import_work(folder, tmp_path / "w")
    assert sherdlab.import_work(folder, tmp_path / "w", labels=["bowl", "jar"], dry_run=True).drawings == 4
    assert not (tmp_path / "w").exists()
    arrival = sherdlab.import_work(folder, tmp_path / "w", labels=["bowl", "jar"])

    assert (arrival.outlined_pages, [entry.name[-6:] for entry in arrival.skipped]) == (2, ["d.json", "c.png"])
    rows, found = exported(tmp_path / "w")
    assert np.abs(boxes_of(found) - boxes_of([first, second, third])).max() < 0.2
    assert [(row["label"], row["description"] == "Handmade") for row in rows] == [
        ("bowl", False),
        ("Jar", True),
        ("bowl", False),
    ]
    assert (rows[0]["type"], rows[0]["position"]) == ("FRAG", "TOP")


@pytest.mark.xdist_group("server")
def test_a_yolo_set_becomes_training_data_and_tasks_in_which_a_person_has_the_last_word(ran, server, tmp_path):
    work = shutil.copytree(ran / "yolo", tmp_path / "set")
    (work / "data.yaml").write_text("train: images/train\nval: images/absent\nnames: [ENT, FRAG]")
    (labels,) = (work / "labels/train").iterdir()
    labels.write_text("".join(f"1{line[1:]}\r\n" for line in labels.read_text().splitlines()[:4]))
    folder = tmp_path / "w"

    assert sherdlab.import_work(work, folder).drawings == 4

    assert [row["type"] for row in exported(folder)[0]] == ["FRAG"] * 4
    (written,) = (folder / "out/yolo/labels/train").iterdir()
    assert np.allclose(
        *([float(word) for word in file.read_text().split()[1:9]] for file in (written, labels)), atol=1e-3
    )
    with sherdlab.annotate([], folder, url=server.url, experts=["somebody@example.org"]) as review:
        (task,) = server.tasks(review.project_id)
        shown = task["predictions"][0]["result"]
        assert [part["value"]["polygonlabels"] for part in polygons_in(shown)] == [["FRAG"]] * 4
        server.submit(task, [part for part in shown if part["id"] != shown[0]["id"]])
    assert [(row["number"], row["annotators"]) for row in exported(folder)[0]] == [(n, "annotator-1") for n in "234"]


def test_a_folder_of_something_else_is_refused(tmp_path):
    (tmp_path / "settings.json").write_text("{}")

    done = sherdlab_command("import", tmp_path, "--workspace", tmp_path / "w")

    assert (done.returncode, "no LabelMe file" in done.stderr, (tmp_path / "w").exists()) == (2, True, False)
