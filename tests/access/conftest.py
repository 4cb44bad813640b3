"""A simulated dataset with one of everything, and a marker wherever only editors may look."""

import random
from dataclasses import dataclass

import pytest
from django.contrib.auth.models import User
from django.test import Client

from evaluation.analyses import service as analyses
from evaluation.datasets import uploads
from evaluation.samples import service as samples
from evaluation.texts.proposing import ProposalSettings
from evaluation.texts.service import add_texts
from evaluation.versions.importing import add_data
from registry import sharing
from registry.models import Dataset, Role
from studentmodels.elo import EloSettings
from studentmodels.search import SearchSettings
from tests.external_analyses import add_coin_flips
from tests.small_files import kc_file, text_file

MARKER, TEXT_MARKER = "zq7marker", "zqexam"


def marked_log():
    """24 students try 6 steps 3 times. Three of them, in a class of their own, go on and try a rare step.

    One student alone meets a marked step, KC and factor. Two more marked steps have a common KC or none.
    """
    chance = random.Random(0)
    lines = [
        "Anon Student Id\tProblem Hierarchy\tProblem Name\tStep Name\tProblem View\tFirst Attempt"
        "\tStep Duration (sec)\tClass\tCondition\tKC (Parity)\tKC (Halves)\tCF (Kind)"
    ]
    for student in range(24):
        is_rare = student < 3
        name, group = MARKER if student == 0 else f"s{student}", f"{MARKER} class" if is_rare else "large"
        steps = [(view, step) for view in range(1, 5 if is_rare else 4) for step in range(6)]
        for view, step in steps + [(1, "-rare"), (2, "-rare")] * is_rare:
            kcs = "rare kc\trare half" if step == "-rare" else f"kc{step % 2}\thalf{step // 3}"
            outcome = "correct" if chance.random() < (0.9 if step in (0, 1, 2) else 0.3) else "incorrect"
            row = [name, "Unit 1", "p", f"step{step}", view, outcome, chance.randint(1, 30), group]
            lines.append("\t".join(map(str, [*row, f"arm{student % 2}", kcs, "usual"])))
    for view in range(1, 9):
        for step, outcome, kcs in (
            ("step", "correct" if view % 2 else "hint", f"{MARKER} kc\t{MARKER} half\t{MARKER} factor"),
            ("hard step", "incorrect", f"kc0\thalf0\t{MARKER} hard factor"),
            ("bare step", "study", "\t\tusual"),
        ):
            lines.append(f"s5\tUnit 1\tp\t{MARKER} {step}\t{view}\t{outcome}\t9\tlarge\tarm1\t{kcs}")
    return text_file("\n".join(lines) + "\n", f"{MARKER}.txt")


def marked_texts():
    """The common steps' texts are for viewers. Those of the steps that few students met are for editors."""
    texts = {f"step{step}": f"{TEXT_MARKER}{'ab'[step // 3]} <i>x < {step}</i>" for step in range(6)}
    texts |= dict.fromkeys(("step-rare", f"{MARKER} step", f"{MARKER} bare step"), f"Secret {MARKER}")
    return text_file(
        "Step,Text\n" + "".join(f"{step},{text}\n" for step, text in texts.items()), f"{MARKER}.csv"
    )


@dataclass
class Lab:
    dataset: Dataset
    ids: dict
    """By the part of a route that names the kind."""
    clients: dict

    def share(self, dataset):
        sharing.share(dataset, "editor", Role.EDITOR)
        sharing.share(dataset, "viewer", Role.VIEWER)

    def add_sample(self):
        return samples.create_sample(
            self.dataset, keep={}, drop={"student": [MARKER], "class": [f"{MARKER} class"]}
        )


@pytest.fixture
def lab(owner, outsider, run_jobs, request):
    """A test that gives it the parameter 2 gets a dataset in its second version."""
    users = {"owner": owner, "outsider": outsider}
    users |= {name: User.objects.create_user(name) for name in ("editor", "viewer")}
    dataset = uploads.create_dataset(owner, marked_log(), name="Fractions")
    run_jobs()
    if getattr(request, "param", 1) == 2:
        dataset.refresh_from_db()
        add_data(dataset, marked_log(), "replace")
        run_jobs()
        dataset.refresh_from_db()
    dataset.refresh_from_db()
    add_texts(dataset, marked_texts())
    file = kc_file()
    file.name = f"{MARKER}-models.txt"
    upload = uploads.add_kc_models(dataset, file)
    analysis = add_coin_flips(dataset)
    type(analysis).objects.update(file_name=f"{MARKER}.csv")
    study, search = (
        analyses.start(dataset, EloSettings()),
        analyses.start(dataset, SearchSettings(start="Parity", honest_gain=False)),
    )
    proposal = analyses.start(dataset, ProposalSettings(most=1))
    run_jobs()
    ids = {
        "datasets": dataset.pk,
        "kc-models": dataset.kc_models.get(name="Parity").pk,
        "searches": search.number,
        "proposals": proposal.number,
    }
    ids |= {"kc-model-uploads": upload.pk, "elo-studies": study.number, "external-analyses": analysis.pk}
    ids["runs"] = dataset.runs.get(kc_model=ids["kc-models"]).pk
    clients = {name: Client() for name in (*users, "anonymous")}
    for name, user in users.items():
        clients[name].force_login(user)
    lab = Lab(dataset, ids, clients)
    lab.share(dataset)
    return lab
