import pytest

from converters.label_studio.config import labeling_config
from converters.label_studio.foreign_configs import dialect_of
from converters.label_studio.results import prediction_of, results_of, statement_in
from sherdlab_core.errors import SherdlabError
from sherdlab_core.profiles import load_profile
from sherdlab_core.records import ScaleBar, Statement
from tests.support import box

PROFILE, SIZE = load_profile(), (200, 100)
SAID = Statement(
    "annotation",
    "",
    (box(10, 10, 50, 50, "a", {"number": "3"}, type="FRAG", position="BOTTOM"), box(60, 10, 90, 50, "b")),
    {"plate": "XIV"},
    bars=(ScaleBar((10, 80, 60, 84), "5 cm"),),
)


def config(*tags):
    return f'<View><Image name="i" value="$scan"/>{"".join(tags)}</View>'


def tag(kind, name, *values, more=""):
    option = "Choice" if kind == "Choices" else "Label"
    options = "".join(f'<{option} value="{value}"/>' for value in values)
    return f'<{kind} name="{name}" toName="i" {more}>{options}</{kind}>'


def test_our_own_config_needs_no_translation():
    dialect, results = dialect_of(labeling_config(PROFILE), PROFILE), prediction_of(SAID, SIZE, PROFILE)["result"]

    assert (dialect.outgoing(results), dialect.unasked) == (results, ())
    assert statement_in(dialect.incoming(results), SIZE) == SAID


@pytest.mark.parametrize(
    ("tags", "classes"),
    [
        ([tag("PolygonLabels", "x", "Vessel")], [{}, {}]),
        ([tag("Polygon", "x"), tag("Labels", "y", "ent", "frag")], [{"type": "FRAG"}, {}]),
        ([tag("PolygonLabels", "x", "Top", "Bottom", "Unclear")], [{"position": "BOTTOM"}, {}]),
        ([tag("Polygon", "x"), tag("Choices", "y", "ENT", "FRAG")], [{}, {}]),
        (
            [
                tag("PolygonLabels", "position", "Scale", "pottery"),
                tag("Choices", "type", "TOP", "BOTTOM", more='perRegion="true"'),
            ],
            [{"position": "BOTTOM"}, {}],
        ),
        (
            [
                '<PolygonLabels name="x" toName="i"><Label value="Pot" alias="p" predicted_values="ENT,FRAG"/>'
                '<Label value="Bar"/></PolygonLabels>'
            ],
            [{}, {}],
        ),
    ],
)
def test_outlines_and_the_classes_that_a_config_has_come_back(tags, classes):
    dialect = dialect_of(config(*tags), PROFILE)
    theirs = dialect.outgoing(results_of(SAID, SIZE, PROFILE))

    back = statement_in(dialect.incoming(theirs), SIZE)

    assert {result["to_name"] for result in theirs} == {"i"}
    assert [(drawing.id, drawing.outline) for drawing in back.drawings] == [(d.id, d.outline) for d in SAID.drawings]
    assert [drawing.classes for drawing in back.drawings] == classes
    assert {"number", "plate", "bar", "rotation"} <= set(dialect.unasked)


def test_fields_are_found_by_name_likeness_or_placeholder():
    areas = [
        tag("TextArea", "a", more='perRegion="true" placeholder="Item number"'),
        tag("TextArea", "figure"),
        tag("TextArea", "b", more='perRegion="true" predicted_values="context"'),
        tag("TextArea", "ID", more='perRegion="true"'),
    ]

    dialect = dialect_of(config(tag("Polygon", "x"), *areas), PROFILE)

    assert {ours: theirs.name for ours, theirs in dialect.controls.items()} == {
        "number": "a",
        "plate": "figure",
        "context": "b",
    }
    assert dialect.renamed["ID"] == "project_ID"


@pytest.mark.parametrize(
    ("text", "lack"),
    [
        ("<View>", "not XML"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><View/>', "not XML"),
        ("<View/>", "no image"),
        (config(tag("RectangleLabels", "x", "Pot")), "no PolygonLabels or Polygon tag for the image 'i'"),
        (config(tag("PolygonLabels", "x", "Cat", "Dog")), r"labels of 'x' \(Cat, Dog\).*ENT and FRAG"),
        (config(tag("Polygon", "x")).replace("value=", "valueList="), "one picture a task"),
    ],
)
def test_a_config_that_cannot_be_used_says_what_it_lacks(text, lack):
    with pytest.raises(SherdlabError, match=lack):
        dialect_of(text, PROFILE)
