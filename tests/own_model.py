"""The example of `docs/reference/own-model.md`, so that the tests use the code that readers see."""

import re
from pathlib import Path

SOURCE = re.findall(
    r"```python\n(.*?)```",
    (Path(__file__).parents[1] / "docs/reference/own-model.md").read_text("utf-8"),
    re.S,
)[0]
_names = {"__name__": __name__}
exec(SOURCE, _names)
KCAverage, KCRates = _names["KCAverage"], _names["KCRates"]
