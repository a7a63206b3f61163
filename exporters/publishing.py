"""Moves a finished export into the user's folder, and touches nothing there that is not ours."""

import hashlib
import itertools
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from sherdlab_core.errors import SherdlabError
from sherdlab_core.files import write_atomically

_STAGING = ".sherdlab-staging"


def _digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


@contextmanager
def staging(out: Path) -> Iterator[Path]:
    """An empty folder on the same disk as `out`. If the work in it fails, `out` stays as it was."""
    out.mkdir(parents=True, exist_ok=True)
    stage = out / _STAGING
    try:
        lock = FileLock(out / ".sherdlab-export.lock").acquire(timeout=0)
    except Timeout as error:
        raise SherdlabError(f"Another export is writing to {out}. Wait for it, or choose another folder.") from error
    with lock:
        shutil.rmtree(stage, ignore_errors=True)
        stage.mkdir()
        try:
            yield stage
        finally:
            shutil.rmtree(stage, ignore_errors=True)


def _written_before(out: Path, manifest: str) -> dict[str, list[str]]:
    try:
        written = dict(json.loads((out / manifest).read_bytes()))
    except (FileNotFoundError, ValueError):
        return {}  # then no file here counts as ours, and all are kept
    return {name: digests for name, digests in written.items() if (out / name).resolve().is_relative_to(out.resolve())}


def intact_state(out: Path, manifest: str) -> str | None:
    """A digest of all that the last export wrote, or `None` unless that is still there, unchanged."""
    written = _written_before(out, manifest)
    is_intact = all((out / name).is_file() and [_digest(out / name)] == digests for name, digests in written.items())
    return _digest(out / manifest) if written and is_intact else None


def _set_aside(file: Path) -> Path:
    names = (file.with_name(f"{file.stem}.kept-{count}{file.suffix}") for count in itertools.count(1))
    return file.rename(next(name for name in names if not name.exists()))


def publish(stage: Path, out: Path, manifest: str) -> list[Path]:
    """Returns the new names of the user's own files that stood in the way.

    `manifest` names the file that lists what this kind of export has written there before.
    """
    before = _written_before(out, manifest)
    now = {file.relative_to(stage).as_posix(): _digest(file) for file in stage.rglob("*") if file.is_file()}
    # Both states are on record while files move, so the next export can finish an interrupted one.
    either = before | {name: [digest, *before.get(name, [])] for name, digest in now.items()}
    write_atomically(out / manifest, json.dumps(either).encode())
    # A full disk or a file that is open in a spreadsheet should stop us before anything has moved.
    for name in now:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        if "/" not in name and (out / name).is_file():
            (out / name).open("ab").close()
    kept = []
    # Tables go last, so that they never name a crop that is not there yet.
    for name in sorted(now, key=lambda name: "/" not in name):
        target = out / name
        if target.is_dir() or (target.exists() and _digest(target) not in either[name]):
            kept.append(_set_aside(target))
        (stage / name).replace(target)
    for name in before.keys() - now.keys():
        stale = out / name
        if stale.is_file() and _digest(stale) in before[name]:
            stale.unlink()
            with suppress(OSError):  # stops at the first folder that still holds something
                for folder in list(Path(name).parents)[:-1]:
                    (out / folder).rmdir()
    write_atomically(out / manifest, json.dumps({name: [now[name]] for name in sorted(now)}).encode())
    return kept
