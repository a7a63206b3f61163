"""Django middleware that lets invited people annotate, and leaves all else to the owner.

Label Studio's community edition has no roles: any user could delete the project, rewrite another's work, or sign an
annotation with an expert's name.
"""

import json
import os
import re
from typing import Any

from django.apps import apps
from django.http import HttpRequest, HttpResponse, JsonResponse

from ml_backend.embedded import tickets
from ml_backend.embedded.guard import View

_OPEN_TO_ALL = re.compile(
    r"/(user/(login|signup|account)|logout|api/(current-user/.*|token(/\w+)?|dm/views(/\d+|/order)?"
    r"|ml/\d+/interactive-annotating|tasks/\d+(/annotations/\d+)?/drafts|projects/\d+/validate))"
)
# A path, the table of what it names, and that table's column for whose it is.
_OWNED = (
    (re.compile(r"/api/annotations/(\d+)(/convert-to-draft)?"), "tasks.Annotation", "completed_by"),
    (re.compile(r"/api/drafts/(\d+)"), "tasks.AnnotationDraft", "user"),
    (re.compile(r"/api/users/(\d+)(/avatar)?"), "users.User", "pk"),
)
_SIGNED = re.compile(r"/api/(tasks/\d+/annotations|annotations/\d+)")


def _user(request: HttpRequest) -> Any:
    # Label Studio itself looks at a legacy token only inside the view.
    scheme, _, key = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() == "token":
        token = apps.get_model("authtoken.Token").objects.filter(key=key.strip()).first()
        return token and token.user
    return request.user if request.user.is_authenticated else None


def _is_signed_truly(request: HttpRequest, user: Any) -> bool:
    if request.method == "DELETE":
        return True
    try:
        signer = json.loads(request.body).get("completed_by", user.pk)
        return bool(request.content_type == "application/json" and signer == user.pk)
    except (ValueError, AttributeError):
        return False


def _may(request: HttpRequest) -> bool:
    path = request.path.rstrip("/")
    if request.method in ("GET", "HEAD", "OPTIONS") or _OPEN_TO_ALL.fullmatch(path):
        return True
    if not (user := _user(request)):
        return False
    if user.email == os.environ["LABEL_STUDIO_USERNAME"]:
        return True
    if path == "/api/dm/actions":
        return bool(request.GET.get("id") == "next_task")
    if _SIGNED.fullmatch(path) and not _is_signed_truly(request, user):
        return False
    for pattern, table, column in _OWNED:
        if match := pattern.fullmatch(path):
            others = apps.get_model(table).objects.exclude(**{column: user.pk})
            return not others.filter(pk=match[1]).exists()
    return bool(_SIGNED.fullmatch(path))


def roles(get_response: View) -> View:
    def respond(request: HttpRequest) -> HttpResponse:
        if _may(request):
            if request.path != tickets.PATH:
                return get_response(request)
            if request.method == "GET":
                return tickets.redeem(request)
            # Not for a session, whose cookie another site could ride on.
            if request.method == "POST" and request.headers.get("Authorization", "").startswith("Token "):
                return tickets.issue(_user(request))
        if not _user(request):
            return JsonResponse({"detail": "Log in first."}, status=401)
        return JsonResponse({"detail": "Only the workspace's owner can do that."}, status=403)

    return respond
