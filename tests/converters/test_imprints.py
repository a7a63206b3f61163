import pymupdf
import pytest

from converters.imprints import imprint_of


@pytest.mark.parametrize(
    ("author", "title", "imprint"),
    [
        ("A. Rossi", "Vasi", "A. Rossi, Vasi"),
        ("A. Rossi", "La ceramica comune dagli scavi del santuario", "A. Rossi, La ceramica comune dagli scavi del…"),
        ("", "Vasi", ""),
        ("A. Rossi", "Microsoft Word - bozza", ""),
        ("A. Rossi", "tavole.indd", ""),
        ("Administrator", "Vasi", ""),
    ],
)
def test_a_pdf_s_own_citation_is_taken_unless_a_program_filled_it_in(tmp_path, author, title, imprint):
    with pymupdf.open() as book:
        book.new_page()
        book.set_metadata({"author": author, "title": title})
        book.save(tmp_path / "book.pdf")

    assert imprint_of(tmp_path / "book.pdf") == imprint
