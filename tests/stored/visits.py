"""What a server answers at an address, in a form that can be stored and held against a later release."""

import csv
import hashlib
import io
import json
import re
from contextlib import suppress

import httpx
import pytest

from tests.processes import wait_for

PUBLIC = "public "
"""Before an address, for a visitor who is not signed in."""
_HIDDEN = re.compile(r"<(script|style|svg)\b.*?</\1>|<[^>]*>", re.DOTALL)
_FIGURE = re.compile(r"(?<![\d.])\d[\d,]*\.\d+(?![\d.])")

_NEW_FIELD = r"\w+_(next_answer|future)"


class Visitor:
    """The local owner of a started `Server`, with a token for the API and a session for the pages."""

    def __init__(self, server):
        self.url = server.url
        options = {"base_url": server.url, "trust_env": False, "timeout": 120, "follow_redirects": True}
        self.owner = httpx.Client(headers={"Authorization": f"Token {server.token}"}, **options)
        self.public = httpx.Client(**options)
        self.owner.get(server.sign_in_link).raise_for_status()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.owner.close()
        self.public.close()

    def api(self, method, path, file=None, **fields):
        """`file` is a name and a content."""
        body = {"files": {"file": file}, "data": fields} if file else {"json": fields or None}
        response = self.owner.request(method, f"/api/{path}", **body)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text[:500]}"
        return response.json() if response.content else None

    def wait_for_jobs(self):
        def is_idle():
            queue = self.api("GET", "queue/")
            return not queue["waiting"]["count"] and not queue["running"]["count"]

        # Twice, since a job may move on between the two counts of one answer.
        wait_for(lambda: is_idle() and is_idle(), pause=0.2, slow_down=True)

    def answer(self, address):
        """The status, with JSON as it is, a table by its columns, a page's figures, or a file's hash."""
        response = (self.public if address.startswith(PUBLIC) else self.owner).get(
            address.removeprefix(PUBLIC)
        )
        kind, answer = response.headers.get("Content-Type", ""), {"status": response.status_code}
        if not response.is_success:
            return answer
        if "json" in kind:
            return answer | {"json": json.loads(response.text.replace(self.url, ""))}  # The port varies.
        if "html" in kind:
            # A set, so that a later page may show more, in any order.
            return answer | {"figures": dict.fromkeys(_FIGURE.findall(_HIDDEN.sub(" ", response.text)), True)}
        if address.endswith("/original/"):
            return answer | {"sha256": hashlib.sha256(response.content).hexdigest()}
        if re.search(r"tex/?$", address):
            return answer | {"lines": response.text.splitlines()}
        return answer | {"columns": _columns(response.content.decode("utf-8-sig"))}


def differences(now, recorded, where="", is_fitted_anew=False):
    """Each place where `now` lacks or changes what was recorded. Later releases may add keys.

    What is fitted anew need only agree as closely as two solvers' folds are promised to.
    """
    if isinstance(recorded, dict) and isinstance(now, dict):
        for key, value in _without_best_guesses(recorded).items():
            if key in now:
                yield from differences(
                    _comparable(key, now[key], value), value, f"{where} {key}", is_fitted_anew
                )
            else:
                yield f"{where} lacks {key}"
    elif isinstance(recorded, list) and isinstance(now, list) and len(now) == len(recorded):
        for place, (item, value) in enumerate(zip(now, recorded, strict=True)):
            yield from differences(item, value, f"{where} {place}", is_fitted_anew)
    elif now != (_about(recorded, where, is_fitted_anew) if isinstance(recorded, float) else recorded):
        yield f"{where} is {now!r:.200}, and was {recorded!r:.200}"


def _without_best_guesses(row):
    """As CHANGELOG.md says, `best` no longer lists a figure for which no held-out row had a trained KC."""
    guessed = [key.removeprefix("trained_") for key in row if key.startswith("trained_") and row[key] == 0]
    if not (guessed and "best" in row):
        return row
    dropped = {f"{measure}_{scheme}" for measure in ("rmse", "auc", "log_loss") for scheme in guessed}
    return row | {"best": [field for field in row["best"] if field not in dropped]}


def _about(figure, where, is_fitted_anew):
    # In a small log, an AUC or a p-value moves by far more than the predictions do.
    leeway = 1e-3 if re.search(r" (auc|holm_p)_\w+$", where) else 2e-5
    return pytest.approx(figure, abs=leeway if is_fitted_anew else 1e-7, rel=1e-6)


def on_shared_variants(now, recorded):
    """An Elo study that was left unfinished runs with today's variants, of which there are more.

    They move the ranks, and the intervals and findings that allow for the number of choices, but no figure.
    """
    studies = [answer.get("json") for answer in (now, recorded)]
    if not all(isinstance(each, dict) and "impact" in (each.get("summary") or ()) for each in studies):
        return now, recorded
    known = {row["variant"] for row in studies[1]["results"]}
    if len(studies[0]["results"]) == len(known):
        return now, recorded

    def shared(rows, *moved):
        return [row | dict.fromkeys(moved) for row in rows if row["variant"] in known]

    def narrowed(study):
        summary, impact = study["summary"], study["summary"]["impact"]
        kept = [place for place, each in enumerate(impact["variants"]) if each["variant"] in known]
        spearman = [[impact["spearman"][row][column] for column in kept] for row in kept]
        parts = {
            "impact": {"variants": shared(impact["variants"]), "spearman": spearman},
            "stability": shared(summary["stability"]),
            "effects": shared(summary["effects"], "gain_low", "gain_high", "clear"),
            "findings": summary["findings"][:1],
        }
        return {"json": study | {"results": shared(study["results"], "rank"), "summary": summary | parts}}

    return now | narrowed(studies[0]), recorded | narrowed(studies[1])


def _comparable(key, now, recorded):
    """Lists of fields and of student models may grow, and prose may be reworded if it keeps its numbers."""
    if key in ("best", "unearned") and isinstance(now, list):
        return [each for each in now if each in recorded or not re.fullmatch(_NEW_FIELD, str(each))]
    if key == "lines" and isinstance(now, list):  # LaTeX, whose headings may be reworded.
        headings = recorded.index(r"\toprule") + 1
        return [*now[:headings], recorded[headings], *now[headings + 1 :]]
    if key == "fits":
        return now[: len(recorded)]
    if key in ("note", "methods") and isinstance(now, str):
        return (
            recorded
            if set(re.findall(r"\d[\d,.]*\d", recorded)) <= set(re.findall(r"\d[\d,.]*\d", now))
            else now
        )
    return now


def _columns(text):
    headings, *rows = csv.reader(io.StringIO(text), delimiter="\t" if "\t" in text else ",")
    return {heading: [_cell(heading, row[place]) for row in rows] for place, heading in enumerate(headings)}


def _cell(heading, text):
    if heading == "notes":  # A set of sentences, since PostgreSQL keeps them in another order.
        return dict.fromkeys(filter(None, re.split(r"(?<=\.) ", text)), True)
    with suppress(ValueError):
        return float(text)
    return text
