"""Which of a student's skills each answer rests on, in each domain model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from studentmodels.data.kc_model import NO_KC, KCModel
from studentmodels.data.log import Log
from studentmodels.models.elo.answers import Answers
from studentmodels.models.elo.variants import DOMAINS
from studentmodels.support.grouping import Integers, expand_ranges, group_rows


class Paths(NamedTuple):
    """Answer `i` rests on `skills[starts[i]:starts[i + 1]]`, from the root down if they form a path."""

    domain: int
    starts: NDArray[np.uint32]
    skills: NDArray[np.uint32]


@dataclass(frozen=True, eq=False)
class Domain:
    name: str
    paths: Paths
    student_of_skill: Integers
    node_of_skill: Integers
    node_names: pa.Array


def build_domain(name: str, log: Log, answers: Answers, models: Sequence[KCModel] = ()) -> Domain:
    """`models` are the concepts, or the levels from the top."""
    count = len(answers.rows)
    sets = [model.row_sets(log.column("step"))[answers.rows] for model in models]
    if name == "concept":
        sizes, nodes, names = _concepts(models[0], sets[0])
    elif name == "hierarchical":
        sizes, nodes, names = _levels(models, sets)
    else:
        sizes, nodes, names = np.ones(count, np.int32), np.zeros(count, np.int32), pa.array(["All items"])
    students = np.repeat(answers.stream.student.astype(np.int32), sizes)
    skills = group_rows(students, nodes)
    first = skills.first_rows()
    paths = Paths(
        DOMAINS.index(name), np.append(0, np.cumsum(sizes)).astype(np.uint32), skills.of_row.astype(np.uint32)
    )
    return Domain(name, paths, students[first], nodes[first], names)


def _concepts(model: KCModel, sets: Integers) -> tuple[Integers, Integers, pa.Array]:
    """Items with no KC share a concept of their own."""
    starts = np.append(model.set_starts, len(model.set_kcs) + 1)
    sets = np.where(sets == NO_KC, len(starts) - 2, sets)
    sizes = np.diff(starts)[sets]
    nodes = np.append(model.set_kcs, len(model.kcs))[expand_ranges(starts[sets], sizes)]
    return sizes, nodes, pa.array([*model.kcs, "(no KC)"])


def _levels(models: Sequence[KCModel], sets: Sequence[Integers]) -> tuple[Integers, Integers, pa.Array]:
    """A node is a set of KCs under its parent. An item with no KC at a level passes over that level."""
    parent = np.zeros(len(sets[0]), np.int64)
    columns, names = [parent], pa.array(["All items"])
    for model, level in zip(models, sets, strict=True):
        nodes = group_rows(parent, level)
        first = nodes.first_rows()
        labels = [*(" + ".join(kcs) for kcs in model.set_names()), "(no KC)"]
        own = pa.array(labels).take(level[first] % len(model.set_starts))
        columns.append(np.where(level == NO_KC, -1, nodes.of_row + len(names)))
        names = pa.concat_arrays([names, pc.binary_join_element_wise(names.take(parent[first]), own, " › ")])
        parent = np.where(level == NO_KC, parent, columns[-1])
    paths = np.column_stack(columns)
    return (paths >= 0).sum(axis=1), paths[paths >= 0], names
