"""Times the home page with 5,000 drawings, in Chromium: python -m benchmarks.home BOOK.pdf"""

import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import psutil
from playwright.sync_api import Page, expect, sync_playwright

import sherdlab
from sherdlab_core.edits import HOME_PAGE
from sherdlab_core.workspace import Workspace

_DRAWINGS = 5000
# Label Studio is left out, since the page does not wait for it, and it would take a core meanwhile.
_WITHOUT_STUDIO = "from sherdlab.workflows.home.hosting import Host; Host.start = lambda _: None\n"
_WITHOUT_STUDIO += "from sherdlab.cli import main; main()"
_PICTURES_IN_SIGHT = "() => [...document.images].every(i => i.complete || i.getBoundingClientRect().top > innerHeight)"


def library_of(book: Path, folder: Path) -> Workspace:
    """The book again and again. Every other copy is accepted, and has an inventory number for each drawing."""
    first, library = Workspace(sherdlab.run(book, folder / "run").out), Workspace(folder / "library", create=True)
    verdicts = list(first.judgement().verdicts.values())
    for copy in range(math.ceil(_DRAWINGS / sum(len(verdict.statement.drawings) for verdict in verdicts))):
        for verdict in verdicts:
            page = replace(verdict.page, sheet=replace(verdict.page.sheet, source_id=f"{copy:012x}"))
            library.store_images([page], {page.id: b""})
            library.image_path(page).unlink()
            os.link(first.image_path(verdict.page), library.image_path(page))
            said = library.record(page, verdict.statement)
            if copy % 2:
                library.record(page, replace(said, kind="annotation", author="annotator-1", key="1", made_at="2020"))
                library.record_edits([(str(drawing.id), "inventory", "7") for drawing in said.drawings], HOME_PAGE)
    library.remember_all({"experts": ["me@example.org"], "members": {"annotator-1": "me@example.org"}})
    return library


@contextmanager
def timed(name: str, server: psutil.Process) -> Iterator[None]:
    began, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
    yield
    print(f"{name}: {time.perf_counter() - began:.2f} s; sherdlab's CPU {sum(server.cpu_times()[:2]) - cpu:.2f} s")


def visit(page: Page, url: str, server: psutil.Process) -> None:
    with timed("reading the workspace", server):
        page.request.get(f"{url}/books")
    for screen in ("books", "review", "review/table", "results/progress", *["review/gallery?screen=2"] * 2):
        with timed(screen, server):
            page.goto(f"{url}/{screen}")
            page.wait_for_function(_PICTURES_IN_SIGHT)
    page.locator(".tile").first.click()
    with timed("flipping one", server):
        page.keyboard.press("f")
        page.wait_for_selector("#undo:enabled")
    for key in "aa":
        page.keyboard.press(key)
    with timed("flipping 240", server):
        page.keyboard.press("f")
        page.wait_for_function("() => document.querySelector('#toast').textContent.includes('240')")
    with timed("searching", server):
        page.get_by_label("Search").fill("number=3")
        page.wait_for_url("**/gallery?search=*")
    with timed("preview", server):
        page.goto(f"{url}/results")
        page.wait_for_selector(".preview")
    expect(page.locator(".preview img")).to_have_count(2)


def main(book: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        library = library_of(book, Path(scratch))
        print(f"{len(library.pages())} pages")
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(300_000)
        line = [sys.executable, "-c", _WITHOUT_STUDIO, "--workspace", library.folder, "--port", "0", "--no-browser"]
        began = time.perf_counter()
        with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
            try:
                url, server = re.findall(r"http://\S+", process.stdout.readline())[0], psutil.Process(process.pid)
                print(f"start: {time.perf_counter() - began:.2f} s; sherdlab's CPU {sum(server.cpu_times()[:2]):.2f} s")
                visit(page, url, server)
            finally:
                process.terminate()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
