"""The options of `annotate` that concern people and retraining. A workspace remembers them."""

import re
from collections.abc import Iterable

from ml_backend.embedded.launcher import OWNER
from sherdlab.workflows.learning import USUAL_STEPS, checked_steps
from sherdlab_core.errors import SherdlabError
from sherdlab_core.workspace import Workspace

_MOST_PEOPLE = 50


def team_settings(
    earlier: Workspace | None,
    owner: str,
    overlap: int | None,
    experts: Iterable[str] | None,
    train_every: int | None,
    steps: int | None,
) -> dict[str, object]:
    """What is `None` stays as it was. Raises if an option cannot be used."""
    if overlap is not None and not 1 <= overlap <= _MOST_PEOPLE:
        raise SherdlabError(f"The overlap must be from 1 to {_MOST_PEOPLE} people, not {overlap}.")
    if train_every is not None and train_every < 0:
        raise SherdlabError(f"Training cannot follow every {train_every} pages. Give 0 to turn it off.")
    addresses = None
    if experts is not None:
        addresses = [name.strip().casefold() for name in ([experts] if isinstance(experts, str) else experts)]
        if wrong := [name for name in addresses if not re.fullmatch(r"[^@\s,;]+@[^@\s,;]+", name)]:
            raise SherdlabError(f"Name each expert by the one address with which they log in, not {wrong[0]!r}.")
    # A workspace that moves to a server has a new owner.
    if addresses is None and earlier and earlier.setting("experts") == [OWNER]:
        addresses = [owner]
    usual_settings = {"overlap": 1, "experts": [owner], "train_every": 20, "train_steps": USUAL_STEPS}
    given = (overlap, addresses, train_every, None if steps is None else checked_steps(steps))
    return {
        name: next(value for value in (new, earlier and earlier.setting(name), usual) if value is not None)
        for (name, usual), new in zip(usual_settings.items(), given, strict=True)
    }
