"""Every route, with the least role that may read it. A route that is not listed here fails the walk."""

from django.urls import get_resolver

from registry.models import Role

ANYONE, SIGNED_IN = "anyone", "signed in"

_LISTED = {
    ANYONE: """
        sign-in/  account/reset/  account/reset/<uidb64>/<token>/  health/  api/schema/  api/docs/
    """,
    SIGNED_IN: """
        sign-out/  account/  account/tokens/<int:pk>/revoke/  account/password/
        datasets/new/  agreement/  queue/  api/datasets/  api/agreement/  api/queue/
    """,
    Role.PUBLIC: r"""
        /  datasets/<int:pk>/  datasets/<int:pk>/leaderboard.tex
        ^datasets/(?P<pk>[0-9]+)/leaderboard\.(?P<extension>csv|json)$
        kc-models/<int:pk>/  kc-models/<int:pk>/curves/  kc-models/<int:pk>/provenance/
        external-analyses/<int:pk>/  datasets/<int:pk>/student-models/  runs/<int:pk>/  api/runs/<int:pk>/
        api/datasets/<int:pk>/  api/datasets/<int:pk>/kc-models/  api/datasets/<int:pk>/external-analyses/
        api/datasets/<int:pk>/leaderboard/  api/datasets/<int:pk>/leaderboard/csv/
        api/datasets/<int:pk>/leaderboard/json/  api/datasets/<int:pk>/leaderboard/latex/
        api/kc-models/<int:pk>/  api/kc-models/<int:pk>/fits/  api/kc-models/<int:pk>/children/
        api/kc-models/<int:pk>/curves/  api/kc-models/<int:pk>/curves/steps/
        datasets/<int:pk>/versions/  api/datasets/<int:pk>/versions/
        api/kc-models/<int:pk>/provenance/  api/external-analyses/<int:pk>/
    """,
    Role.VIEWER: """
        datasets/<int:pk>/proposals/  proposals/<int:pk>/  api/datasets/<int:pk>/proposals/
        api/proposals/<int:pk>/  api/proposals/<int:pk>/stop/  api/proposals/<int:pk>/retry/
        datasets/<int:pk>/compare/  datasets/<int:pk>/searches/  datasets/<int:pk>/elo/  searches/<int:pk>/
        elo-studies/<int:pk>/  elo-studies/<int:pk>/items/  elo-studies/<int:pk>/table.csv
        elo-studies/<int:pk>/difficulties.csv
        kc-models/<int:pk>/values/  kc-models/<int:pk>/values.csv  kc-models/<int:pk>/export/
        kc-models/<int:pk>/export/q-matrix/  kc-models/<int:pk>/export/pairs/
        api/datasets/<int:pk>/compare/  api/datasets/<int:pk>/compare/kcs/
        api/datasets/<int:pk>/compare/steps/  api/datasets/<int:pk>/compare/curves/
        api/datasets/<int:pk>/searches/  api/searches/<int:pk>/  api/searches/<int:pk>/curves/
        api/searches/<int:pk>/stop/  api/datasets/<int:pk>/elo-studies/  api/elo-studies/<int:pk>/
        api/elo-studies/<int:pk>/items/  api/elo-studies/<int:pk>/table.csv
        api/elo-studies/<int:pk>/difficulties.csv  api/elo-studies/<int:pk>/stop/
        api/elo-studies/<int:pk>/retry/  api/searches/<int:pk>/retry/
        api/kc-models/<int:pk>/values/  api/kc-models/<int:pk>/steps-without-kc/
        api/kc-models/<int:pk>/export/q-matrix/  api/kc-models/<int:pk>/export/pairs/
        kc-models/<int:pk>/practice/  kc-models/<int:pk>/practice/steps/
        kc-models/<int:pk>/practice/advice.csv  kc-models/<int:pk>/practice/kcs.csv
        kc-models/<int:pk>/practice/steps.csv  api/kc-models/<int:pk>/practice/
        api/kc-models/<int:pk>/practice/steps/  api/kc-models/<int:pk>/practice/advice.csv
        api/kc-models/<int:pk>/practice/kcs.csv  api/kc-models/<int:pk>/practice/steps.csv
    """,
    Role.EDITOR: """
        datasets/<int:pk>/texts/  datasets/<int:pk>/texts/remove/  api/datasets/<int:pk>/texts/
        proposals/<int:pk>/stop/  proposals/<int:pk>/delete/  api/datasets/<int:pk>/proposal-options/
        datasets/<int:pk>/retry/  datasets/<int:pk>/retry/<int:job_id>/  datasets/<int:pk>/cancel/
        datasets/<int:pk>/cancel/<int:job_id>/  datasets/<int:pk>/imports/  datasets/<int:pk>/columns/
        datasets/<int:pk>/edit/  datasets/<int:pk>/kc-models/new/  datasets/<int:pk>/kc-models/copy/
        datasets/<int:pk>/export/  datasets/<int:pk>/export/original/  datasets/<int:pk>/export/template/
        datasets/<int:pk>/export/kc-models/  datasets/<int:pk>/export/student-steps/
        datasets/<int:pk>/samples/  datasets/<int:pk>/samples/new/  datasets/<int:pk>/observations.csv
        datasets/<int:pk>/external-analyses/new/  runs/<int:pk>/predictions/
        runs/<int:pk>/tables/<slug:table>.csv  api/runs/<int:pk>/predictions/
        api/runs/<int:pk>/tables/<slug:table>.csv  api/datasets/<int:pk>/fits/outdated/
        api/datasets/<int:pk>/compare-student-models/
        datasets/<int:pk>/versions/new/  datasets/<int:pk>/versions/withdraw/  datasets/<int:pk>/changes/
        api/datasets/<int:pk>/versions/unimported/  api/datasets/<int:pk>/changes/
        runs/<int:pk>/model/  api/runs/<int:pk>/model/  api/runs/<int:pk>/predict/
        kc-model-uploads/<int:pk>/  kc-model-uploads/<int:pk>/delete/
        kc-models/<int:pk>/edit/  kc-models/<int:pk>/delete/  kc-models/<int:pk>/editor/
        kc-models/<int:pk>/export/kc-model/  kc-models/<int:pk>/export/student-steps/
        kc-models/<int:pk>/proficiencies/  kc-models/<int:pk>/proficiencies.csv
        kc-models/<int:pk>/practice/students/  kc-models/<int:pk>/practice/students/<int:student_number>/
        kc-models/<int:pk>/practice/wheel-spinning/  kc-models/<int:pk>/practice/students.csv
        kc-models/<int:pk>/practice/mastery.csv  kc-models/<int:pk>/practice/wheel-spinning.csv
        api/kc-models/<int:pk>/practice/students/  api/kc-models/<int:pk>/practice/mastery/
        api/kc-models/<int:pk>/practice/wheel-spinning/  api/kc-models/<int:pk>/practice/students.csv
        api/kc-models/<int:pk>/practice/mastery.csv  api/kc-models/<int:pk>/practice/wheel-spinning.csv
        external-analyses/<int:pk>/edit/  external-analyses/<int:pk>/delete/
        searches/<int:pk>/stop/  searches/<int:pk>/delete/
        elo-studies/<int:pk>/stop/  elo-studies/<int:pk>/delete/  elo-studies/<int:pk>/skills.csv
        api/datasets/<int:pk>/cancel/  api/datasets/<int:pk>/retry/  api/datasets/<int:pk>/fits/
        api/datasets/<int:pk>/import/  api/datasets/<int:pk>/preview/  api/datasets/<int:pk>/original/
        api/datasets/<int:pk>/kc-models/copy/  api/datasets/<int:pk>/kc-model-uploads/
        api/datasets/<int:pk>/export/template/  api/datasets/<int:pk>/export/kc-models/
        api/datasets/<int:pk>/export/student-steps/  api/datasets/<int:pk>/observations/
        api/datasets/<int:pk>/samples/  api/datasets/<int:pk>/samples/filters/
        api/datasets/<int:pk>/samples/preview/  api/datasets/<int:pk>/search-options/
        api/datasets/<int:pk>/elo-options/  api/datasets/<int:pk>/compare/refit/
        api/kc-models/<int:pk>/deletion/  api/kc-models/<int:pk>/proficiencies/
        api/kc-models/<int:pk>/export/kc-model/  api/kc-models/<int:pk>/export/student-steps/
        api/kc-models/<int:pk>/draft/  api/kc-models/<int:pk>/suggested-splits/
        api/kc-models/<int:pk>/suggested-kcs/
        api/kc-model-uploads/<int:pk>/  api/kc-model-uploads/<int:pk>/original/
        api/external-analyses/<int:pk>/original/  api/elo-studies/<int:pk>/skills.csv
    """,
    Role.OWNER: """
        datasets/<int:pk>/delete/  datasets/<int:pk>/sharing/  datasets/<int:pk>/sharing/remove/
        datasets/<int:pk>/sharing/publish/  datasets/<int:pk>/sharing/dismiss/
        api/datasets/<int:pk>/deletion/  api/datasets/<int:pk>/sharing/
        datasets/<int:pk>/versions/<int:number>/delete/  api/datasets/<int:pk>/versions/<int:number>/
        api/datasets/<int:pk>/sharing/<str:user>/
    """,
}
LEAST_ROLES = {route: role for role, routes in _LISTED.items() for route in routes.split()}


def least_role(route, method):
    if (route, method) == ("api/datasets/<int:pk>/", "DELETE"):
        return Role.OWNER
    role = LEAST_ROLES[route]
    return role if method == "GET" or not isinstance(role, Role) else max(role, Role.EDITOR)


def routes_of(patterns=None, prefix=""):
    """Each route that the site has, with its view."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern)
        if hasattr(pattern, "url_patterns"):
            yield from routes_of(pattern.url_patterns, route)
        else:
            yield route or "/", pattern.callback
