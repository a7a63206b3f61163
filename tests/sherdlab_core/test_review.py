"""Whose word counts in a workspace."""

from dataclasses import replace

import pytest

from sherdlab_core.records import ScaleBar, Statement
from sherdlab_core.review.status import status_of
from tests.support import add_page, annotation, box, verdict_of

A, B, C = (0, 0, 50, 50), (100, 0, 150, 50), (200, 0, 250, 50)
SKIP = Statement("skip", "ann", key="ann", made_at="2022")


def predicted_page(workspace, number=1):
    """The model is right about A, has made up B, and has missed C."""
    page = add_page(workspace, number=number)
    drawings = [replace(box(*corners, fields={"number": "1"}, type="ENT"), confidence=0.9) for corners in (A, B)]
    return page, workspace.record(page, Statement("prediction", "v1", tuple(drawings))).drawings


def by(person, *drawings, **rest):
    return annotation(*drawings, **{"author": person, "key": person} | rest)


def settle(workspace, page, *statements, overlap=1):
    workspace.remember_all({"overlap": overlap, "experts": ["x@example.org"], "members": {"expert": "x@example.org"}})
    for said in statements:
        workspace.record(page, said)
    return verdict_of(workspace, page)


@pytest.mark.parametrize(
    ("statements", "overlap", "state", "annotators"),
    [
        ([], 1, "unreviewed", ()),
        ([SKIP], 1, "unreviewed", ()),
        ([by("ann"), SKIP], 1, "unreviewed", ()),
        ([by("ann"), by("ann", deleted=True)], 1, "accepted", ("ann",)),
        ([by("ann"), by("bo", at="2021", deleted=True)], 1, "accepted", ("ann",)),
        ([by("bo"), SKIP], 2, "waiting", ("bo",)),
        ([by("ann"), by("ann", key="again", at="2021")], 2, "waiting", ("ann",)),
        ([by("ann", ground_truth=True)], 2, "waiting", ("ann",)),
        ([by("ann"), by("bo")], 2, "accepted", ("ann", "bo")),
        ([by("expert"), by("ann", box(*C), at="2021", ground_truth=True)], 8, "accepted", ("expert",)),
    ],
)
def test_when_a_page_is_accepted(workspace, statements, overlap, state, annotators):
    page, shown = predicted_page(workspace)

    verdict = settle(workspace, page, *statements, overlap=overlap)

    assert (verdict.state, verdict.annotators) == (state, annotators)
    assert verdict.statement.drawings == (() if state == "accepted" else shown)


def test_two_of_three_decide_and_what_one_alone_typed_is_kept(workspace):
    page, (a, b) = predicted_page(workspace)
    mended = replace(a, classes={"type": "FRAG"})
    bar = ScaleBar((0, 300, 100, 310), "5 cm")

    verdict = settle(
        workspace,
        page,
        by("ann", replace(mended, fields={"number": "1", "inventory": "007"}), box(*C), bars=(bar,)),
        by("bo", mended, box(202, 2, 252, 52), bars=(bar,), fields={"plate": "XIV"}),
        by("cy", a, b),
        overlap=3,
    )

    first, added = sorted(verdict.statement.drawings, key=lambda drawing: drawing.id)
    assert verdict.accepted
    assert (first.id, first.outline, first.confidence, first.votes) == (a.id, a.outline, 0.9, 3)
    assert (first.classes, first.fields) == ({"type": "FRAG"}, {"number": "1", "inventory": "007"})
    assert (added.id, added.votes, added.confidence) == (f"{page.id}-3", 2, None)
    assert 0.6 < added.agreement < 1
    assert (verdict.statement.fields, verdict.statement.bars) == ({"plate": "XIV"}, (bar,))


def test_a_tie_goes_to_an_expert_with_the_reason(workspace):
    page, (a, b) = predicted_page(workspace)

    verdict = settle(workspace, page, by("ann", a, b), by("bo", replace(a, classes={"type": "FRAG"}), b), overlap=2)

    assert verdict.state == "disputed"
    assert [doubt.text for doubt in verdict.disputes] == ["the type of number 1 is given as ENT (1), FRAG (1)"]
    assert len(verdict.proposal.drawings) == 2
    assert settle(workspace, page, by("expert", a), overlap=2).statement.drawings == (a,)


def test_the_expert_is_shown_what_half_of_the_people_deleted(workspace):
    page, (a, b) = predicted_page(workspace)

    verdict = settle(workspace, page, by("ann", a), by("bo", replace(b, classes={"type": "FRAG"})), overlap=2)

    assert {drawing.id for drawing in verdict.proposal.drawings} == {a.id, b.id}


def test_people_who_spell_a_word_differently_agree(workspace):
    page, (a, _) = predicted_page(workspace)
    spellings = {"ann": "HÖHLE  3", "bo": "Höhle 3", "cy": "Ho\u0308hle 3", "di": "Höhle 3"}
    said = (by(person, replace(a, fields={"context": text})) for person, text in spellings.items())

    (drawing,) = settle(workspace, page, *said, overlap=4).statement.drawings

    assert (drawing.fields, drawing.agreement) == ({"context": "Höhle 3"}, 1)


def remarks(workspace):
    return {person.name: person.remark for person in status_of(workspace, "v1").annotators}


def test_who_submits_every_prediction_is_unreliable_however_good_the_model(workspace):
    for number in range(1, 41):
        page, (a, b) = predicted_page(workspace, number)
        right = (a,) if number <= 6 else (a, b)
        settle(workspace, page, by("ann", *right), by("bo", *right), by("cy", a, b), overlap=3)

    assert remarks(workspace) == {"ann": "", "bo": "", "cy": "unreliable"}


def test_who_spoils_good_predictions_is_unreliable_and_outvoted(workspace):
    for number in range(1, 5):
        page, (a, b) = predicted_page(workspace, number)
        spoilt = by("cy", replace(a, classes={"type": "FRAG"}), box(*C))
        verdict = settle(workspace, page, by("ann", a, b), by("bo", a, b), spoilt, overlap=3)
        assert {drawing.id for drawing in verdict.statement.drawings} == {a.id, b.id}
        assert verdict.accepted

    assert remarks(workspace) == {"ann": "", "bo": "", "cy": "unreliable"}


def test_gold_pages_unmask_a_careless_majority(workspace):
    for number in range(1, 13):
        page, (a, b) = predicted_page(workspace, number)
        gold = [by("expert", a, box(*C))] * (number <= 4)
        verdict = settle(workspace, page, by("ann", a, box(*C)), by("bo", a, b), by("cy", a, b), *gold, overlap=3)

    assert remarks(workspace) == {"ann": "", "bo": "unreliable", "cy": "unreliable", "expert": "expert"}
    assert verdict.state == "disputed"  # and not accepted as the two of them left it
    assert f"{page.id}-3" in [drawing.id for drawing in verdict.proposal.drawings]


def test_even_on_pages_of_their_own_the_careless_stand_out(workspace):
    for number in range(1, 41):
        page, (a, b) = predicted_page(workspace, number)
        verdict = settle(workspace, page, by("ann", a, box(*C)) if number % 2 else by("cy", a, b))

    assert remarks(workspace) == {"ann": "not yet compared", "cy": "unreliable"}
    assert verdict.state == "disputed"
