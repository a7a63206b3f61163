"""A profile names a material's classes, fields and models."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from sherdlab_core.errors import SherdlabError

SHIPPED = ("pottery", "lithics", "terrain")
UNCLEAR = "UNCLEAR"
NO_SECTION = "NO_SECTION"
# The catalogue's own columns, in order. A field may fill one of the first group's typed columns.
COLUMNS = (
    *("id", "source", "page", "printed_page", "plate", "number", "description", "type", "position", "rotation"),
    *("confidence", "px_per_cm", "rim_diameter_cm", "height_cm", "width_cm", "status", "model_version", "annotators"),
)
FURTHER_COLUMNS = ("votes", "agreement", "description_page")
_RESERVED = {"id", "source", "page", "confidence", "status", "model_version", "annotators"}
_RESERVED |= {"prompt", "bar", "bar_length", "doubts", *FURTHER_COLUMNS}


def _plain_name(name: str) -> str:
    name = unicodedata.normalize("NFC", name.strip())
    # Label Studio reads `$`, braces and the like in a labeling config as its own syntax.
    if not name[:1].isalnum() or not all(letter.isalnum() or letter in " _-.()/" for letter in name):
        raise ValueError(f"{name!r} must start with a letter or digit, and hold only those, spaces and _-.()/")
    return name


def _column(name: str) -> str:
    return name.casefold() if name.casefold() in COLUMNS else name


def _pattern(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from error
    return pattern


Name = Annotated[str, AfterValidator(_plain_name)]
Column = Annotated[Name, AfterValidator(_column)]


class DrawingClass(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: Column
    title: Name
    values: list[Name] = Field(min_length=1)


class Profile(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: Name
    model: str
    """The name of a shipped model, or a folder."""
    unit: str
    """What one polygon takes in, for the annotators' instructions."""
    classes: list[DrawingClass] = Field(min_length=1)
    fields: list[Column]
    page_fields: list[Column]
    patterns: dict[Column, Annotated[str, AfterValidator(_pattern)]] = {}
    """For a field: the regular expression that takes it from the description."""

    @property
    def names(self) -> list[str]:
        return [*(group.name for group in self.classes), *self.fields, *self.page_fields]

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        folded = [name.casefold() for name in self.names]
        for name in folded:
            if name in _RESERVED:
                raise ValueError(f"{name!r} is a name that sherdlab uses itself; choose another")
            if folded.count(name) > 1:
                raise ValueError(f"{name!r} is used for two things; rename one")
        return self


def _read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8-sig"))


def _shipped(name: str) -> dict[str, Any]:
    if name.casefold() not in SHIPPED:
        raise SherdlabError(f"There is no profile {name!r} to build on. Choose from {', '.join(SHIPPED)}.")
    return _read(Path(__file__).with_name(f"{name.casefold()}.toml"))


def _choices(profile: Profile) -> set[tuple[str, str]]:
    return {(group.name, value) for group in profile.classes for value in group.values}


def load_profile(path: Path = Path("pottery")) -> Profile:
    """A shipped profile by its name, or a file that changes one: its fields are added, and its other keys replace."""
    if str(path).casefold() in SHIPPED and not path.is_file():
        return Profile.model_validate(_shipped(str(path)))
    try:
        own = {key.casefold(): value for key, value in _read(path).items()}
        settings = _shipped(str(own.pop("based_on", "pottery")))
        base = Profile.model_validate(settings)
        for key, value in own.items():
            if key in ("fields", "page_fields") and isinstance(value, list):
                value = settings[key] + [name for name in value if str(name).strip().casefold() not in settings[key]]
            elif key == "model" and (path.parent / str(value)).is_dir():
                value = str((path.parent / value).resolve())
            settings[key] = value
        if isinstance(patterns := settings.get("patterns"), dict) and isinstance(settings["fields"], list):
            known = {str(name).strip().casefold(): name for name in settings["fields"]}
            settings["patterns"] = {known.get(name.strip().casefold(), name): value for name, value in patterns.items()}
            settings["fields"] = list(dict.fromkeys([*map(str, settings["fields"]), *settings["patterns"]]))
        profile = Profile.model_validate(settings)
        # With none of the classes that the model knows, it is another material.
        if not _choices(profile) & _choices(base):
            anew = {"model": "ink-groups", "unit": "all the views of one object together"}
            profile = profile.model_copy(update={key: value for key, value in anew.items() if key not in own})
        return profile
    except ValidationError as error:
        faults = (f"{fault['loc'][0] if fault['loc'] else 'names'}: {fault['msg']}" for fault in error.errors())
        raise SherdlabError(f"The profile {path} cannot be used. {'; '.join(faults)}") from error
    except (OSError, ValueError) as error:
        raise SherdlabError(f"The profile {path} cannot be read as TOML in UTF-8: {error}") from error
