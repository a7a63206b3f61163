"""A survey: its files and options, which a workspace remembers, and all that has been found in it."""

import hashlib
import hmac
import secrets
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypedDict

from filelock import FileLock

from converters.dtms import Dtm, opened_dtm
from converters.frames import Frame
from converters.overlays import read_register, read_zones
from sherdlab.workflows.choices import Choices, Finding, Location, Locations, paths_of
from sherdlab.workflows.studio.pulling import catch_up
from sherdlab.workflows.survey.scanning import sightings_in
from sherdlab_core.errors import SherdlabError
from sherdlab_core.profiles import load_profile
from sherdlab_core.records import Skipped
from sherdlab_core.review.history import latest_revisions, submissions
from sherdlab_core.terrain.candidates import combined, registered, with_ids, zoned
from sherdlab_core.terrain.crowd import Crowd
from sherdlab_core.terrain.detector import TerrainDetector
from sherdlab_core.terrain.grids import Grid
from sherdlab_core.terrain.records import Candidate, FieldReport, Sighting, Site, Zone
from sherdlab_core.terrain.validation import ranked, validated
from sherdlab_core.versions import in_use
from sherdlab_core.vision.model import Model
from sherdlab_core.vision.tuning import Tuning
from sherdlab_core.workspace import Workspace

TILES, OBJECTS, REPORTS, _PROPOSALS = "survey/tile/", "survey/object/", "survey/report/", "survey/proposals"
_LAYERS = ("exclude", "demote", "known")
_MOST_BUFFER_M = 1000


class Surveying(TypedDict, total=False):
    """An option that is absent or `None` stays as it was last given for the workspace."""

    confidence: float | None
    model: Location | None
    profile: Location | None
    exclude: Locations | None
    demote: Locations | None
    known: Locations | None
    buffer_m: float | None
    votes: int | None


@dataclass(frozen=True)
class _Settings:
    crs: str = ""
    origin: list[float] = field(default_factory=list)
    dtms: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    demote: list[str] = field(default_factory=list)
    known: list[str] = field(default_factory=list)
    buffer_m: float = 10
    votes: int = 3
    secret: str = field(default_factory=lambda: secrets.token_hex(16))

    def changed(self, dtms: list[Path], options: Surveying) -> "_Settings":
        if unknown := options.keys() - Surveying.__annotations__.keys():
            raise TypeError(f"There is no option {min(unknown)!r}.")
        given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
        for name in _LAYERS:
            if name in given:
                given[name] = [str(path.resolve()) for path in paths_of(given[name])]
            elif gone := [file for file in getattr(self, name) if not Path(file).exists()]:
                raise SherdlabError(
                    f"The survey's {gone[0]} is gone. Give its new place, or none, to survey consensus --{name}."
                )
        settings = replace(self, **{name: value for name, value in given.items() if hasattr(self, name)})
        if not 0 < settings.buffer_m <= _MOST_BUFFER_M:
            raise SherdlabError(f"The buffer must be over 0 and at most {_MOST_BUFFER_M} m, not {settings.buffer_m}.")
        if settings.votes < 1:
            raise SherdlabError(f"An object needs at least one vote, not {settings.votes}.")
        if (gone := [name for name in self.dtms if not Path(name).exists()]) and not dtms:
            raise SherdlabError(f"The survey's DTM {gone[0]} is gone. Give its new place to sherdlab survey detect.")
        return replace(settings, dtms=sorted({*self.dtms} - {*gone}))


@dataclass(frozen=True, slots=True)
class _Proposals:
    made_from: str
    sightings: list[Sighting]
    area_km2: float


def survey_choices(earlier: Workspace | None, finding: Finding) -> Choices:
    stored = earlier and earlier.setting("choices")
    choices = Choices.of(earlier) if stored else Choices(load_profile(Path("terrain")), Tuning())
    if not choices.is_survey:
        raise SherdlabError("That workspace holds drawings. Give the survey a --workspace of its own.")
    if not (choices := choices.changed(finding)).is_survey:
        raise SherdlabError('A survey needs a model of terrain, and a profile that says based_on = "terrain".')
    return choices


def model_of(choices: Choices, workspace: Workspace | None) -> Model:
    return (workspace and in_use(workspace, choices.lineage)) or Model.named(choices.profile.model)


