"""A workspace's pages, and their images."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from pathlib import Path

import numpy as np

from sherdlab_core.arrays import Pixels
from sherdlab_core.database import Database
from sherdlab_core.errors import SherdlabError
from sherdlab_core.files import decoded, encoded, write_atomically
from sherdlab_core.records import Page, Sheet

_PAGES = """
SELECT source_id, source_name, number, sheets.width_px, height_px, dpi, half, left_px, pages.width_px, turns
FROM pages JOIN sheets ON sheets.id = sheet_id WHERE in_use AND {} ORDER BY source_name, source_id, number, half
"""


def part_of(pixels: Pixels, page: Page) -> Pixels:
    """`pixels` are those of its whole sheet."""
    part = pixels[:, page.left_px : page.left_px + page.cut_width_px]
    return np.ascontiguousarray(np.rot90(part, page.turns)) if page.turns else part


def images_of(pages: Sequence[Page], pixels: Pixels) -> dict[str, bytes]:
    """PNGs of a sheet's pages by id, and of the sheet itself if it is split."""
    whole = {pages[0].sheet.id: encoded(pixels)} if pages[0].half else {}
    return whole | {page.id: encoded(part_of(pixels, page)) for page in pages}


class PageStore(Database):
    def __init__(self, folder: Path, *, create: bool = False, memory_bytes: int = 0) -> None:
        """`memory_bytes` is the room for pages that `keep_at_hand` is given."""
        super().__init__(folder, create=create)
        self._at_hand: dict[Page | Sheet, Pixels] = {}
        self._room_bytes = memory_bytes
        self.page_images = self.folder / "images" / "pages"
        self.page_images.mkdir(parents=True, exist_ok=True)

    def _pages(self, condition: str, *values: object) -> list[Page]:
        return [Page(Sheet(*row[:6]), *row[6:]) for row in self._query(_PAGES.format(condition), *values)]

    def pages(self) -> list[Page]:
        return self._pages("1")

    def page(self, page_id: str) -> Page | None:
        return next(iter(self._pages("pages.id = ?", page_id)), None)

    def pages_of(self, sheet_id: str) -> list[Page]:
        return self._pages("sheet_id = ?", sheet_id)

    def pages_in(self, source_id: str) -> list[Page]:
        return self._pages("source_id = ?", source_id)

    def image_path(self, image: Page | Sheet) -> Path:
        return self.page_images / f"{image.id}.png"

    def has_images(self, pages: Sequence[Page]) -> bool:
        return all(self.image_path(page).exists() and self.image_path(page.sheet).exists() for page in pages)

    def image_of(self, image: Page | Sheet) -> bytes:
        path = self.image_path(image)
        if not path.exists():
            raise SherdlabError(f"The page image {path} is missing. Give its file to annotate or run again.")
        return path.read_bytes()

    def sheet_image(self, page: Page) -> bytes:
        """The page's whole sheet, as a viewer shows it."""
        if page.turns and not page.half:
            return encoded(np.rot90(self.pixels(page), -page.turns))
        return self.image_of(page.sheet)

    def pixels(self, image: Page | Sheet) -> Pixels:
        return self._at_hand[image] if image in self._at_hand else decoded(self.image_of(image))

    def keep_at_hand(self, pages: Sequence[Page], pixels: Pixels) -> None:
        if pixels.nbytes <= self._room_bytes:
            self._room_bytes -= pixels.nbytes
            self._at_hand |= {page: part_of(pixels, page) for page in pages}

    def store_pages(self, pages: Sequence[Page], pixels: Pixels) -> None:
        """Make these the pages of their sheet, whose image is `pixels`."""
        self.store_images(pages, images_of(pages, pixels))

    def store_images(self, pages: Sequence[Page], images: Mapping[str, bytes]) -> None:
        """The same, with what `images_of` has made."""
        sheet = pages[0].sheet
        shown: list[Page | Sheet] = [sheet, *(page for page in pages if page.half)]
        for image in shown:
            write_atomically(self.image_path(image), images[image.id])
        with self._connection() as database:
            database.execute("INSERT OR IGNORE INTO sheets VALUES (?, ?, ?, ?, ?, ?, ?)", (sheet.id, *astuple(sheet)))
            database.execute("UPDATE pages SET in_use = 0 WHERE sheet_id = ?", (sheet.id,))
            database.executemany(
                "INSERT INTO pages (id, sheet_id, half, left_px, width_px, turns) VALUES (?, ?, ?, ?, ?, ?) "
                "ON CONFLICT (id) DO UPDATE SET in_use = 1, turns = excluded.turns",
                [(page.id, sheet.id, page.half, page.left_px, page.cut_width_px, page.turns) for page in pages],
            )

    def go_back_to(self, pages: Sequence[Page], source_ids: Sequence[str]) -> None:
        """Leave these sources with the `pages` that they had, and those on which people may have worked since."""
        self._query(
            "UPDATE pages SET in_use = id IN (SELECT value FROM json_each(?)) WHERE NOT under_review AND sheet_id IN "
            "(SELECT id FROM sheets WHERE source_id IN (SELECT value FROM json_each(?)))",
            json.dumps([page.id for page in pages]),
            json.dumps(source_ids),
        )

    def rename_source(self, source_id: str, name: str) -> None:
        self._query("UPDATE sheets SET source_name = ?1 WHERE source_id = ?2 AND source_name != ?1", name, source_id)

    def mark_under_review(self, pages: Sequence[Page]) -> None:
        with self._connection() as database:
            database.executemany("UPDATE pages SET under_review = 1 WHERE id = ?", [(page.id,) for page in pages])

    def is_under_review(self, sheet_id: str) -> bool:
        """Whether people may have worked on the sheet's pages as they are cut now."""
        return bool(self._query("SELECT 1 FROM pages WHERE sheet_id = ? AND under_review", sheet_id))

    def link_upload(self, image_url: str, page: Page) -> None:
        """Note the page that an image added in Label Studio became."""
        self._query("INSERT OR REPLACE INTO uploads VALUES (?, ?)", image_url, page.id)

    def uploaded_as(self, image_url: str) -> str | None:
        return next((row[0] for row in self._query("SELECT page_id FROM uploads WHERE image_url = ?", image_url)), None)
