import importlib.util
import sys
from pathlib import Path
from types import ModuleType


def load_baseline(script: Path) -> ModuleType:
    """The SciPy script that speed and accuracy are measured against. It is not part of this project."""
    spec = importlib.util.spec_from_file_location("scipy_baseline", script)
    if spec is None or spec.loader is None:
        raise ValueError(f"{script} is not a Python script.")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def fit_with_folds(baseline: ModuleType, steps: object) -> None:
    baseline.evaluate(baseline.build_design(steps), baseline.draw_folds(steps))
