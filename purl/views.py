from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from purl import names, resolution
from purl.location import reader_of
from purl.rights import Access


@require_safe
@never_cache
def resolve(request: HttpRequest, urn: str) -> HttpResponse:
    name = names.find(urn)
    if name is None:
        return render(request, "purl/unknown.html", {"urn": urn}, status=404)
    name = resolution.edition(name)
    if name.access == Access.WITHDRAWN:
        return render(request, "purl/withdrawn.html", {"name": name}, status=410)
    # Staff count as readers here: the replay origin has no session and would turn them away.
    copy = resolution.choose(name, reader_of(request.META))
    if copy is None:
        return render(request, "purl/held.html", {"name": name})
    # Not `redirect()`: it would re-encode a URL that must stay as it was captured.
    return HttpResponse(status=302, headers={"Location": copy.url})
