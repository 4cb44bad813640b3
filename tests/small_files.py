"""A tiny simulated log, and KC model files for it."""

import random

from django.core.files.uploadedfile import SimpleUploadedFile

STEPS = 6
_STEP_HEADINGS = "Problem Hierarchy\tProblem Name\tStep Name"


def log_file(name="tiny.txt"):
    """12 students try 6 steps twice. It has the KC model `Parity`."""
    chance = random.Random(0)
    lines = [f"Anon Student Id\t{_STEP_HEADINGS}\tProblem View\tFirst Attempt\tKC (Parity)"]
    lines += [
        f"s{student}\tUnit 1\tp\tstep{step}\t{view}\t{chance.choice(['correct', 'incorrect'])}\tkc{step % 2}"
        for student in range(12)
        for view in (1, 2)
        for step in range(STEPS)
    ]
    return text_file("\n".join(lines) + "\n", name)


def kc_file(model="Thirds", problem="p", steps=STEPS):
    lines = [f"{_STEP_HEADINGS}\tKC ({model})"]
    lines += [f"Unit 1\t{problem}\tstep{step}\tkc{step % 3}" for step in range(steps)]
    return text_file("\n".join(lines) + "\n", "models.txt")


def text_file(text, name):
    return SimpleUploadedFile(name, text.encode())


ANSWERS = [
    ("who", "place", "reply", "ok", "took"),
    *(
        (
            f"s{student}",
            f"place{item}",
            *(("7", str(student % 2)) if item != student % 4 else ("-1", "0")),
            "1500",
        )
        for student in range(8)
        for item in range(4)
    ),
]
OWN_MAPPING = {
    "student": "who",
    "item": "place",
    "outcome": "ok",
    "duration": "took",
    "duration_unit": "ms",
    "skip_column": "reply",
    "skip_value": "-1",
}


def own_log_file():
    """A log of no known layout, in which each of 8 students skips one of 4 items."""
    return text_file("".join(",".join(row) + "\n" for row in ANSWERS), "answers.csv")
