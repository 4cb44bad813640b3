"""Proof that the checks can fail: each kind of harm is done to a sound installation, and must be reported."""

from kcboard import data_folder


def unnoticed_harm(trial):
    site, accepted = trial.site, trial.uploaders.accepted
    (changed,), (lost,) = site.sql("SELECT rows_file FROM registry_version ORDER BY dataset_id DESC LIMIT 2")
    ids = [id_ for (id_,) in site.sql("SELECT id FROM registry_dataset ORDER BY id LIMIT 2")]
    of_dataset = "kc_model_id = (SELECT max(id) FROM registry_kcmodel WHERE dataset_id = {})"
    site.sql(f"UPDATE evaluation_run SET students = students + 1 WHERE {of_dataset.format(ids[0])}")
    site.sql(f"DELETE FROM evaluation_run WHERE {of_dataset.format(ids[1])}")
    site.sql("UPDATE jobs_job SET state = 'failed' WHERE id = (SELECT max(id) FROM jobs_job)")
    (site.files / changed).write_bytes((site.files / changed).read_bytes() + b"\0")
    (site.files / lost).unlink()
    (site.files / "planted").touch()
    (site.data / data_folder.INCOMING / "forgotten").touch()
    accepted.extend([10**9, accepted[0]])
    with site.web.output.open("a") as log:
        log.write(f"Token {site.web.token}\n")
    (newest,) = site.sql("SELECT max(id) FROM registry_dataset")[0]
    expected = [
        f"Dataset {ids[0]} differs from the undisturbed run in its board",
        f"Dataset {ids[1]} differs from the undisturbed run in its board",
        f"Dataset {newest} differs from the undisturbed run in its stored files",
        "outnumber imports and results by 1",
        "is failed",
        f"{lost} is missing",
        "planted is stray",
        "forgotten was left",
        "was accepted, and is gone",
        "was given to 2 uploads",
        "The log has: Token",
    ]
    reported = "\n".join(trial.faults())
    return [f"No check reported “{words}”." for words in expected if words not in reported]
