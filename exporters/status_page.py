"""The status of a workspace as one HTML page that needs no script and no other file."""

from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from sherdlab_core.review.status import Status
from sherdlab_core.review.tally import RELIABLE


def status_page(status: Status, *, plots_only: bool = False) -> str:
    """With `plots_only`, it is a part for another page to hold."""
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined)
    counts, edges = np.histogram(status.agreements, [0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1])
    bands = {f"{low:.2f} to {high:.2f}": int(count) for low, high, count in zip(edges, edges[1:], counts, strict=False)}
    template = templates.get_template("status_plots.html" if plots_only else "status_page.html")
    return template.render(status=status, bands=bands, reliable=RELIABLE)
