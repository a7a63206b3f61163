"""The names of an excavation's squares, such as K10."""

import re

import numpy as np
import pandas as pd

from sherdlab_core.analysis.finds.points import METRES, Column, Positions


def square_indices(names: Column) -> Positions:
    """(n, 2) as the place of the letter in the alphabet, and the number. NaN for any other name."""

    def indices(name: str) -> tuple[float, float]:
        if not (found := re.fullmatch(r"([A-Z]{1,2})[ ._/-]?([0-9]{1,4})", name.upper())):
            return np.nan, np.nan
        return sum(26**at * (ord(letter) - 64) for at, letter in enumerate(found[1][::-1])), int(found[2])

    name_of, found = pd.factorize(names)
    return np.array([indices(name) for name in found], float).reshape(-1, 2)[name_of]


def unit_within_squares(plan: Positions, indices: Positions) -> str | None:
    """The unit of length, if x and y start afresh in each one-metre square, as they do when taken with a tape."""
    known = np.isfinite(plan).all(axis=1) & np.isfinite(indices).all(axis=1)
    if known.sum() < 20 or len(np.unique(indices[known], axis=0)) < 2:
        return None
    plan, squares = plan[known], np.unique(indices[known], axis=0, return_inverse=True)[1]
    within = plan - pd.DataFrame(plan).groupby(squares).transform("mean").to_numpy()
    low, high = np.quantile(plan, [0.01, 0.99])
    if (within.var(axis=0) < 0.6 * plan.var(axis=0)).any():
        return None
    return next((unit for unit, m in METRES.items() if -0.05 <= low * m <= 0.2 and 0.8 <= high * m <= 1.05), None)
