"""Times the commands and the backend, each as users call it: python -m benchmarks.speed DATA"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import pymupdf
import requests

from converters.label_studio.tasks import task_data
from sherdlab.workflows.studio.serving import serve
from sherdlab_core.workspace import Workspace
from training.generator.captioned import captioned_book
from training.generator.chance import Chance
from training.generator.languages import LANGUAGES

_TIMES = 3
# In a small process of its own, since a child's peak memory starts at its parent's.
_METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def command(*arguments: object) -> tuple[float, float]:
    """Seconds for the whole process, and its peak memory in MB."""
    line = [sys.executable, "-c", _METER, sys.executable, *map(str, arguments)]
    seconds, kilobytes = subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout.split()
    return float(seconds), int(kilobytes) / 1024


def long_book(file: Path, pages: int, zoom: float = 1) -> Path:
    """One page in five is a plate of 12 drawings. The others are their catalogue, again and again."""
    pdf, _ = captioned_book(Chance(0), LANGUAGES["English"], "catalogue", plates=20)
    with pymupdf.open(stream=pdf) as short, pymupdf.open() as book:
        for number in range(pages):
            page = short[number // 5 % 20 if number % 5 == 0 else 20 + number % (len(short) - 20)]
            sheet = book.new_page(width=zoom * page.rect.width, height=zoom * page.rect.height)
            sheet.show_pdf_page(sheet.rect, short, page.number)
        book.save(file)
    return file


def floor_against(data: Path, book: Path, drawings: int, run_s: float) -> str:
    """The floor is stopped at eight times our time, since on a long book it takes a quarter of an hour."""
    start, line = time.perf_counter(), [sys.executable, data / "bench/peer_floor.py", book, str(drawings)]
    try:
        subprocess.run(line, stdout=subprocess.DEVNULL, check=True, timeout=8 * run_s)
    except subprocess.TimeoutExpired:
        return f"floor over {8 * run_s:.0f} s"
    return f"floor {time.perf_counter() - start:.0f} s"


def backend(workspace: Path) -> None:
    tasks = [{"data": task_data(page)} for page in Workspace(workspace).pages()]
    prompt = {"result": [{"type": "rectangle", "value": {"x": 20, "y": 4, "width": 60, "height": 15}}]}
    # With other settings, no prediction is stored yet.
    with serve("127.0.0.1", 0, workspace=workspace, confidence=0.51) as url:
        for name, context in (("/predict on a new page", None), ("smart rectangle", prompt)):
            answers = [
                requests.post(f"{url}/predict", json={"tasks": [task], "params": {"context": context}})
                for task in tasks
            ]
            print(f"  {name}: {median(answer.elapsed.total_seconds() for answer in answers):.2f} s")


def time_book(data: Path, book: Path, drawings: int, scratch: Path) -> Path:
    """Returns an export of it."""
    floor_s = min(command(data / "bench/peer_floor.py", book, drawings)[0] for _ in range(2))
    outs = [scratch / f"{book.stem}-{number}" for number in range(_TIMES)]
    run_s, memory_mb = map(
        median, zip(*(command("-m", "sherdlab", "run", book, "--out", out) for out in outs), strict=True)
    )
    print(f"{book.name}: {run_s:.1f} s and {memory_mb:.0f} MB; floor {floor_s:.1f} s, {floor_s / run_s:.1f} times that")
    print(f"  second run: {command('-m', 'sherdlab', 'run', book, '--out', outs[0])[0]:.1f} s")
    print(
        f"  import: {command('-m', 'sherdlab', 'import', outs[0] / 'catalogue.csv', '--workspace', outs[0])[0]:.1f} s"
    )
    return outs[0]


def main(data: Path, scratch: Path) -> None:
    print(f"--help: {median(command('-m', 'sherdlab', '--help')[0] for _ in range(3)):.2f} s")
    for name in ("book.pdf", "book_scan.pdf"):
        backend(time_book(data, data / "book" / name, 126, scratch))
    for pages, paper, zoom in ((100, "A4", 1), (300, "A4", 1), (1000, "A4", 1), (100, "A3", 2**0.5)):
        book, out = long_book(scratch / "long.pdf", pages, zoom), scratch / f"{pages}-{paper}"
        run_s, memory_mb = command("-m", "sherdlab", "run", book, "--out", out)
        drawings = len(list((out / "crops").iterdir()))
        floor = floor_against(data, book, drawings, run_s) if pages == 300 else ""
        print(f"{pages} pages of {paper}, {drawings} drawings: {run_s:.0f} s and {memory_mb:.0f} MB", floor)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
