"""Sets up .venv beside this file, if need be, and runs sherdlab or its tests there.

python start.py                   the home page
python start.py demo              any sherdlab command, with its options
python start.py install EXTRA...  add train, analysis, survey or cluster
python start.py test              install every extra and run the tests; further options go to pytest
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
EXTRAS = ("train", "analysis", "survey", "cluster")
# The home page, which has no name, draws the atlas.
NEEDED_BY = {"": "analysis", "finds": "analysis", "similar": "analysis", "survey": "survey", "train": "train"}


def install(*names: str) -> None:
    extras = f"[{','.join(names)}]" if names else ""
    recipe = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    done = ENVIRONMENT / f"installed-{hashlib.sha256(recipe + extras.encode()).hexdigest()[:12]}"
    if done.exists():
        return
    print(f"Installing into {ENVIRONMENT}. This takes a few minutes, once.", flush=True)
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    # The pins are those that the tests pass with on Linux; not all of them exist for other systems.
    pins = ["--constraint", "constraints.txt"] if sys.platform == "linux" else []
    # Of all these libraries, only a small part is ever imported, and so compiled.
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--no-compile", "--disable-pip-version-check"]
    if subprocess.call([*pip, *pins, "--editable", f".{extras}"], cwd=ROOT):
        sys.exit("The installation failed; pip's message is above.")
    done.touch()


def main(arguments: list[str]) -> None:
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        sys.exit(f"sherdlab needs Python 3.11, 3.12 or 3.13. This is {sys.version.split()[0]}.")
    if arguments[:1] == ["test"]:
        install(*EXTRAS, "dev")
        os.chdir(ROOT)
        # Each test process has one core, where idle threads would only spin.
        os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"))
        command = [str(PYTHON), "-m", "pytest", "--numprocesses=2", *arguments[1:]]
    elif arguments[:1] == ["install"]:
        if not set(arguments[1:]) <= set(EXTRAS):
            sys.exit(f"Choose from {', '.join(EXTRAS)}.")
        return install(*arguments[1:])
    else:
        name = next(iter(arguments), "")
        install(*[NEEDED_BY[name]] if name in NEEDED_BY else ())
        command = [str(PYTHON), "-m", "sherdlab", *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)
    # Ctrl-C reaches sherdlab too, which needs a moment to stop cleanly.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    main(sys.argv[1:])
