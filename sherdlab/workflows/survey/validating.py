"""The field form, out and back."""

import shutil
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from converters.field_forms import PHOTO, read_form, report_in
from converters.vectors import Feature
from exporters.survey.form import write_form
from sherdlab.workflows.choices import Location, Locations, paths_of
from sherdlab.workflows.mirroring import with_buckets
from sherdlab.workflows.progress import progress_bar
from sherdlab.workflows.survey.finding import written
from sherdlab.workflows.survey.outputs import Written, ending_in, write_file
from sherdlab.workflows.survey.state import REPORTS, Survey, opened_survey
from sherdlab_core.errors import SherdlabError, UnreadableError
from sherdlab_core.records import Skipped
from sherdlab_core.terrain.measuring import measured
from sherdlab_core.terrain.records import FIELD, OTHER, STEPS, Candidate, FieldReport
from sherdlab_core.terrain.shapes import circle_on
from sherdlab_core.terrain.validation import CONFLICT, TRUE_CLASS, key_of

_FARTHEST_M = 100
_USUAL_LENGTH_M = 12


@dataclass(frozen=True, slots=True)
class Returned:
    """What an import of forms did."""

    new: int
    repeated: int
    """Reports that the workspace had already."""
    conflicts: tuple[str, ...]
    """The ids of the objects on which people now disagree."""
    skipped: tuple[Skipped, ...]


@with_buckets()
def form(workspace: Location, out: Location, *, top: int | None = None) -> Written:
    """Write the field form as a GeoPackage, and its waypoints beside it as GPX. `top` keeps the first so many."""
    file = ending_in(out, ".gpkg")
    if top is not None and top < 1:
        raise SherdlabError(f"A form needs at least one candidate, not {top}.")
    with opened_survey(workspace) as survey:
        chosen, rows, classes = survey.candidates[:top], [], survey.choices.profile.classes[0].values
        with progress_bar("Measuring", len(chosen)) as advance:
            for candidate in chosen:
                rows.append((candidate, measured(candidate, survey.dtm.heights)))
                advance()
        kept = write_file(file, lambda new: write_form(new, rows, classes, survey.frame, survey.has_register))
        return written(file, survey, chosen, kept)


class _Intake:
    def __init__(self, survey: Survey) -> None:
        self._survey, self._places = survey, survey.places()
        self._keys = set(survey.workspace.notes(REPORTS, FieldReport))
        self.new, self.repeated, self.skipped = dict[str, FieldReport](), 0, list[Skipped]()

    def _object_id(self, feature: Feature, reports: list[FieldReport]) -> str:
        """A point that somebody added in the field is a new object, unless one lies there already."""
        if name := feature.cells.get("id"):
            place = self._places.get(name)
            if not place or (feature.shape and place.shape.distance(feature.shape) > _FARTHEST_M):
                raise UnreadableError("this survey has no such object there. Is the form from another workspace?")
            return name
        if not feature.shape:
            raise UnreadableError("it has neither an id nor a place")
        said = {name: value for report in reports for name, value in report.observations.items()}
        kind = said.get(TRUE_CLASS, feature.cells.get("class", OTHER))
        length_m = float(said.get("length_m", 0)) or _USUAL_LENGTH_M * (5 if kind == FIELD else 1)
        shape = circle_on(feature.shape, length_m / 2)
        return self._survey.identified([Candidate(kind, shape)], moving=False)[0].id

    def _keep_photo(self, report: FieldReport, folder: Path, row: str) -> None:
        named = Path(report.observations[PHOTO].replace("\\", "/"))
        kept = self._survey.workspace.folder / "photos" / f"{report.object_id}-{key_of(report)}{named.suffix}"
        if kept.exists():
            return
        # The path may be that on somebody's own machine. It must not reach any file of this one but the form's.
        tails = ((folder / Path(*named.parts[start:])).resolve() for start in range(len(named.parts)))
        if photo := next((tail for tail in tails if tail.is_relative_to(folder.resolve()) and tail.is_file()), None):
            kept.parent.mkdir(exist_ok=True)
            shutil.copyfile(photo, kept)
        else:
            cause = f"{report.observations[PHOTO]} is not in the form's folder. Put it there, and import again."
            self.skipped.append(Skipped(f"the photo of {row}", cause))

    def _reports(self, feature: Feature, row: str) -> list[FieldReport]:
        reports, classes = [], self._survey.choices.profile.classes[0].values
        for step in STEPS:
            try:
                if report := report_in(feature, step, classes):
                    reports.append(report)
            except UnreadableError as error:
                self.skipped.append(Skipped(f"the {step} report of {row}", str(error)))
        return reports

    def take(self, file: Path) -> None:
        now = datetime.now(UTC).isoformat(timespec="microseconds")
        for feature in read_form(file, self._survey.frame):
            row = f"{feature.cells.get('id', f'the added point {feature.number}')} in {file}"
            if not (reports := self._reports(feature, row)):
                continue
            try:
                object_id = self._object_id(feature, reports)
            except UnreadableError as error:
                self.skipped.append(Skipped(row, str(error)))
                continue
            for report in (replace(report, object_id=object_id, imported_at=now) for report in reports):
                if (key := REPORTS + key_of(report)) in self._keys or key in self.new:
                    self.repeated += 1
                else:
                    self.new[key] = report
                if PHOTO in report.observations:
                    self._keep_photo(report, file.parent, row)


@with_buckets("forms")
def import_forms(forms: Locations, workspace: Location) -> Returned:
    """Keep the reports in forms that have come back. Importing one twice changes nothing."""
    with opened_survey(workspace) as survey:
        intake, files, failures = _Intake(survey), paths_of(forms), []
        for file in files:
            try:
                intake.take(file)
            except SherdlabError as error:
                failures.append(Skipped(str(file), str(error)))
        if len(failures) == len(files):
            raise SherdlabError("\n".join(failure.cause for failure in failures) or "Give one or more forms.")
        survey.workspace.keep_notes(intake.new)
        conflicts = tuple(sorted(one.id for one in survey.candidates if one.status == CONFLICT))
        return Returned(len(intake.new), intake.repeated, conflicts, (*failures, *intake.skipped, *survey.skipped))
