"""Timings as the lines of a Markdown table."""

from benchmarks.harness import Timing

HEADING = (
    "| Feature | Interface | Input | Time | Reference | Its time | Reference ÷ ours | Peak memory |\n"
    "|---|---|---|--:|---|--:|--:|--:|"
)


def line(timing: Timing) -> str:
    compared = ["", "", ""]
    if timing.reference_seconds is not None:
        ratio = _ratio(timing.reference_seconds / timing.seconds)
        compared = [timing.reference, _duration(timing.reference_seconds), ratio]
    cells = [timing.feature, timing.interface, timing.input, _duration(timing.seconds), *compared]
    return f"| {' | '.join(cells)} | {_memory(timing)} |"


def _ratio(ratio: float) -> str:
    return f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.2f}"


def _duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def _memory(timing: Timing) -> str:
    if timing.peak_bytes is None:
        return ""
    shown, theirs = f"{timing.peak_bytes / 1e9:.2f} GB", timing.reference_peak_bytes
    return f"{shown} ({_ratio(timing.peak_bytes / theirs)} × the reference's)" if theirs else shown
