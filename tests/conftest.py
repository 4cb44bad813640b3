import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("KCBOARD_REAL_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no real data: set KCBOARD_REAL_DATA to its folder")
    return folder.resolve()
