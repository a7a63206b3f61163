"""The citation that a PDF gives of itself."""

import re
import textwrap
from pathlib import Path

import pymupdf

# What word processors and scanners fill in by themselves.
_NO_IMPRINT = re.compile(
    r"(?i)\.(docx?|odt|rtf|pdf|indd|qx[dp]|tex|dvi|ai|cdr|e?ps|tiff?|jpe?g|png|svg)\b|^microsoft "
    r"|^\(?(untitled|unknown|unspecified|anonymous|user|owner|admin|administrator|document|scan|layout)\b[\W\d]*$"
)


def imprint_of(file: Path) -> str:
    """Author and title, or nothing unless it has both. Its dates are the file's, and not the book's."""
    with pymupdf.open(file, filetype="pdf") as document:
        parts = [(document.metadata or {}).get(name) or "" for name in ("author", "title")]
    if not all(part.strip() and part.isprintable() and not _NO_IMPRINT.search(part) for part in parts):
        return ""
    return ", ".join(textwrap.shorten(part, 40, placeholder="\u2026") for part in parts)
