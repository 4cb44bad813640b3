"""What “Try it out” on /api/docs/ sends."""

import re

import pytest
from django.db import transaction

from evaluation.datasets import uploads
from evaluation.versions.importing import add_data
from registry.credentials import Kind, issue, tokens_of
from tests.external_analyses import add_coin_flips
from tests.small_files import STEPS, kc_file, log_file, text_file


def test_a_session_does_not_answer_for_a_revoked_token(client, owner):
    client.force_login(owner)
    token = issue(owner, Kind.API_TOKEN)

    def statuses():
        headers = ({"Authorization": value} for value in (token, f"Token {token}"))
        return [client.get("/api/datasets/", headers=each).status_code for each in headers]

    assert statuses() == [200, 200]
    tokens_of(owner).delete()
    assert statuses() == [401, 401]


def timed_log():
    heading, *rows = log_file().read().decode().splitlines()
    lines = [f"{row}\t2020-01-01 10:{at // 60:02}:{at % 60:02}" for at, row in enumerate(rows)]
    return text_file("\n".join([f"{heading}\tFirst Transaction Time", *lines, ""]), "timed.txt")


@pytest.mark.one_database
def test_every_example_body_is_accepted(api, owner, outsider, run_jobs):
    dataset = uploads.create_dataset(owner, timed_log())
    run_jobs()
    dataset.refresh_from_db()
    add_data(dataset, timed_log(), "replace")
    run_jobs()
    dataset.refresh_from_db()
    model, coin = dataset.kc_models.get(name="Single-KC"), add_coin_flips(dataset)
    ids = {"datasets": dataset.pk, "kc-models": model.pk, "runs": model.runs.get().pk}
    ids["external-analyses"] = coin.pk
    texts = "Step,Text\n" + "".join(f"step{step},Add {step}\n" for step in range(STEPS))
    files = {
        "datasets": timed_log(),
        "versions": timed_log(),
        "kc-models": kc_file(),
        "texts": text_file(texts, "texts.csv"),
        "external-analyses": text_file(coin.file.read().decode(), "coin.csv"),
    }
    schema, refused, tried = api.get("/api/schema/?format=json").json(), {}, 0
    for path, operations in schema["paths"].items():
        parts = path.strip("/").split("/")
        for method, operation in operations.items():
            if not (bodies := operation.get("requestBody", {}).get("content")):
                continue
            if "application/json" in bodies:
                body, kind = bodies["application/json"]["example"], "json"
            else:
                name = bodies["multipart/form-data"]["schema"]["$ref"].rpartition("/")[2]
                fields = schema["components"]["schemas"][name]["properties"]
                body = {name: field["example"] or "" for name, field in fields.items() if "example" in field}
                body, kind = body | {"file": files[parts[-1]]}, "multipart"
            with transaction.atomic():
                url = path.format(id=ids[parts[1]], user=outsider)
                response = getattr(api, method)(url, body, format=kind)
                transaction.set_rollback(True)
            tried += 1
            if response.status_code >= 400:
                refused[parts[-1]] = response.json()["detail"]
    assert tried > 25
    # These are refused for what this dataset holds, and not for the form of their bodies.
    causes = {"refit": "need no refit|KC model", "import": "later versions", "copy": "KC model"}
    assert refused.keys() == causes.keys()
    assert {
        name: refused[name] for name, cause in causes.items() if not re.search(cause, refused[name])
    } == {}
