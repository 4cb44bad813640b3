"""Read tutor logs and KC models, and evaluate them. Needs no server."""

from studentmodels.comparison.pair import compare
from studentmodels.conformance import check_student_model
from studentmodels.curves import learning_curves, overall_curve, steps_at_point
from studentmodels.data.kc_model import KCModel
from studentmodels.data.log import Log
from studentmodels.data.samples import sample_fields, take_sample
from studentmodels.editing.drafts import fit_draft
from studentmodels.editing.edits import apply_edits
from studentmodels.editing.new_steps import edit_accepting, suggest_kcs
from studentmodels.elo import EloSettings, elo_study
from studentmodels.errors import InputError
from studentmodels.external import observations_file, score_predictions
from studentmodels.fitting.contract import Fitted, Likelihood, StudentModel, Traits
from studentmodels.models import register
from studentmodels.practice.report import practice_report
from studentmodels.ranking.agreement import agreement_table, metric_agreement
from studentmodels.ranking.agreement_averages import average_agreement, average_picks, pick_matches
from studentmodels.ranking.batch import compare_student_models, evaluate_models
from studentmodels.ranking.leaderboard import rank_models
from studentmodels.ranking.proposing import propose_kc_models
from studentmodels.ranking.uncertainty import paired_difference
from studentmodels.reading import ColumnMapping, Limits, add_kc_models, add_texts, preview_log, read_log
from studentmodels.runs.evaluation import evaluate
from studentmodels.runs.full_fit import fit_afm
from studentmodels.runs.result import Result
from studentmodels.runs.values import model_values
from studentmodels.takeaway.model import fit_model, load_model, model_of
from studentmodels.text.grouping import group_texts
from studentmodels.versions.appending import append_log
from studentmodels.versions.changes import kc_changes, log_changes
from studentmodels.versions.scoring import score_on_new_rows
from studentmodels.warming import warm_up

__all__ = [
    "ColumnMapping",
    "EloSettings",
    "Fitted",
    "InputError",
    "KCModel",
    "Likelihood",
    "Limits",
    "Log",
    "Result",
    "StudentModel",
    "Traits",
    "add_kc_models",
    "add_texts",
    "agreement_table",
    "append_log",
    "apply_edits",
    "average_agreement",
    "average_picks",
    "check_student_model",
    "compare",
    "compare_student_models",
    "edit_accepting",
    "elo_study",
    "evaluate",
    "evaluate_models",
    "fit_afm",
    "fit_draft",
    "fit_model",
    "group_texts",
    "kc_changes",
    "learning_curves",
    "load_model",
    "log_changes",
    "metric_agreement",
    "model_of",
    "model_values",
    "observations_file",
    "overall_curve",
    "paired_difference",
    "pick_matches",
    "practice_report",
    "preview_log",
    "propose_kc_models",
    "rank_models",
    "read_log",
    "register",
    "sample_fields",
    "score_on_new_rows",
    "score_predictions",
    "steps_at_point",
    "suggest_kcs",
    "take_sample",
    "warm_up",
]
