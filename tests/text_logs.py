"""A simulated log with no KC model, whose questions' wording tells their skills."""

import math
import random

_SKILLS = {
    "What is the area of a circle whose radius is {}?": -2.0,
    "Solve for x: x + {} < 30": 0.0,
    "Round {}.4 to the nearest whole number.": 1.5,
}
_ITEMS = {f"q{number}": list(_SKILLS)[number % len(_SKILLS)] for number in range(24)}
TEXTS = {item: wording.format(number) for number, (item, wording) in enumerate(_ITEMS.items())}


def questions():
    return "Item,Text\n" + "".join(f"{item},<p>{text}</p>\n" for item, text in TEXTS.items())


def answers():
    chance, lines = random.Random(0), ["student,item,correct"]
    for student in range(30):
        for done, item in enumerate(chance.sample(list(_ITEMS), len(_ITEMS))):
            logit = _SKILLS[_ITEMS[item]] + 0.05 * done
            lines.append(f"s{student},{item},{int(chance.random() < 1 / (1 + math.exp(-logit)))}")
    return "\n".join(lines) + "\n"
