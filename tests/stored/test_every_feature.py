"""What 0.2.0 stored opens whole. Only addresses and commands are used, so the tables are free to change."""

import re
from contextlib import closing

import psycopg
import pytest

from kcboard.data_folder import DATABASE, FILES
from tests.processes import wait_for
from tests.stored.every_feature import ARCHIVE, BACKUP, CARDS, DUMP, ELO, SEARCH
from tests.stored.folders import unpack
from tests.stored.visits import Visitor, differences, on_shared_variants

UNFINISHED_ANALYSES = {f"/api/{kind}/{number}/" for kind in ("elo-studies", "searches") for number in (2, 3)}


def upgrade_in_place(server):
    if url := server.environment.get("DATABASE_URL"):
        (server.data_folder / DATABASE).unlink()
        with closing(psycopg.connect(url, autocommit=True)) as database:
            database.execute((server.data_folder / DUMP).read_text(encoding="utf-8"))


def restore_the_backup(server):
    released = server.data_folder.rename(server.folder / "released")
    restored = server.run("restore", released / BACKUP)
    assert restored.returncode == 0, restored.stderr


def was_unfinished(address, ids):
    """The busy datasets, and all later ones, had fits that were left for the next release to make."""
    dataset = re.match(r"/api/datasets/(\d+)/", address)
    return int(dataset[1]) >= ids["busy"][0] if dataset else address in UNFINISHED_ANALYSES


@pytest.mark.both_databases
@pytest.mark.parametrize("bring", [upgrade_in_place, restore_the_backup])
def test_a_released_installation_finishes_its_jobs_and_answers_as_before(own_server, bring):
    recorded = unpack(ARCHIVE, own_server)
    bring(own_server)
    # With a broker, a dead worker's jobs are taken back only after half a lease.
    own_server.environment |= {"KCBOARD_WORKERS": "1", "KCBOARD_LEASE_SECONDS": "5"}
    with Visitor(own_server.start()) as visitor:
        visitor.wait_for_jobs()
        changed = [
            difference
            for address, answer in recorded["answers"].items()
            for difference in differences(
                *on_shared_variants(visitor.answer(address), answer),
                address,
                was_unfinished(address, recorded["ids"]),
            )
        ]
        assert not changed, "\n".join(changed[:100])
        check_that_one_click_fills_in_the_new_schemes(visitor, recorded["ids"])
        check_that_stopped_work_resumes(visitor, recorded["ids"])
        check_that_deleted_addresses_stay_empty(visitor, recorded["ids"])

        # A file that the upgrade lost track of would be left.
        for dataset in visitor.api("GET", "datasets/"):
            visitor.api("DELETE", f"datasets/{dataset['id']}/")
        wait_for(lambda: not any((own_server.data_folder / FILES).iterdir()))


def check_that_one_click_fills_in_the_new_schemes(visitor, ids):
    path = f"datasets/{ids['finished']}/"
    before = visitor.api("GET", f"{path}leaderboard/?statistical_model=all")
    assert "Fill them in" in visitor.owner.get(f"/{path}student-models/").text
    assert visitor.api("POST", f"{path}fits/outdated/")["queued"] > before["outdated"] > 0
    visitor.wait_for_jobs()
    after = visitor.api("GET", f"{path}leaderboard/?statistical_model=all")
    rows = {row["run_id"]: row for row in after["results"]}
    assert (after["outdated"], bool(after["results"][0]["finding"])) == (0, True)
    assert all(row["external_id"] or row["rmse_next_answer"] for row in rows.values())
    for old in before["results"]:
        figures = [field for field in ("aic", "rmse_student", "rmse_item", "trained_item") if old[field]]
        assert [rows[old["run_id"]][field] for field in figures] == pytest.approx(
            [old[field] for field in figures], abs=2e-5
        )


def check_that_stopped_work_resumes(visitor, ids):
    assert visitor.owner.get("/").text.count("Needs columns") == 1
    visitor.api("POST", f"datasets/{ids['awaiting']}/import/", mapping=CARDS)
    assert visitor.api("POST", f"datasets/{ids['finished']}/retry/") == {"retried": 1}
    visitor.wait_for_jobs()
    assert visitor.api("GET", f"datasets/{ids['awaiting']}/")["rows"] == 72
    assert {each["status"] for each in visitor.api("GET", f"datasets/{ids['finished']}/searches/")} == {
        "done"
    }


def check_that_deleted_addresses_stay_empty(visitor, ids):
    path = f"datasets/{ids['finished']}/"
    heading, *rows = visitor.owner.get(f"/api/{path}observations/").text.splitlines()
    coin = "\n".join([f"{heading},held_out_student", *(f"{row},0.5" for row in rows)])
    visitor.api("POST", f"{path}external-analyses/", ("coin.csv", coin.encode()), name="New")
    visitor.api("POST", f"{path}elo-studies/", **ELO)
    visitor.api("POST", f"{path}searches/", **SEARCH)
    assert [visitor.answer(f"/api/{path}")["status"] for path in ids["deleted"]] == [404] * 3