class Survey:
    """Raises before it stores anything, if a file or an option cannot be used."""

    def __init__(self, dtm: Dtm, settings: _Settings, choices: Choices, earlier: Workspace | None) -> None:
        if settings.crs and not dtm.frame.is_like(Frame(settings.crs)):
            raise SherdlabError("This DTM's CRS is not the survey's. Reproject it, or give another --workspace.")
        self.dtm, self.frame, self.choices, self._workspace = dtm, dtm.frame, choices, earlier
        west, north = settings.origin or (dtm.grid.west, dtm.grid.north)
        self.origin = Grid(west, north, 0, 0)
        """Tiles and chips are counted from here, also when the survey grows."""
        files = sorted({*settings.dtms, *map(str, dtm.paths)})
        self._settings = replace(settings, crs=dtm.frame.crs, origin=[west, north], dtms=files)
        self.detector = TerrainDetector(model_of(choices, earlier), choices.tuning.confidence)
        place = (dtm.frame, dtm.bounds)
        self._zones: list[Zone] = [
            *(
                zone
                for name in settings.exclude
                for zone in read_zones(Path(name), "exclude", settings.buffer_m, *place)
            ),
            *(zone for name in settings.demote for zone in read_zones(Path(name), "demote", settings.buffer_m, *place)),
        ]
        self.sites: list[Site] = read_register([Path(name) for name in settings.known], *place)
        self.has_register, self._unpulled = bool(settings.known), list[Skipped]()

    @property
    def workspace(self) -> Workspace:
        assert self._workspace
        return self._workspace

    @property
    def skipped(self) -> tuple[Skipped, ...]:
        return (*self.dtm.skipped, *self._unpulled)

    def store(self, folder: Path, *, has_grown: bool) -> None:
        # New files are searched first, so that one that cannot be used does not stay in the survey.
        proposals = {_PROPOSALS: self._proposals} if has_grown else {}
        self._workspace = self._workspace or Workspace(folder, create=True)
        self.workspace.keep_notes(proposals)
        self.workspace.remember("survey", asdict(self._settings))
        self.choices.store(self.workspace)

    def name_of(self, *place: object) -> str:
        """A name from which nobody can tell the place, even by trying all places."""
        return hmac.new(self._settings.secret.encode(), repr(place).encode(), hashlib.sha256).hexdigest()[:16]

    @cached_property
    def _proposals(self) -> _Proposals:
        made_from = repr((self.dtm.fingerprint, self.detector.model.facts.version, self.detector.confidence))
        proposals = self._workspace.note(_PROPOSALS, _Proposals) if self._workspace else None
        if proposals is None or proposals.made_from != made_from:
            before = len(self.dtm.skipped)
            sightings, area_km2 = sightings_in(self.dtm, self.detector)
            # A file that failed is tried, and named, again next time.
            proposals = _Proposals(made_from if len(self.dtm.skipped) == before else "", sightings, area_km2)
            if self._workspace:
                self.workspace.keep_notes({_PROPOSALS: proposals})
        return proposals

    @property
    def area_km2(self) -> float:
        return self._proposals.area_km2

    def detections(self) -> list[Candidate]:
        """The model's alone, the surest first."""
        found = zoned([Candidate(one.kind, one.shape, proposal=one) for one in self._proposals.sightings], self._zones)
        return sorted(registered(list(found), self.sites), key=lambda candidate: -(candidate.confidence or 0))

    def tiles(self) -> dict[str, Grid]:
        """By page id."""
        return {name.removeprefix(TILES): grid for name, grid in self.workspace.notes(TILES, Grid).items()}

    @cached_property
    def crowd(self) -> Crowd:
        self._unpulled = catch_up(self.workspace)
        workspace, team, tiles = self.workspace, self.workspace.team, self.tiles()
        pages = [page for page in workspace.pages() if page.id in tiles]
        said = [(tiles[page.id], submissions(latest_revisions(workspace.history(page)))) for page in pages]
        return Crowd(said, set(filter(team.is_expert, team.members)), min(self._settings.votes, team.overlap))

    def places(self) -> dict[str, Candidate]:
        """Every object that has ever had an id, as it was last found."""
        return {one.id: one for one in self.workspace.notes(OBJECTS, Candidate).values()}

    def identified(self, found: list[Candidate], *, moving: bool = True) -> list[Candidate]:
        """With `moving`, an object that has its id already is remembered as it is now."""
        with FileLock(self.workspace.folder / "survey.lock"):
            named = with_ids(found, earlier := self.places())
            changed = (one for one in named if one.id not in earlier or (moving and one != earlier[one.id]))
            self.workspace.keep_notes({OBJECTS + one.id: one for one in changed})
        return named

    @cached_property
    def candidates(self) -> list[Candidate]:
        """In the order of rank. What somebody has reported on stays, even if nothing proposes it any longer."""
        found = self.identified(list(zoned(list(combined(self._proposals.sightings, self.crowd.polls)), self._zones)))
        reports, places = defaultdict(list), self.places()
        for report in self.workspace.notes(REPORTS, FieldReport).values():
            reports[report.object_id].append(report)
        gone = sorted(reports.keys() - {candidate.id for candidate in found})
        found += [places[name] for name in gone]
        seen = [replace(one, viewers=max(one.votes, len(self.crowd.viewers(one.shape)))) for one in found]
        return ranked(registered([validated(one, reports[one.id]) for one in seen], self.sites))


@contextmanager
def opened_survey(
    workspace: Location | None, dtms: Locations = (), options: Surveying | None = None
) -> Iterator[Survey]:
    """With `dtms`, they are added, and the workspace is made if need be. With no `workspace`, nothing is kept."""
    options, paths = options or {}, paths_of(dtms)
    earlier = None if workspace is None else Workspace.existing(Path(workspace))
    stored = earlier.setting("survey") if earlier else None
    finding = Finding(confidence=options.get("confidence"), model=options.get("model"), profile=options.get("profile"))
    choices = survey_choices(earlier, finding)
    if workspace is not None and not stored and not paths:
        raise SherdlabError(f"There is no survey in {workspace}. Give a DTM to sherdlab survey annotate, or to detect.")
    settings = _Settings(**stored or {}).changed(paths, options)
    with opened_dtm([*map(Path, settings.dtms), *paths]) as dtm:
        survey = Survey(dtm, settings, choices, earlier)
        if workspace is not None:
            survey.store(Path(workspace), has_grown=bool(paths))
        yield survey
