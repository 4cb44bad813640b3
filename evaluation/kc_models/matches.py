"""The page that shows how a file of KC models, or a copy, met a dataset's steps."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from registry import contents
from registry.access import visible_part
from registry.models import KCModelUpload

_STEPS_PER_PAGE = 200
_PARTS = {"hierarchy": "Hierarchy", "problem": "Problem", "name": "Step", "text": "Text"}


@require_safe
def report(request: HttpRequest, pk: int) -> HttpResponse:
    upload = visible_part(request, KCModelUpload.objects.all(), pk)
    total = upload.dataset.steps or 0
    models = [(model, total - (model.matched_steps or 0)) for model in upload.kc_models.all()]
    context = {"dataset": upload.dataset, "upload": upload, "models": models}
    if incomplete := [model for model, missing in models if missing]:
        shown = next((each for each in incomplete if str(each.pk) == request.GET.get("model")), incomplete[0])
        steps = contents.load_steps_without_kc(shown)
        page = Paginator(range(len(steps)), _STEPS_PER_PAGE).get_page(request.GET.get("page"))
        listed = steps.slice((page.number - 1) * _STEPS_PER_PAGE, _STEPS_PER_PAGE).to_pylist()
        parts = [part for part in _PARTS if any(step.get(part) for step in listed)]
        context |= {
            "shown": shown,
            "page": page,
            "headings": [_PARTS[part] for part in parts],
            "steps": [[step[part] or "" for part in parts] for step in listed],
        }
    return render(request, "pages/matches.html", context)
