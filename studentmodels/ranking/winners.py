"""What the board of all student models shows, in a sentence for each group."""

from collections import defaultdict
from collections.abc import Sequence

from studentmodels.fitting.figures import ONE_OUTCOME
from studentmodels.fitting.schemes import NEXT_ANSWER
from studentmodels.fitting.scoring import CONSTANT
from studentmodels.models import STEP_AVERAGE
from studentmodels.ranking.earned import is_earned
from studentmodels.ranking.leaderboard import BY_NEXT_ANSWER, Row, run_title
from studentmodels.ranking.leads import Contender, ErrorsOf
from studentmodels.ranking.uncertainty import FEWEST_UNITS, SIGNIFICANCE, paired_difference
from studentmodels.support.wording import counted


def with_findings(rows: list[Row], contenders: Sequence[Contender], errors_of: ErrorsOf) -> list[Row]:
    """`rows_with_leads`' rows, each with the `finding` of its group."""
    groups = defaultdict(list)
    for row, contender in zip(rows, contenders, strict=True):
        groups[row["fingerprint"]].append(Contender(contender.key, row))
    findings = {fingerprint: _finding(group, errors_of) for fingerprint, group in groups.items()}
    return [row | {"finding": findings[row["fingerprint"]]} for row in rows]


def _finding(group: list[Contender], errors_of: ErrorsOf) -> str:
    """The sentence on which run wins this group. It is empty until the step average has an earned rival."""
    if group[0].row["one_outcome"]:
        return ONE_OUTCOME
    earned = [
        each for each in group if each.row[BY_NEXT_ANSWER] is not None and is_earned(each.row, BY_NEXT_ANSWER)
    ]
    line = next((each for each in earned if each.row["statistical_model"] == STEP_AVERAGE.name), None)
    if not line or len(earned) < 2:
        return ""
    best = min(earned, key=lambda each: (each.row[BY_NEXT_ANSWER], each.key))
    errors, constant = (errors_of(best.key, name) for name in (NEXT_ANSWER.name, CONSTANT))
    assert errors
    assert constant
    lead = paired_difference(constant.squared_errors, *errors, seed=best.row["seed"])
    if lead is None:
        return f"It takes {FEWEST_UNITS} students to say whether any model wins."
    # On coin flips the step average learns noise, so that a model which learns less would beat it.
    if lead.estimate <= 0 or lead.p_value * len(earned) > SIGNIFICANCE:
        rate = best.row[BY_NEXT_ANSWER] + lead.estimate
        chance = f", a gap that chance could explain among {len(earned)} runs" if lead.estimate > 0 else ""
        return (
            "No model is shown to predict the next answer better than the overall success rate does. "
            f"That has an RMSE of {rate:.4f}, and {run_title(best.row)} has "
            f"{best.row[BY_NEXT_ANSWER]:.4f}{chance}."
        )
    if best is line:
        return f"No model beats the step average, whose next-answer RMSE is {line.row[BY_NEXT_ANSWER]:.4f}."
    return _over_the_line(best.row, line.row, [each.row for each in earned if each not in (best, line)])


def _over_the_line(best: Row, line: Row, others: list[Row]) -> str:
    gap, low, high = (line[f"{name}_{NEXT_ANSWER.name}"] for name in ("gap", "gap_low", "gap_high"))
    interval = f"95% interval {low:z.4f} to {high:.4f}"
    figures = f"{best[BY_NEXT_ANSWER]:.4f}, {gap:.4f} below the step average's ({interval})"
    told_apart = f"told_apart_{NEXT_ANSWER.name}"
    if not line[told_apart]:
        return (
            f"No model is shown to beat the step average. {run_title(best)} has the lowest next-answer RMSE, "
            f"{figures}{', which chance could explain among this many runs' if low > 0 else ''}."
        )
    close = sum(row[told_apart] is False and row[f"gap_high_{NEXT_ANSWER.name}"] > 0 for row in others)
    rivals = f" {counted(close, 'other run')} cannot be told from it." if close else ""
    return f"{run_title(best)} predicts the next answer best. Its RMSE is {figures}.{rivals}"
