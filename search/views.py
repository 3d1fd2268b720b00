from dataclasses import replace
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from purl.location import reader_of
from search.query import parsing, results


@require_safe
@never_cache
def search(request: HttpRequest) -> HttpResponse:
    typed, as_json = request.GET.get("q", ""), request.GET.get("format") == "json"
    reader = replace(reader_of(request.META), staff=request.user.is_staff)
    context: dict[str, Any] = {"query": typed[: parsing.MAX_LENGTH].replace("\0", " "), "reader": reader}
    if not typed.strip() and not as_json:
        return render(request, "search/search.html", context)
    limit, page = _number(request, "limit", results.PAGE_SIZE), _number(request, "page", 1)
    try:
        found = results.search(typed, reader, limit=limit, page=page)
    except (parsing.BadQuery, results.TooSlow) as error:
        status = 503 if isinstance(error, results.TooSlow) else 400
        if as_json:
            return JsonResponse({"error": str(error)}, status=status)
        return render(request, "search/search.html", context | {"hint": error}, status=status)
    if as_json:
        return JsonResponse(found.as_json())
    pages = Paginator(range(found.total), limit)
    return render(request, "search/search.html", context | {"results": found, "page": pages.get_page(page)})


def _number(request: HttpRequest, name: str, default: int) -> int:
    """Zero for what is no number, which the search then refuses with the range that it takes."""
    try:
        return int(request.GET.get(name) or default)
    except ValueError:
        return 0
