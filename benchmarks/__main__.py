"""Measures every figure in the manual again, which takes hours: python -m benchmarks DATA [NAME...]"""

import subprocess
import sys

data, *chosen = sys.argv[1:]
ARGUMENTS = {name: [data] for name in ("speed", "accuracy", "exports", "library", "crowd", "parallels", "finds")}
ARGUMENTS |= {"home": [f"{data}/book/book.pdf"], "reading": ["1"], "rush": [], "survey": [data], "learning": [data]}
for name in chosen or ARGUMENTS:
    print(f"\n## {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *ARGUMENTS[name]], check=True)
