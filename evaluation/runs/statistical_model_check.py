"""Keeps a page or a download from giving AFM's answer to an address that asks for another."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from evaluation.runs.afm_only import PARAMETER, is_afm_only, require_afm
from studentmodels import InputError
from studentmodels.models import EVERY_MODEL, student_model


class StatisticalModelCheck(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Callable, *arguments: Any) -> HttpResponse | None:
        route = request.resolver_match.route if request.resolver_match else ""
        if route.startswith("api/"):  # It refuses in JSON.
            return None
        check = require_afm if is_afm_only(route) else student_model
        is_board = route == "datasets/<int:pk>/" or "leaderboard" in route or "student-models" in route
        try:
            for asked in filter(None, request.GET.getlist(PARAMETER)):
                if not (asked.lower() == EVERY_MODEL and is_board):
                    check(asked)
        except InputError as error:
            return render(request, "pages/statistical_model_refused.html", {"problem": error}, status=400)
        return None
