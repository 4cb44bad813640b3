"""Simulated questions, each with the topic or the kind of formula that it was made from."""

import random

SCRIPTS = {
    "Latin": (0x61, 26, " "),
    "Cyrillic": (0x430, 32, " "),
    "Arabic": (0x627, 19, " "),
    "Devanagari": (0x915, 36, " "),
    "Thai": (0xE01, 46, ""),
    "Chinese": (0x4E00, 2000, ""),
}
"""The first letter, the number of letters, and what comes between words."""

_COMMON_WORDS, _TOPIC_WORDS = 300, 8
_FORMULAS = (
    "#v + # = #",
    "#v = #",
    "#(v + #) = #",
    "#v + # = #v + #",
    "v/# = #",
    "#/# + #/#",
    "#/# × #/#",
    "v^2 + #v + # = 0",
)
_INSTRUCTIONS = ("Solve", "Work out the answer:", "What is the solution of", "Find the value.", "")


def word_bank(size: int, topics: int, script: str = "Latin", seed: int = 0) -> tuple[list[str], list[int]]:
    """Each has 5 made-up words of its topic among 25 common ones."""
    draw = random.Random(seed)
    first, letters, gap = SCRIPTS[script]

    def words(count: int) -> list[str]:
        lengths = draw.choices(range(2, 4) if letters > 100 else range(3, 11), k=count)
        return ["".join(chr(first + draw.randrange(letters)) for _ in range(length)) for length in lengths]

    common, own = words(_COMMON_WORDS), [words(_TOPIC_WORDS) for _ in range(topics)]
    frequencies = [1 / rank for rank in range(1, _COMMON_WORDS + 1)]
    labels = [place % topics for place in range(size)]
    chosen = (draw.sample(own[topic], 5) + draw.choices(common, frequencies, k=25) for topic in labels)
    return [gap.join(draw.sample(each, len(each))) for each in chosen], labels


def formula_bank(size: int, seed: int = 0) -> tuple[list[str], list[int]]:
    """Its numbers, variable and instruction are drawn at random."""
    draw = random.Random(seed)

    def question(formula: str) -> str:
        signs = formula.replace("v", draw.choice("xyn"))
        filled = "".join(str(draw.randint(2, 60)) if sign == "#" else sign for sign in signs)
        return f"{draw.choice(_INSTRUCTIONS)} {filled}".strip()

    labels = [place % len(_FORMULAS) for place in range(size)]
    return [question(_FORMULAS[label]) for label in labels], labels
