"""One colour for a cluster in every picture. None is grey, which is for finds outside the clusters."""

GREY = "#b9bdc4"
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc5fa0", "#d55e00", "#56b4e9", "#6a3d9a", "#8c9e00"),
    *("#8c510a", "#e41a4c", "#003f5c", "#00b8b0"),
)


def colour(number: int) -> str:
    """For a cluster's number, or any other count from 1."""
    return PALETTE[(number - 1) % len(PALETTE)] if number else GREY
