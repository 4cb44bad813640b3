import pytest

from tests.stored.folders import ARCHIVES, answer, unpack


def assert_holds(now, recorded, where):
    """Later releases may add keys."""
    if isinstance(recorded, dict):
        for key, value in recorded.items():
            assert_holds(now[key], value, f"{where} {key}")
    elif isinstance(recorded, list):
        for item, value in zip(now, recorded, strict=True):
            assert_holds(item, value, where)
    else:
        assert now == (pytest.approx(recorded) if isinstance(recorded, float) else recorded), where


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda archive: archive.name)
def test_a_released_data_folder_opens_with_its_figures(archive, laptop):
    recorded = unpack(archive, laptop)
    laptop.environment["KCBOARD_WORKERS"] = "0"
    laptop.start()
    assert recorded["datasets/1/leaderboard/"]["results"]
    for path, figures in recorded.items():
        assert_holds(answer(laptop, path), figures, path)
