"""A result's methods, as a paragraph for a paper."""

from collections.abc import Mapping, Sequence
from typing import Any

from studentmodels.data.dates import dates_in_words
from studentmodels.fitting.contract import Traits
from studentmodels.fitting.figures import Figures
from studentmodels.fitting.schemes import CLASSIC_SCHEMES, FUTURE, NEXT_ANSWER, SCHEMES
from studentmodels.ranking.earned import caveat_of
from studentmodels.runs.estimates import Estimates
from studentmodels.support.wording import counted, listed

_MOST_VALUES_NAMED = 5


def methods_text(
    figures: Figures,
    estimates: Estimates,
    *,
    dataset: str,
    rows: int,
    version: int = 1,
    citation: str = "",
    filters: Sequence[Mapping[str, Any]] = (),
    how_found: str = "",
    names_values: bool = True,
) -> str:
    """`rows` counts the log's, graded or not. `how_found` tells of the search or the texts behind the model.

    `filters` has the `keep`, `drop` and `dates` of each sample taken on the way from the log to these rows.
    Their values, such as the names of classes, are only counted unless `names_values`. Students always are.
    """
    subject = (
        "a student model" if figures.kcs is None else f"the knowledge-component (KC) model “{figures.name}”"
    )
    of_version = f"version {version} of " * (version > 1)
    sentences = [
        f"We evaluated {subject} on {of_version}the dataset “{dataset}” with KCBoard {figures.version}.",
        _sample(filters, _MOST_VALUES_NAMED if names_values else 0),
        *_observations(figures, rows),
        estimates.whole.describe(),
        "" if figures.parameters is None else f"The model had {counted(figures.parameters, 'parameter')}.",
        *_cross_validation(figures, estimates, estimates.student_model.traits),
        figures.notes["aic"] if figures.one_outcome else "",
        figures.notes.get("converged", ""),
        estimates.student_model.traits.citation,
        how_found,
        caveat_of(figures.as_row()),
        f"Data source: {' '.join(citation.split())}" if citation.strip() else "",
    ]
    return " ".join(filter(None, sentences))


def _sample(filters: Sequence[Mapping[str, Any]], most_named: int) -> str:
    clauses = [
        f"{verb} the rows of {_chosen(field, list(values), most_named)}"
        for each in filters
        for key, verb in (("keep", "keeps only"), ("drop", "leaves out"))
        for field, values in each.get(key, {}).items()
        if values
    ]
    clauses += [
        f"keeps only the rows {dates_in_words(each['dates'])}" for each in filters if each.get("dates")
    ]
    return f"The dataset is a sample that {listed(clauses)}." if clauses else ""


def _chosen(field: str, values: Sequence[str], most_named: int) -> str:
    values = sorted(set(values))
    if field == "student":
        return counted(len(values), "selected student")
    if len(values) > most_named:
        return f"{counted(len(values), 'selected value')} of {field}"
    return f"{field} {' or '.join(f'“{value}”' for value in values)}"


def _observations(figures: Figures, rows: int) -> list[str]:
    counts = {
        "with no graded outcome": rows - figures.observations - figures.rows_without_kc,
        "without a KC": figures.rows_without_kc,
    }
    left_out = " and ".join(f"{counted(count, 'row')} {why}" for why, count in counts.items() if count)
    kcs = counted(figures.kcs or 0, "KC")
    return [
        "An observation was a student's first attempt at a step in one view of a problem, "
        "with hint requests counted as incorrect.",
        f"The analysis covered {counted(figures.observations, 'observation')} of "
        f"{counted(figures.students, 'student')}{f' and {kcs}' if figures.kcs else ''}"
        f"{left_out and ', after leaving out '}{left_out}.",
    ]


def _cross_validation(figures: Figures, estimates: Estimates, traits: Traits) -> list[str]:
    scored = [scheme for scheme in SCHEMES.values() if figures.scores.get(scheme.name)]
    if not scored:
        return ["The data were too few to cross-validate."]
    dealt = dict.fromkeys(scheme.held_out for scheme in scored if scheme is not FUTURE)
    held_out = [f"{units} ({len(estimates.folds[units])} folds)" for units in dealt]
    in_turn = "each of the following in turn: " * (len(dealt) > 1)
    return [
        f"We cross-validated by holding out {in_turn}{listed(held_out)}. Folds were dealt at random with "
        f"seed {figures.seed}, and errors were pooled over all held-out observations."
        if dealt
        else "",
        "Next-answer figures predict each held-out student's answers in order, from that student's earlier "
        "answers only." * (NEXT_ANSWER in scored),
        "Future figures predict the last 30% of each student's answers from one fit to the rest."
        * (FUTURE in scored),
        *(
            f"With {scheme.held_out} held out, no held-out observation had a trained KC, so that error says "
            "nothing about the KCs."
            for scheme in CLASSIC_SCHEMES
            if getattr(figures, f"trained_{scheme.name}") == 0
        ),
        *(
            figures.notes.get(f"rmse_{scheme.name}", "")
            for scheme in CLASSIC_SCHEMES
            if scheme.allows(traits) and scheme not in scored
        ),
        "The model used each held-out student's earlier outcomes." * traits.uses_outcomes,
    ]
