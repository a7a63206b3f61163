"""deposit.zip: the data as a repository wants them, with their meaning, origin and checksums."""

import hashlib
import json
import re
import zipfile
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Any

from converters.cells import as_text
from exporters.catalogue import Catalogue
from exporters.columns import MEANINGS, holds_numbers
from exporters.images import FOLDERS

Json = dict[str, Any]
_CHECKSUMS = "SHA256SUMS"
_CONTENTS = {
    "catalogue.csv": "One row a drawing, in UTF-8. An apostrophe before = + - or @ keeps a cell from being a formula",
    "issues.csv": "Open doubts about these pages and drawings",
    "coco.json": "Each drawing's outline on its page, in pixels. The page images are not included",
    "catalogue.pdf": "The drawings as plates",
    **FOLDERS,
    "provenance.json": "The source files, the models and the options that gave these data",
    "datapackage.json": "The files and columns, as a Frictionless Data Package",
    _CHECKSUMS: f"Check the files with: sha256sum -c {_CHECKSUMS}",
}
_PACKED_ALREADY = (".png", ".pdf")


def _meaning(catalogue: Catalogue, column: str) -> str:
    classes = {group.name: f"{group.title}: {' or '.join(group.values)}" for group in catalogue.profile.classes}
    return MEANINGS.get(column) or classes.get(column) or "Added by the catalogue's authors"


def _provenance(catalogue: Catalogue, withheld: set[str], software: str) -> Json:
    sheets = {verdict.page.sheet for verdict in catalogue.verdicts}
    return {
        "software": software,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "profile": catalogue.profile.name,
        "options": {name: value for name, value in catalogue.layout.given.items() if value is not None},
        "model_versions": sorted({verdict.model_version for verdict in catalogue.verdicts if verdict.model_version}),
        "drawings": Counter(entry.cells["status"] for entry in catalogue.entries),
        "sources": [
            {
                "file": book.name,
                "sha256_starts_with": book.id,
                "citation": book.citation,
                "credit": book.credit or None,
                "pages": sorted(sheet.number for sheet in sheets if sheet.source_id == book.id),
                "drawings": count,
                "images_included": book.id not in withheld,
            }
            for book, count in Counter(entry.book for entry in catalogue.entries).items()
        ],
    }


def _package(catalogue: Catalogue, provenance: Json, resources: Sequence[Json]) -> Json:
    options, rows = catalogue.layout.given, [entry.cells for entry in catalogue.entries]
    # In a CSV, a negative number has the apostrophe that guards any cell with a leading minus sign.
    numeric = {
        name
        for name in catalogue.columns
        if holds_numbers(name, rows) and not any(row.get(name, "").startswith("-") for row in rows)
    }
    fields = [
        {
            "name": as_text(name),
            "type": "number" if name in numeric else "string",
            "description": _meaning(catalogue, name),
        }
        for name in catalogue.columns
    ]
    table = {"encoding": "utf-8", "dialect": {"delimiter": ","}, "schema": {"fields": fields, "primaryKey": ["id"]}}
    package = {
        "name": f"{re.sub('[^a-z0-9]+', '-', catalogue.profile.name.lower())}-catalogue",
        "title": catalogue.layout.title,
        "created": provenance["created"],
        "contributors": [{"title": options["author"], "role": "author"}] if options.get("author") else None,
        "licenses": [{"name": options["licence"]}] if options.get("licence") else None,
        "sources": [
            {"title": title} for title in dict.fromkeys(s["credit"] or s["citation"] for s in provenance["sources"])
        ],
        "resources": [found | table if found["path"] == "catalogue.csv" else found for found in resources],
    }
    return {name: value for name, value in package.items() if value}


def _readme(catalogue: Catalogue, provenance: Json, names: Sequence[str]) -> str:
    options, counts = catalogue.layout.given, provenance["drawings"]
    present = {PurePosixPath(name).parts[0] for name in names}
    sources = [
        f"{source['citation']}. Drawings from {source['file']}: {source['drawings']}."
        + " Their images are left out." * (not source["images_included"])
        + f"\n    {source['credit'] or 'No credit or licence has been recorded.'}"
        for source in provenance["sources"]
    ]
    parts = {
        catalogue.layout.title: [
            *filter(None, [options.get("author")]),
            f"Made on {provenance['created'][:10]} with {provenance['software']}, from published plates.",
            f"Drawings on pages that people have checked: {counts['accepted']}.",
            f"Drawings as a model found and read them, unreviewed: {counts['unreviewed']}.",
            f"Licence of the data: {options.get('licence') or 'not stated'}. The drawings keep that of their sources.",
        ],
        "Files": [f"{name + '/' * (name in FOLDERS):<18}{text}" for name, text in _CONTENTS.items() if name in present],
        "Columns of catalogue.csv": [f"{name:<17} {_meaning(catalogue, name)}" for name in catalogue.columns],
        "Sources": sources,
    }
    return "\n".join("\n".join([title, "=" * len(title), "", *lines, ""]) for title, lines in parts.items())


def write_deposit(folder: Path, catalogue: Catalogue, images: Mapping[str, Sequence[str]], software: str) -> None:
    """Packs files of the export in `folder`. `images` names those of each drawing."""
    with_images = catalogue.layout.given.get("deposit_images") is not False
    withheld = {entry.book.id for entry in catalogue.entries if entry.book.withheld or not with_images}
    names = ["catalogue.csv", "issues.csv", "coco.json"]
    if with_images and not withheld:  # it shows every drawing
        names.append("catalogue.pdf")
    names += sorted(name for entry in catalogue.entries if entry.book.id not in withheld for name in images[entry.id])
    provenance = _provenance(catalogue, withheld, software)
    resources: list[Json] = []
    with zipfile.ZipFile(folder / "deposit.zip", "w") as bundle:

        def add(name: str, content: bytes) -> None:
            member = zipfile.ZipInfo(name, datetime.now().timetuple()[:6])
            member.external_attr = 0o644 << 16
            bundle.writestr(
                member, content, zipfile.ZIP_STORED if name.endswith(_PACKED_ALREADY) else zipfile.ZIP_DEFLATED
            )
            resources.append(
                {
                    "name": re.sub(r"[^a-z0-9._-]+", "-", name.lower()),
                    "path": name,
                    "bytes": len(content),
                    "hash": f"sha256:{hashlib.sha256(content).hexdigest()}",
                }
            )

        def add_json(name: str, content: Json) -> None:
            add(name, json.dumps(content, ensure_ascii=False, indent=1).encode())

        for name in names:
            add(name, (folder / name).read_bytes())
        add_json("provenance.json", provenance)
        add(
            "README.txt",
            _readme(catalogue, provenance, [*names, "provenance.json", "datapackage.json", _CHECKSUMS]).encode(),
        )
        add_json("datapackage.json", _package(catalogue, provenance, resources))
        sums = (f"{found['hash'].removeprefix('sha256:')}  {found['path']}\n" for found in resources)
        add(_CHECKSUMS, "".join(sums).encode())
