"""Lets the owner in without a password: the owner's token buys a link that works once, for half a minute."""

import secrets
import time
from typing import Any

from django.contrib import auth
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.utils.http import url_has_allowed_host_and_scheme

PATH = "/sherdlab/ticket"
_LIFE_S = 30
_issued: dict[str, tuple[Any, float]] = {}


def issue(owner: Any) -> HttpResponse:
    ticket = secrets.token_urlsafe()
    _issued[ticket] = owner, time.monotonic() + _LIFE_S
    return JsonResponse({"path": f"{PATH}?ticket={ticket}"})


def redeem(request: HttpRequest) -> HttpResponse:
    """With a spent ticket, Label Studio asks for the login as usual."""
    owner, until = _issued.pop(request.GET.get("ticket", ""), (None, 0))
    if time.monotonic() < until:
        auth.login(request, owner, backend="django.contrib.auth.backends.ModelBackend")
        request.session["last_login"] = time.time()  # without it, Label Studio ends the session at once
    onward = request.GET.get("next", "")
    return HttpResponseRedirect(onward if url_has_allowed_host_and_scheme(onward, None) else "/")
