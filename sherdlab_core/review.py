"""Which statement about a page counts."""

from collections.abc import Sequence

from sherdlab_core.records import Page, Statement, Verdict


def latest_revisions(history: Sequence[Statement]) -> list[Statement]:
    """The present state of each person's annotation or skip. `history` is oldest first."""
    return list({said.key: said for said in history if said.kind != "prediction"}.values())


def latest_prediction(history: Sequence[Statement], model_version: str | None) -> Statement | None:
    """A model revises its prediction when more of the book has been read."""
    return next((said for said in reversed(history) if (said.kind, said.author) == ("prediction", model_version)), None)


def verdict_on(page: Page, history: Sequence[Statement], model_version: str | None) -> Verdict | None:
    """The ground truth, else the last submission, else the prediction of `model_version` or the newest model."""
    predictions = sorted(
        (said for said in history if said.kind == "prediction"), key=lambda said: said.author == model_version
    )
    prediction = predictions[-1] if predictions else None
    reviews = latest_revisions(history)
    # Deleting in Label Studio loses nothing: a deleted review counts until another takes its place.
    standing = [said for said in reviews if not said.deleted] or reviews
    submitted = [said for said in standing if said.kind == "annotation"]
    chosen = max(submitted, key=lambda said: (said.ground_truth, said.made_at), default=prediction)
    return Verdict(page, chosen, prediction.author if prediction else None, tuple(predictions)) if chosen else None
