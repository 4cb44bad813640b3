"""Files to take away. Each `…_file` function yields bytes as it goes, which `save` writes to a path."""

from studentmodels.exporting.board_csv import to_csv
from studentmodels.exporting.delimited import save
from studentmodels.exporting.kc_models import kc_model_file, pairs_file, q_matrix_file, template_file
from studentmodels.exporting.latex import to_latex
from studentmodels.exporting.student_steps import predictions_file, student_steps_file

__all__ = [
    "kc_model_file",
    "pairs_file",
    "predictions_file",
    "q_matrix_file",
    "save",
    "student_steps_file",
    "template_file",
    "to_csv",
    "to_latex",
]
