"""How publications in each language word their captions and catalogues."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Language:
    plates: tuple[str, ...]
    figures: tuple[str, ...]
    number: str
    conjunction: str
    scale: str
    exception: str
    """A ratio for one item: takes its number and the ratio."""
    title: str
    contexts: tuple[str, ...]
    forms: tuple[str, ...]
    fabrics: tuple[str, ...]


LANGUAGES = {
    "English": Language(
        ("Plate", "Pl.", "PLATE"), ("Fig.", "Figure"), "no.", "and", "Scale {}", "no. {} at {}",
        "Pottery from the eastern cemetery", ("pit", "grave", "layer", "ditch"),
        ("Bowl with a thickened rim", "Necked jar", "Small carinated cup"),
        ("coarse grey fabric with shell", "fine red fabric, burnished outside and wiped inside"),
    ),
    "Italian": Language(
        ("Tav.", "Tavola"), ("Fig.", "Figura"), "n.", "e", "Scala {}", "n. {} a {}",
        "Ceramica dalla necropoli orientale", ("tomba", "fossa", "US", "strato"),
        ("Ciotola con orlo rientrante", "Olla ovoide", "Tazza carenata"),
        ("impasto grossolano bruno", "argilla depurata, più chiara nel nucleo e lisciata a stecca"),
    ),
    "German": Language(
        ("Taf.", "Tafel"), ("Abb.",), "Nr.", "und", "M. {}", "{} M. {}",
        "Keramik aus dem östlichen Gräberfeld", ("Grab", "Grube", "Befund", "Schicht"),
        ("Schale mit einziehendem Rand", "Kegelhalsgefäß", "Becher"),
        ("grob gemagert und rötlich", "fein geschlämmt, außen geglättet und innen verstrichen"),
    ),
    "French": Language(
        ("Pl.", "Planche"), ("Fig.",), "n°", "et", "Échelle {}", "n° {} au {}",
        "Céramique de la nécropole orientale", ("fosse", "tombe", "couche", "fossé"),
        ("Coupe à lèvre épaissie", "Pot à col", "Écuelle carénée"),
        ("pâte grossière grise", "pâte fine orangée, lissée dehors et essuyée dedans"),
    ),
    "Spanish": Language(
        ("Lám.", "Lámina"), ("Fig.", "Figura"), "n.º", "y", "Escala {}", "n.º {} a {}",
        "Cerámica de la necrópolis oriental", ("tumba", "fosa", "nivel", "silo"),
        ("Cuenco de borde engrosado", "Olla globular", "Taza carenada"),
        ("pasta gris con desgrasante grueso", "pasta fina rojiza, bruñida por fuera y alisada por dentro"),
    ),
    "Dutch": Language(
        ("Plaat", "Pl."), ("Afb.", "Afbeelding"), "nr.", "en", "Schaal {}", "nr. {} op {}",
        "Aardewerk uit het oostelijke grafveld", ("kuil", "graf", "laag", "greppel"),
        ("Kom met verdikte rand", "Pot met hals", "Geknikte beker"),
        ("grof grijs baksel met potgruis", "fijn rood baksel, buiten gepolijst en binnen geglad"),
    ),
    "Portuguese": Language(
        ("Est.", "Estampa"), ("Fig.", "Figura"), "n.º", "e", "Escala {}", "n.º {} a {}",
        "Cerâmica da necrópole oriental", ("sepultura", "fossa", "camada", "vala"),
        ("Taça de bordo espessado", "Pote com colo", "Tigela carenada"),
        ("pasta cinzenta grosseira", "pasta fina avermelhada, brunida por fora e alisada por dentro"),
    ),
}  # fmt: skip
