"""A user's table, as Excel and LibreOffice save it. Every cell comes out as text."""

import csv
import datetime
import io
import json
import re
import unicodedata
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from converters.cells import as_typed
from sherdlab_core.errors import SherdlabError

LARGEST_BYTES = 100 * 2**20
MOST_ROWS = 200_000
_MOST_TITLE_ROWS = 50
_COMMA_NUMBER = re.compile(r"[-+]?([0-9]+|[1-9][0-9]{0,2}([.\s][0-9]{3})+)(,[0-9]+)?")
_CONTROL = re.compile("_x(00[01][0-9A-F])_")  # how a workbook spells a carriage return and its like
Cells = list[str]
IsHeader = Callable[[Cells], bool]


@dataclass(frozen=True, slots=True)
class Row:
    place: str
    """`row 7`, as a spreadsheet counts."""
    cells: dict[str, str]
    written: dict[str, str]
    """The same cells as they stand in the file, with their spaces and decimal commas."""


@dataclass(frozen=True, slots=True)
class _Sheet:
    name: str
    rows: list[Cells]
    written: list[Cells]


def _cleaned(cells: Iterable[str]) -> Cells:
    return [as_typed(unicodedata.normalize("NFC", cell).replace("\r\n", "\n").strip()) for cell in cells]


def _shown(cell: Any) -> str:
    """A cell of a workbook, as its owner sees it."""
    value = cell.value
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, int | float) and not isinstance(value, bool):
        is_padded = re.fullmatch("0+", cell.number_format) and value == int(value)
        return f"{int(value):0{len(cell.number_format)}}" if is_padded else f"{value:.15g}"
    return "" if value is None else _CONTROL.sub(lambda code: chr(int(code[1], 16)), str(value))


def _workbook(content: bytes) -> Iterator[_Sheet]:
    from openpyxl import load_workbook  # slow to import

    if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()) > 5 * LARGEST_BYTES:
        raise ValueError(f"it unpacks to over {5 * LARGEST_BYTES // 2**20} MB")
    with warnings.catch_warnings(action="ignore"):
        sheets = load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs state a wrong size
            written = [list(map(_shown, row)) for row in islice(sheet.iter_rows(), MOST_ROWS + 1)]
            yield _Sheet(f"{sheet.title}, " if len(sheets) > 1 else "", list(map(_cleaned, written)), written)


def _with_decimal_points(rows: list[Cells], header_at: int) -> list[Cells]:
    """In a column that holds nothing but numbers, a comma is a decimal one, and then points and spaces group."""
    body = rows[header_at + 1 :]
    for at, column in enumerate(zip_longest(*body, fillvalue="")):
        if any("," in cell for cell in column) and all(_COMMA_NUMBER.fullmatch(cell) for cell in column if cell):
            for row in body:
                row[at : at + 1] = [re.sub(r"[.\s]", "", cell).replace(",", ".") for cell in row[at : at + 1]]
    return rows


def _header_at(rows: Iterable[Cells], is_header: IsHeader) -> int | None:
    return next((index for index, row in enumerate(islice(rows, _MOST_TITLE_ROWS)) if is_header(row)), None)


def _delimited(content: bytes, is_header: IsHeader) -> Iterator[_Sheet]:
    text = content.decode(json.detect_encoding(content))

    def read(delimiter: str, strict: bool, trim: bool = True) -> Iterator[Cells]:
        lines = io.StringIO(text, newline="")
        return islice(csv.reader(lines, delimiter=delimiter, skipinitialspace=trim, strict=strict), MOST_ROWS + 1)

    # The separator is the one under which the header shows.
    for delimiter in ",;\t|":
        if (header_at := _header_at(map(_cleaned, read(delimiter, strict=False)), is_header)) is not None:
            # A quotation mark after a space opens a cell only if the space is trimmed.
            written = list(read(delimiter, strict=True, trim=bool(re.search(f'(?m)(^|[{delimiter}]) +"', text))))
            rows = list(map(_cleaned, written))
            yield _Sheet("", rows if delimiter == "," else _with_decimal_points(rows, header_at), written)
            return


def _all_named(header: Cells, body: Sequence[Cells]) -> Cells:
    """A name for each column that holds anything, made up as pandas would."""
    names: Cells = []
    for at, column in enumerate(zip_longest(header, *body, fillvalue="")):
        name = column[0] or (f"Unnamed: {at}" if any(column) else "")
        names.append(f"{name}.{header[:at].count(name)}" if name and name in names else name)
    return names


def _rows(sheet: _Sheet, is_header: IsHeader, every_column: bool) -> Iterator[Row]:
    rows = sheet.rows
    if (header_at := _header_at(rows, is_header)) is None:
        return
    if len(rows) > MOST_ROWS:
        raise ValueError(f"it has over {MOST_ROWS} rows")
    header = _all_named(rows[header_at], rows[header_at + 1 :]) if every_column else rows[header_at]
    names = Counter(name if every_column else name.casefold() for name in header if name)
    if twice := [name for name, count in names.items() if count > 1]:
        raise ValueError(f"two columns are called {twice[0]!r}; rename one")
    for number, row in enumerate(rows[header_at + 1 :], header_at + 2):
        cells = list(zip_longest(header, row, fillvalue=""))
        # pandas and R put a column of row numbers first.
        if stray := next(
            (cell for at, (name, cell) in enumerate(cells) if cell and not name and (at or not cell.isdigit())), None
        ):
            raise ValueError(f"{stray!r} in {sheet.name}row {number} stands in a column with no name")
        if any(row) and row != rows[header_at]:
            written = zip_longest(header, sheet.written[number - 1], fillvalue="")
            yield Row(f"{sheet.name}row {number}", *({n: cell for n, cell in each if n} for each in (cells, written)))


def read_table(file: Path, is_header: IsHeader, wanted: str, *, every_column: bool = False) -> list[Row]:
    """The rows below the header, from every sheet that has one. `wanted` says what a header must hold.

    With `every_column`, one that has no name, or another's, is given one. Else it is refused.
    """
    try:
        if file.stat().st_size > LARGEST_BYTES:
            raise ValueError(f"it is over the limit of {LARGEST_BYTES // 2**20} MB")
        if file.suffix.lower() in (".xls", ".ods", ".numbers"):
            raise ValueError("save it as .xlsx or as CSV in UTF-8")
        content = file.read_bytes()
        sheets = _workbook(content) if content.startswith(b"PK\x03\x04") else _delimited(content, is_header)
        rows = [row for sheet in sheets for row in _rows(sheet, is_header, every_column)]
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise SherdlabError(f"Line {line} of {file} is not UTF-8. Save the table as .xlsx, or as CSV UTF-8.") from error
    except csv.Error as error:
        raise SherdlabError(
            f"Cannot read {file}: a quotation mark is not closed, or is out of place ({error})."
        ) from error
    except (OSError, ValueError, KeyError, SyntaxError, zipfile.BadZipFile) as error:
        raise SherdlabError(f"Cannot read {file}: {error}.") from error
    if not rows:
        raise SherdlabError(f"{file} has no rows below a header. The header must name {wanted}.")
    return rows
