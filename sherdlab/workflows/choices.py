"""The options that a workspace remembers, so that a later command need not repeat them."""

import re
from dataclasses import asdict, dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Self

from sherdlab_core.errors import SherdlabError
from sherdlab_core.profiles import Profile, load_profile
from sherdlab_core.vision.tuning import Tuning
from sherdlab_core.workspace import Workspace

Location = str | PathLike[str]


@dataclass(frozen=True, slots=True)
class Choices:
    profile: Profile
    tuning: Tuning
    prefix: str

    @classmethod
    def of(cls, workspace: Workspace | None) -> Self:
        stored = workspace.setting("choices") if workspace else None
        if stored is None:
            return cls(load_profile(), Tuning(), "")
        return cls(Profile.model_validate(stored["profile"]), Tuning(**stored["tuning"]), stored["prefix"])

    def changed(
        self,
        profile: Location | None = None,
        confidence: float | None = None,
        margin_mm: float | None = None,
        prefix: str | None = None,
    ) -> Self:
        """Raises if an option cannot be used. `None` leaves an option as it is."""
        # Ids are file names too.
        if prefix and not re.fullmatch(r"[^\W_][\w.-]{0,39}", prefix):
            raise SherdlabError(
                f"The prefix {prefix!r} must start with a letter or digit, and hold at most 40 of those and . _ -"
            )
        return replace(
            self,
            profile=self.profile if profile is None else load_profile(Path(profile)),
            tuning=Tuning(
                self.tuning.confidence if confidence is None else confidence,
                self.tuning.margin_mm if margin_mm is None else margin_mm,
            ),
            prefix=self.prefix if prefix is None else prefix.rstrip("-"),
        )

    def store(self, workspace: Workspace) -> None:
        plain = {"profile": self.profile.model_dump(), "tuning": asdict(self.tuning), "prefix": self.prefix}
        workspace.remember("choices", plain)
