import re
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from scipy.special import expit

from evaluation.boards.pages import back
from evaluation.boards.work import WorkSummary, work_of
from evaluation.datasets import deletion
from evaluation.versions import changes, importing
from evaluation.web.editing import delete_page
from evaluation.web.forms import errors_as_messages, errors_on, file_field, form_for, go_to, show_form
from evaluation.web.public import open_if_published
from registry import rates
from registry.access import version_numbered, visible_dataset
from registry.models import Role
from studentmodels import InputError
from studentmodels.models import AFM
from studentmodels.versions.appending import ADD, ALL_NEW, REPEATED, REPLACE

_MODES = {ADD: "More rows", REPLACE: "Everything so far"}
_OVERLAPS = {ALL_NEW: "No, every row is new", REPEATED: "Yes, it repeats some earlier rows"}
_LEADING_ROWS = 12


class DataForm(forms.Form):
    file = file_field("Log", "In the same layout as the first")
    mode = forms.ChoiceField(
        label="The file holds",
        choices=_MODES,
        initial=ADD,
        help_text="More rows are added, and any that are already there count once. "
        "Everything so far replaces the old rows.",
    )


class UntimedDataForm(DataForm):
    overlap = forms.ChoiceField(
        label="If it holds more rows, are some already there?",
        choices={"": "Choose"} | _OVERLAPS,
        required=False,
        help_text="Needed where the log or the file has no times or attempt ids to tell that by, "
        "or where the times have changed. Scripts call this “overlap”.",
    )


@open_if_published
@require_safe
def versions(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = visible_dataset(request, pk, Role.PUBLIC)
    listed = list(dataset.visible_versions.select_related("upload").reverse())
    return render(request, "versions/list.html", {"dataset": dataset, "versions": listed})


def add_data(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = visible_dataset(request, pk)
    if dataset.is_demo and "demo" in request.POST:
        with errors_as_messages(request):
            importing.add_demo_week(dataset)
        return redirect("dataset-changes", pk)
    # A file that failed may have lacked the times that the log has.
    may_ask = dataset.version and (
        importing.asks_overlap(dataset) or dataset.version_uploads.filter(version=None)
    )
    form = form_for(request, UntimedDataForm if may_ask else DataForm)
    if form.is_valid():
        with errors_on(form, "file"):
            rates.count_upload(request.user)
            importing.add_data(dataset, **form.cleaned_data)
            return go_to(request, reverse("dataset-changes", args=[pk]))
    context = {"dataset": dataset, "objection": importing.objection_to_adding(dataset)}
    return show_form(
        request, "versions/new.html", form, back_url=reverse("dataset-detail", args=[pk]), **context
    )


@require_POST
def withdraw_data(request: HttpRequest, pk: int) -> HttpResponse:
    deletion.delete_unimported_data(visible_dataset(request, pk))
    return back(request, reverse("dataset-detail", args=[pk]))


def delete_version(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    dataset = visible_dataset(request, pk, Role.OWNER)
    version, list_url = version_numbered(dataset, number), reverse("dataset-versions", args=[pk])
    with errors_as_messages(request):
        return delete_page(
            request,
            "versions/delete.html",
            lambda: deletion.delete_version(version),
            f"version {number}",
            list_url,
            dataset=dataset,
            version=version,
            deletion=deletion.version_deletion(version),
        )
    return redirect(list_url)


@require_http_methods(["GET", "HEAD", "POST"])
def what_changed(request: HttpRequest, pk: int) -> HttpResponse:
    """Posting asks for the comparison of the rows. While a file is being added, it shows that."""
    dataset = visible_dataset(request, pk, only_reads=True)
    arriving = WorkSummary([each for each in work_of(dataset, AFM.name) if each.kind == "version"], 0)
    context: dict[str, Any] = {"dataset": dataset, "work": arriving, "pending": bool(arriving.unfinished)}
    if not arriving.unfinished:
        try:
            earlier = changes.earlier_version(dataset, request.GET.get("since"))
            if request.method == "POST":
                changes.compare_again(dataset, earlier)
                return redirect(request.get_full_path())
            chosen = re.fullmatch("[0-9]{1,18}", request.GET.get("kc_model", ""))
            found = changes.changes_of(dataset, earlier, chosen and int(chosen[0]))
            context |= _shown(found, request.GET.get("show") == "all")
            context["others"] = dataset.visible_versions.filter(number__lt=found.version).reverse()
        except InputError as error:
            context["problem"] = error
    return render(request, "versions/changes.html", context)


def _shown(found: changes.Changes, shows_all: bool) -> dict[str, Any]:
    """At first: the leading rows, and the models without KCs, which are the lines to beat."""
    first_group = [row for row in found.new_rows if row["group"] == 1]
    leading = first_group[:_LEADING_ROWS] + [row for row in first_group[_LEADING_ROWS:] if not row["name"]]
    scores, ranks = (found.new_rows, found.ranks) if shows_all else (leading, found.ranks[:_LEADING_ROWS])
    for kc in found.kcs:
        for when in ("before", "after"):
            logit = kc[f"intercept_{when}"]
            kc[f"start_{when}"] = "–" if logit is None else f"{expit(logit):.0%}"
    return {
        "changes": found,
        "pending": found.pending,
        "scores": scores,
        "ranks": ranks,
        "has_groups": any(
            row[f"group_{when}"] not in (1, None) for row in ranks for when in ("before", "after")
        ),
    }


urlpatterns = [
    path("datasets/<int:pk>/versions/", versions, name="dataset-versions"),
    path("datasets/<int:pk>/versions/new/", add_data, name="dataset-add-data"),
    path("datasets/<int:pk>/versions/withdraw/", withdraw_data, name="dataset-withdraw-data"),
    path("datasets/<int:pk>/versions/<int:number>/delete/", delete_version, name="dataset-delete-version"),
    path("datasets/<int:pk>/changes/", what_changed, name="dataset-changes"),
]
