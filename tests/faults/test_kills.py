import pytest

from tests.faults import kills, sabotage


@pytest.mark.slow
def test_nothing_is_lost_to_one_kill_of_each_kind_and_the_checks_can_fail(program, tmp_path):
    program("redis-server")
    program("postgres")
    with kills.trial(tmp_path, seed=0, uploads=8, most_rows=10_000) as trial:
        trial.kill(4)
        assert trial.faults() == []
        assert trial.uploaders.cut_off
        assert sabotage.unnoticed_harm(trial) == []
