"""The options that a workspace remembers, so that a later command need not repeat them."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import Self, TypedDict

from sherdlab.workflows.models import lasting_name, model_with
from sherdlab_core.errors import SherdlabError
from sherdlab_core.profiles import Profile, load_profile
from sherdlab_core.versions import in_use
from sherdlab_core.vision.finder import Finder
from sherdlab_core.vision.model import Model
from sherdlab_core.vision.tuning import Tuning
from sherdlab_core.workspace import Workspace

Location = str | PathLike[str]
Locations = Location | Iterable[Location]


def paths_of(locations: Locations) -> list[Path]:
    return [Path(locations)] if isinstance(locations, str | PathLike) else [Path(location) for location in locations]


class Finding(TypedDict, total=False):
    """How drawings are found. An option that is absent or `None` stays as it was last given for the workspace."""

    confidence: float | None
    margin_mm: float | None
    profile: Location | None
    model: Location | None
    detector: Location | None
    classifier: Location | None


@dataclass(frozen=True)
class Choices:
    profile: Profile
    tuning: Tuning
    prefix: str = ""
    detector: str | None = None
    """In place of that of the profile's model."""
    classifier: str | None = None

    @classmethod
    def of(cls, workspace: Workspace | None) -> Self:
        stored = workspace.setting("choices") if workspace else None
        if stored is None:
            return cls(load_profile(), Tuning())
        return cls(**stored | {"profile": Profile(**stored["profile"]), "tuning": Tuning(**stored["tuning"])})

    def changed(self, finding: Finding, prefix: str | None = None) -> Self:
        """Raises if an option cannot be used."""
        if unknown := finding.keys() - Finding.__annotations__.keys():
            raise TypeError(f"There is no option {min(unknown)!r}.")
        # Ids are file names too.
        if prefix and not re.fullmatch(r"[^\W_][\w.-]{0,39}", prefix):
            raise SherdlabError(
                f"The prefix {prefix!r} must start with a letter or digit, and hold at most 40 of those and . _ -"
            )
        profile, confidence, margin_mm = finding.get("profile"), finding.get("confidence"), finding.get("margin_mm")
        chosen = replace(
            self,
            profile=self.profile if profile is None else load_profile(Path(profile)),
            tuning=Tuning(
                self.tuning.confidence if confidence is None else confidence,
                self.tuning.margin_mm if margin_mm is None else margin_mm,
            ),
            prefix=self.prefix if prefix is None else prefix.rstrip("-"),
        )
        if model := finding.get("model"):
            whole = chosen.profile.model_copy(update={"model": lasting_name(fspath(model))})
            chosen = replace(chosen, profile=whole, detector=None, classifier=None)
        if detector := finding.get("detector"):
            chosen = replace(chosen, detector=lasting_name(fspath(detector)))
        if classifier := finding.get("classifier"):
            chosen = replace(chosen, classifier=lasting_name(fspath(classifier)))
        return chosen

    @property
    def lineage(self) -> str:
        """Shared by all that is retrained from these weights for these classes."""
        start = (self.profile.model, self.detector, self.classifier, [(g.name, g.values) for g in self.profile.classes])
        return hashlib.sha256(repr(start).encode()).hexdigest()[:8]

    def model_version(self, workspace: Workspace | None) -> str:
        retrained = in_use(workspace, self.lineage) if workspace else None
        return retrained.facts.version if retrained else self._first_version

    @cached_property
    def is_survey(self) -> bool:
        return Model.exists(self.profile.model) and Model.named(self.profile.model).facts.terrain is not None

    @cached_property
    def _first_version(self) -> str:
        return Model.named(self.profile.model).facts.version if self.is_survey else self.finder(None).model_version

    def require_plates(self) -> None:
        if self.is_survey:
            raise SherdlabError("This profile, model or workspace is for terrain. Use the commands of sherdlab survey.")

    def finder(self, workspace: Workspace | None) -> Finder:
        """With the workspace's own model, if it has trained one."""
        self.require_plates()
        if workspace and (retrained := in_use(workspace, self.lineage)):
            return Finder(self.profile, self.tuning, retrained, retrained)
        return Finder(
            self.profile,
            self.tuning,
            model_with("detector", self.detector) if self.detector else None,
            model_with("classifier", self.classifier) if self.classifier else None,
        )

    def store(self, workspace: Workspace) -> None:
        workspace.remember("choices", asdict(self) | {"profile": self.profile.model_dump()})
