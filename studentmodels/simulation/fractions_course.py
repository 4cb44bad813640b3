"""The made-up fractions course of the demo: its skills, problems and steps."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from math import gcd


@dataclass(frozen=True)
class Skill:
    name: str
    operation: str
    beta: float
    gamma: float


SCALE_FACTOR = Skill("Find the scale factor", "Divide", 0.2, 0.16)
SCALE = Skill("Scale a numerator", "Multiply", -0.2, 0.09)
COMMON_FACTOR = Skill("Find a common factor", "Work with factors", -0.9, 0.2)
CANCEL = Skill("Cancel a common factor", "Divide", 1.0, 0.1)
COMMON_DENOMINATOR = Skill("Find a common denominator", "Work with factors", -1.5, 0.13)
ADD = Skill("Add like fractions", "Add or subtract", 0.5, 0.17)
SUBTRACT = Skill("Subtract fraction parts", "Add or subtract", 0.1, 0.3)
BORROW = Skill("Subtract with borrowing", "Add or subtract", -1.3, 0.3)
WHOLES = Skill("Subtract whole parts", "Add or subtract", 2.5, 0.02)
MULTIPLY = Skill("Multiply across", "Multiply", 0.6, 0.05)
RECIPROCAL = Skill("Take the reciprocal", "Divide", -1.1, 0.26)

ADDING_UNIT = "Adding and subtracting"
_PROBLEMS_PER_SECTION = 16
_FIRST_BORROWING = 8
_LATER_PROBLEMS = 2
_FRACTIONS = [
    (top, bottom) for bottom in (2, 3, 4, 5, 6, 8) for top in range(1, bottom) if gcd(top, bottom) == 1
]
_PROMPTS = {
    "Scale factor": "By what number was the denominator multiplied?",
    "New numerator": "Multiply the numerator by the scale factor.",
    "Greatest common factor": "What is the largest number that divides both top and bottom?",
    "Lowest terms": "Cancel the common factor, and write the fraction in lowest terms.",
    "Common denominator": "Find the least common multiple of the two denominators.",
    "Rename the fractions": "Multiply each numerator by its scale factor.",
    "Sum": "The fractions are now alike. What is their sum?",
    "Fraction part": "Take one fraction part from the other.",
    "Fraction part, with borrowing": "Borrow a whole, then take one fraction part from the other.",
    "Whole part": "What is left of the whole numbers?",
    "Numerator": "Multiply across to get the numerator of the product.",
    "Denominator": "Multiply across to get the denominator of the product.",
    "Invert the divisor": "Write the reciprocal of the second fraction.",
    "Product": "Multiply across to get the product.",
}


@dataclass(frozen=True)
class Step:
    unit: str
    section: str
    problem: str
    name: str
    skill: Skill
    denominator: int

    @property
    def text(self) -> str:
        return f"{self.problem}. {_PROMPTS[self.name]}"


Problem = list[Step]
_Outline = tuple[str, int, dict[str, Skill]]
"""A problem's name, its denominator, and its steps."""


def sections() -> list[list[Problem]]:
    """In the order of the course."""
    outlines = {
        ("Fraction basics", "Equivalent fractions"): _equivalent(),
        ("Fraction basics", "Simplifying"): _simplifying(),
        (ADDING_UNIT, "Unlike denominators"): _adding(0),
        (ADDING_UNIT, "Mixed numbers"): _mixed_numbers(),
        ("Multiplying and dividing", "Multiplying"): _multiplying(),
        ("Multiplying and dividing", "Dividing"): _dividing(),
    }
    return [_problems(unit, section, problems) for (unit, section), problems in outlines.items()]


def later_problems() -> list[Problem]:
    """Those that the course gains in its second week."""
    return _problems(ADDING_UNIT, "Unlike denominators", _adding(3))[:_LATER_PROBLEMS]


def _problems(unit: str, section: str, outlines: Iterator[_Outline]) -> list[Problem]:
    return [
        [Step(unit, section, problem, name, skill, denominator) for name, skill in steps.items()]
        for problem, denominator, steps in outlines
    ]


def _scaled(offset: int) -> Iterator[tuple[int, int, int]]:
    for number in range(_PROBLEMS_PER_SECTION):
        yield *_FRACTIONS[number % len(_FRACTIONS)], 2 + (number + offset) % 4


def _pairs(offset: int) -> list[tuple[str, str, int]]:
    unlike = [(f"{a}/{b}", f"{c}/{d}", d) for (a, b), (c, d) in combinations(_FRACTIONS, 2) if b != d]
    return unlike[offset::5][:_PROBLEMS_PER_SECTION]


def _equivalent() -> Iterator[_Outline]:
    for top, bottom, factor in _scaled(0):
        steps = {"Scale factor": SCALE_FACTOR, "New numerator": SCALE}
        yield f"Complete {top}/{bottom} = ?/{bottom * factor}", bottom, steps


def _simplifying() -> Iterator[_Outline]:
    for top, bottom, factor in _scaled(1):
        steps = {"Greatest common factor": COMMON_FACTOR, "Lowest terms": CANCEL}
        yield f"Simplify {top * factor}/{bottom * factor}", bottom, steps


def _adding(offset: int) -> Iterator[_Outline]:
    for left, right, bottom in _pairs(offset):
        steps = {"Common denominator": COMMON_DENOMINATOR, "Rename the fractions": SCALE, "Sum": ADD}
        yield f"Add {left} + {right}", bottom, steps


def _mixed_numbers() -> Iterator[_Outline]:
    for number in range(_PROBLEMS_PER_SECTION):
        bottom = (4, 5, 6, 8, 3)[number % 5]
        borrowing = number >= _FIRST_BORROWING
        left, right = (1, bottom - 1) if borrowing else (bottom - 1, 1)
        fraction = {"Fraction part, with borrowing": BORROW} if borrowing else {"Fraction part": SUBTRACT}
        name = f"Subtract {4 + number % 6} {left}/{bottom} - {1 + number % 3} {right}/{bottom}"
        yield name, bottom, fraction | {"Whole part": WHOLES}


def _multiplying() -> Iterator[_Outline]:
    for left, right, bottom in _pairs(1):
        yield f"Multiply {left} × {right}", bottom, {"Numerator": MULTIPLY, "Denominator": MULTIPLY}


def _dividing() -> Iterator[_Outline]:
    for left, right, bottom in _pairs(2):
        yield f"Divide {left} ÷ {right}", bottom, {"Invert the divisor": RECIPROCAL, "Product": MULTIPLY}
