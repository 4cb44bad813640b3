"""The parameters after one pass over every answer."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from studentmodels.data.kc_model import KC_SEPARATOR, KCModel
from studentmodels.data.kc_sets import by_step
from studentmodels.data.log import Log
from studentmodels.data.small_groups import students_in
from studentmodels.models.elo.passes import Pass
from studentmodels.models.elo.skills import Domain
from studentmodels.models.elo.variants import Variant, codes_of
from studentmodels.support.grouping import Integers

Passes = Mapping[str, tuple[Domain, Pass]]


def difficulties_table(
    log: Log, rows: Integers, variants: Sequence[Variant], passes: Passes, groupings: Sequence[KCModel]
) -> pa.Table:
    """`rows` are the log's rows that hold the answers."""
    students = students_in(log.column("step")[rows], log.column("student")[rows])
    answers = passes[variants[0].domain][1].item_answers
    seen, codes = np.flatnonzero(answers), codes_of(variants)
    kcs: list[dict[str, None]] = [{} for _ in seen]
    for grouping in groupings:
        model = by_step(grouping, log)[0]
        names = [*model.set_names(), ()]
        for own, kc_set in zip(kcs, model.assigned[seen].tolist(), strict=True):
            own.update(dict.fromkeys(names[kc_set]))
    steps = log.step_names(seen)
    columns = dict(zip(steps.column_names, steps.columns, strict=True))
    columns |= {"answers": answers[seen].astype(np.int64), "students": students[seen]}
    columns["kcs"] = [KC_SEPARATOR.join(own) for own in kcs]
    return pa.table(
        columns
        | {each.name: passes[each.domain][1].difficulties[seen, codes.index(each.code)] for each in variants}
    )


def skills_table(log: Log, variants: Sequence[Variant], passes: Passes) -> pa.Table:
    """A hierarchical skill is a node's offset: the skill on an item is the sum along its path."""
    tables, codes = [], codes_of(variants)
    for name, (domain, whole) in passes.items():
        if name != "item_average":
            order = np.lexsort((domain.node_of_skill, domain.student_of_skill))
            columns = {
                "student": log.students.take(domain.student_of_skill[order]),
                "domain": pa.repeat(name, len(order)),
                "skill": domain.node_names.take(domain.node_of_skill[order]),
                "answers": whole.skill_answers[order].astype(np.int64),
            }
            own = {
                each.name.partition("/")[2]: whole.skills[order, codes.index(each.code)]
                for each in variants
                if each.domain == name
            }
            tables.append(pa.table(columns | own))
    return pa.concat_tables(tables)
