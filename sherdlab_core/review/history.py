"""What stands of all that was said about a page. A history is oldest first."""

from collections.abc import Sequence

from sherdlab_core.records import Statement


def latest_revisions(history: Sequence[Statement]) -> list[Statement]:
    """The present state of each annotation or skip."""
    return list({said.key: said for said in history if said.kind != "prediction"}.values())


def latest_prediction(history: Sequence[Statement], model_version: str | None) -> Statement | None:
    """A model revises its prediction when more of the book has been read."""
    return next((said for said in reversed(history) if (said.kind, said.author) == ("prediction", model_version)), None)


def submissions(reviews: Sequence[Statement]) -> list[Statement]:
    """Each person's last submission, oldest first."""
    # Deleting in Label Studio loses nothing: a deleted review counts until another takes its place.
    standing = [said for said in reviews if not said.deleted] or reviews
    in_order = sorted((said for said in standing if said.kind == "annotation"), key=lambda said: said.made_at)
    return sorted({said.author: said for said in in_order}.values(), key=lambda said: said.made_at)


def shown_for(history: Sequence[Statement], annotation: Statement) -> Statement | None:
    """The prediction from which a person started."""
    first = next(index for index, said in enumerate(history) if said.key == annotation.key)
    return next((said for said in reversed(history[:first]) if said.kind == "prediction"), None)
