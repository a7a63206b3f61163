"""What every screen needs of a request."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar
from urllib.parse import urlencode

from flask import Response, current_app, request

from sherdlab.workflows.home.desk import Desk

T = TypeVar("T")


def desk() -> Desk:
    found: Desk = current_app.config["DESK"]
    return found


def onward(path: str) -> Response:
    """After a form."""
    return Response(status=303, headers={"Location": path})


def here(**changes: object) -> str:
    """This screen's address, with these parts of its query changed."""
    query = {name: value for name, value in (request.args.to_dict() | changes).items() if value}
    return f"{request.path}?{urlencode(query)}"


@dataclass(frozen=True)
class Slice(Generic[T]):
    """As much of a long list as one screen shows."""

    items: Sequence[T]
    number: int
    count: int
    start: int
    total: int

    @classmethod
    def of(cls, items: Sequence[T], size: int) -> "Slice[T]":
        count = max(1, math.ceil(len(items) / size))
        number = min(max(1, request.args.get("screen", 1, type=int)), count)
        return cls(items[(number - 1) * size : number * size], number, count, (number - 1) * size, len(items))
