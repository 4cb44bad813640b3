"""What must hold once the work has ended. Each function returns the faults that it finds, in words."""

import hashlib
import re
from collections import Counter, defaultdict

from kcboard import data_folder

_FILES = """
    SELECT id, 'upload', file FROM registry_dataset
    UNION ALL SELECT dataset_id, 'rows', rows_file FROM registry_version
    UNION ALL SELECT dataset_id, 'steps', steps_file FROM registry_version
    UNION ALL SELECT dataset_id, 'students', students_file FROM registry_version
    UNION ALL SELECT dataset_id, 'model ' || name, file FROM registry_kcmodel
    UNION ALL SELECT run.dataset_id, statistical_model || ' of ' || coalesce(model.name, fingerprint),
        estimates_file FROM evaluation_run run LEFT JOIN registry_kcmodel model ON model.id = kc_model_id
        WHERE finished_at IS NOT NULL
"""


def figures(board):
    """A board's rows, without what tells two uploads of one log apart."""
    return [
        {key: value for key, value in row.items() if key not in ("id", "run_id")} for row in board["results"]
    ]


def outcomes(site):
    """By dataset: the name of its log, its board, and the checksum of each of its stored files."""
    stored = defaultdict(list)
    for dataset, role, name in site.sql(_FILES):
        path = site.files / name
        stored[dataset].append((role, path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest()))
    return {
        dataset: (
            log,
            {"board": figures(site.board(dataset)), "stored files": sorted(stored[dataset], key=str)},
        )
        for dataset, log in site.sql("SELECT id, file_name FROM registry_dataset")
    }


def wrong_results(site, accepted, undisturbed):
    """`accepted` has the ids that uploads were given. A dataset whose answer was lost must be whole too."""
    found = outcomes(site)
    faults = [f"Dataset {id_} was accepted, and is gone." for id_ in set(accepted) - found.keys()]
    faults += [
        f"Id {id_} was given to {count} uploads." for id_, count in Counter(accepted).items() if count > 1
    ]
    return faults + [
        f"Dataset {dataset} differs from the undisturbed run in its {part}: "
        + _first_difference(outcome[part], undisturbed[log][part])
        for dataset, (log, outcome) in found.items()
        for part in outcome
        if outcome[part] != undisturbed[log][part]
    ]


def _first_difference(found, expected):
    if len(found) != len(expected):
        return f"{len(found)} entries, not {len(expected)}"
    one, other = next(pair for pair in zip(found, expected, strict=True) if pair[0] != pair[1])
    if isinstance(one, dict):
        one, other = ({key: row[key] for key in one if one[key] != other[key]} for row in (one, other))
    return f"{one}, not {other}"


def unfinished_jobs(site):
    jobs = site.sql("SELECT id, state, error FROM jobs_job WHERE state <> 'done'")
    (needless,) = site.sql(
        "SELECT (SELECT count(*) FROM jobs_job) - (SELECT count(*) FROM registry_dataset)"
        " - (SELECT count(*) FROM evaluation_run WHERE finished_at IS NOT NULL)"
    )[0]
    faults = [f"Job {id_} is {state}. {error}" for id_, state, error in jobs]
    return faults + [f"Jobs outnumber imports and results by {needless}."] * bool(needless)


def stray_or_missing_files(site):
    referenced, stored = (
        {name for _, _, name in site.sql(_FILES)},
        {path.name for path in site.files.iterdir()},
    )
    temporary = [path for path in (site.data / data_folder.INCOMING).rglob("*") if path.is_file()]
    return [
        *(f"The stored file {name} is stray." for name in stored - referenced),
        *(f"The stored file {name} is missing." for name in referenced - stored),
        *(f"The temporary file {path.name} was left." for path in temporary if path.suffix != ".lock"),
    ]


def bad_log_lines(log, secrets):
    lines = [line for line in log.splitlines() if not line.startswith("    http://")]  # Printed, not logged.
    unwanted = re.compile("|".join(map(re.escape, ["Traceback", "?key=", *secrets])))
    return [f"The log has: {line}" for line in lines if unwanted.search(line)][:10]
