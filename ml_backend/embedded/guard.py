"""Django middleware that keeps Label Studio, and the browser that shows it, from calling out."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, HttpResponseNotFound

# The editor needs inline and evaluated scripts. What matters here is that no other host is allowed.
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
# The smart rectangle is behind switches that the editor keeps in the browser.
# These are first values: a person's own choice stays.
_EDITOR_DEFAULTS = b"""<head><script>
for (const name of ["autoAnnotation", "autoAcceptSuggestions"]) localStorage[name] ??= "true";
</script>"""

View = Callable[[HttpRequest], HttpResponse]


def guard(get_response: View) -> View:
    def respond(request: HttpRequest) -> HttpResponse:
        # This view fetches from GitHub, and has no switch.
        if request.path.startswith("/heidi-tips"):
            return HttpResponseNotFound()
        response = get_response(request)
        response.setdefault("Content-Security-Policy", _POLICY)
        if request.path.startswith("/projects") and response.get("Content-Type", "").startswith("text/html"):
            response.content = response.content.replace(b"<head>", _EDITOR_DEFAULTS, 1)
            response["Content-Length"] = len(response.content)
        return response

    return respond
