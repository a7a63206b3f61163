"""Times the commands and the backend, each as users call it: python -m benchmarks.speed DATA"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import pymupdf
import requests

from converters.label_studio.tasks import task_data
from sherdlab.workflows.serving import serve
from sherdlab_core.workspace import Workspace
from training.generator.captioned import captioned_book
from training.generator.chance import Chance
from training.generator.languages import LANGUAGES

_TIMES = 3


def command(*arguments: object) -> tuple[float, float]:
    """Seconds for the whole process, and its peak memory in MB."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def long_book(file: Path) -> Path:
    """300 pages: 60 plates of 12 drawings, their catalogue, and pages of that text again."""
    pdf, _ = captioned_book(Chance(0), LANGUAGES["English"], "catalogue", plates=60)
    with pymupdf.open(stream=pdf) as book:
        while len(book) < 300:
            book.fullcopy_page(60 + len(book) % 25)
        book.save(file)
    return file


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
    floor_s = median(command(data / "bench/peer_floor.py", book, drawings)[0] for _ in range(_TIMES))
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
    run_s, memory_mb = command("-m", "sherdlab", "run", long_book(scratch / "long.pdf"), "--out", scratch / "long")
    print(f"300 pages: {run_s:.0f} s and {memory_mb:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
