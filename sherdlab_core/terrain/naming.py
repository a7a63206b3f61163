"""The words by which registers and data sets call our classes."""

import re

from sherdlab_core.terrain.records import BARROW, FIELD, KILN

_WORDS = {
    # A kiln first, since it too is a mound.
    KILN: "charcoal|^kilns?$|meiler|kolbott|kullmil|charbonni",
    FIELD: "celtic.?field|raatakker|field.?system",
    BARROW: r"barrow|tumul|(burial|grave).?mound|^mounds?$|grafheuvel|grabh(ü|ue)gel|h(ü|ue)gelgrab|gravh[øöa]|m[aá]moa"
    "|kurgan|gomil",
}


def class_named(words: object) -> str | None:
    return next((kind for kind, pattern in _WORDS.items() if re.search(pattern, str(words).strip(), re.I)), None)
