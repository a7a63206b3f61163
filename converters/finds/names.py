"""What excavators call their columns and records, in English, French, Spanish, German and Italian."""

import re
import unicodedata
from collections.abc import Iterable

from sherdlab_core.errors import SherdlabError

_LENGTH = r"( (in )?(?P<length>m|cm|mm))?"
_AXIS = r"((coord|coordinates?|coordonnees?|coordenadas?|pos|position|point|utm|grid|local) ?)?"
_AXIS += r"({})( ?(coord|coordinate|koordinate|pos|position|utm|local|wert|1))?" + _LENGTH
_WHOLE_SITE = "({0} ?(abs|absolute?|absolu|global|total|site)|(abs|absolute|global|site) ?{0})" + _LENGTH
_DEPTH = "depth|prof|profondeur|profundidad|profondita|tiefe"
_OF_A_FIND = "((find|finds|object|artefact|artifact|item|record|point) ?)?"
_NUMBERED = r"({})( ?(no|nr|num|number|id|name|code))?"
# For each role, the patterns of its column's name, the surest first.
_ROLES = {
    "x": [_WHOLE_SITE.format("x")]
    + [_AXIS.format(names) for names in ("x", "easting|eastings|east|est|este|ost|rechts", "e", "x ?min")],
    "y": [_WHOLE_SITE.format("y")]
    + [_AXIS.format(names) for names in ("y", "northing|northings|north|nord|norte|hoch", "n", "y ?min")],
    "z": [_WHOLE_SITE.format("z")]
    + [
        _AXIS.format(names)
        for names in ("z", "elevation|elev|altitude|altitud|alt|cota|quota|hohe|hoehe", _DEPTH, "z ?min", "height|h")
    ],
    "unit": [
        _NUMBERED.format(names)
        for names in (
            r"\w*strat\w* unit|unite strat\w*|unidad estrat\w*|us|ue|su|usc?r",
            r"(\w+ )?(layer|couche|capa|schicht|strato|stratum|estrato)|strat|context|locus|befund|ah|gh",
            "unit|unite|unidad|assemblage|ensemble|horizon",
        )
    ],
    "level": [_NUMBERED.format(r"(\w+ )?(level|niveau|nivel|livello)|lvl|phase")],
    "square": [_NUMBERED.format("(grid )?square|sq|carre|cuadro|cuadricula|quadrat|quadrato|qm")],
    "sub-square": [_NUMBERED.format("sub ?square|sous ?carre|sub ?cuadro|quadrant|quad|cuadrante|viertel")],
    "spit": [_NUMBERED.format("spit|decapage|dec|talla|alzada|abtrag|taglio")],
    "top": [f"(z )?(top|ceiling|upper|start|max|sommet|techo|oben)( (z|height))?{_LENGTH}"],
    "bottom": [f"(z )?(bottom|base|floor|lower|end|min|muro|unten)( (z|height))?{_LENGTH}"],
    "category": [
        f"{_OF_A_FIND}(category|categorie|categoria|kategorie|code|class)",
        f"{_OF_A_FIND}(type|kind|nature|tipo|typ|fundart)",
        r"material|materiau|materiale|object|objet|objeto|artefact|artifact|vestige|desc|description",
    ],
    "inventory": [
        _NUMBERED.format("inventory|inventaire|inventario|inventar|inv|cat|catalog|catalogue"),
        r"(find|artefact|artifact|specimen|object|fund) ?(no|nr|num|number|nummer|id)|id|sigla|label|point",
        "number|numero|num|no|nr",
    ],
}
# How, when and where a find was recorded says nothing about what it is.
_BOOKKEEPING = re.compile(
    r"\b(year|annee|ano|anno|jahr|date|fecha|datum|time|season|campaign|campagne|campana|excavator|fouilleur|operator"
    r"|recorder|author|notes?|comments?|commentaires?|remarks?|remarques?|observa\w+|site|area|zone|trench|sector"
    r"|secteur|square|spit|box|bag|bucket|suffix|prism|photo|id|number|sieved|plotted|cluster|unnamed|[xyz] ?max)\b"
)
_NOT_A_FIND = re.compile(
    r"\b(topo\w*|datum|benchmark|backsight|gcp|photos?|photogram\w+|messpunkt|micromorph\w*|osl|dosimet\w+"
    r"|\w*samples?|prelevements?|prelev|echantillons?|muestras?|campion[ei]|\w*proben?)\b"
    # Only by themselves: a bucket urn is a find.
    r"|^(survey|station|control|target|(grid|reference|section|surface|total) (point|station))( points?)?$"
    r"|^((sieve|screen) )?(buckets?|seaux?|cubos?|eimer)$"
)


def plain(name: str) -> str:
    """Lower-case words without accents: `SpitNum` and `spit_num` are both `spit num`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKD", name))
    return " ".join(re.findall(r"[^\W_]+", "".join(c for c in spaced if not unicodedata.combining(c)).casefold()))


def columns_for(role: str, columns: Iterable[str]) -> list[str]:
    """Those whose name fits, the surest first."""
    named = {column: plain(column) for column in columns}
    return list(
        dict.fromkeys(c for pattern in _ROLES[role] for c, name in named.items() if re.fullmatch(pattern, name))
    )


def column_for(role: str, columns: Iterable[str]) -> str | None:
    return next(iter(columns_for(role, columns)), None)


def column_called(name: str, columns: list[str], option: str) -> str:
    known = {column.casefold(): column for column in columns}
    if (
        column := name if name in columns else known.get(unicodedata.normalize("NFC", name).strip().casefold())
    ) is None:
        raise SherdlabError(f"{option} names the column {name!r}, but the table has only {', '.join(columns)}.")
    return column


def stated_length_unit(column: str) -> str | None:
    found = re.search(f"{_LENGTH}$", plain(column))
    return found["length"] if found else None


def upper_end_of(column: str, columns: Iterable[str]) -> str | None:
    """`xmax` for `xmin`."""
    wanted = plain(column).replace("min", "max")
    return next((other for other in columns if plain(other) == wanted != plain(column)), None)


def is_depth(column: str) -> bool:
    return bool(re.search(rf"\b({_DEPTH})\b", plain(column)))


def is_bookkeeping(column: str) -> bool:
    roles = ("x", "y", "z", "unit", "level", "square", "sub-square", "spit", "inventory")
    return bool(_BOOKKEEPING.search(plain(column))) or any(columns_for(role, [column]) for role in roles)


def is_no_find(kind: str) -> bool:
    """Whether a record's kind is that of a survey point or a sample. A longer text is a remark, not a kind."""
    words = plain(kind)
    return len(words.split()) <= 3 and bool(_NOT_A_FIND.search(words))
