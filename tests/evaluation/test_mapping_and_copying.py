"""Mappings, reports of what matched, Step IDs and copied KC models, through the API and the pages."""

import io
import json

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from evaluation.datasets import uploads
from registry import contents
from registry.models import Dataset, KCModel
from studentmodels.reading import Limits
from tests.small_files import ANSWERS, OWN_MAPPING, kc_file, log_file, own_log_file, text_file


@pytest.fixture
def imported(owner, run_jobs):
    def create(file=None, user=owner):
        dataset = uploads.create_dataset(user, file or log_file())
        run_jobs()
        return Dataset.objects.get(pk=dataset.pk)

    return create


def test_the_api_takes_a_mapping_with_the_upload(api, run_jobs):
    created = api.post("/api/datasets/", {"file": own_log_file(), "mapping": json.dumps(OWN_MAPPING)}).json()
    run_jobs(1)
    answer = api.get(f"/api/datasets/{created['id']}/").json()
    assert (answer["status"], answer["students"], answer["steps"]) == ("ready", 8, 4)
    assert answer["mapping"] == OWN_MAPPING


@pytest.mark.parametrize("text", ["{", "[]", '{"pupil": "a"}', '{"item": 1}', '{"item": "\\u0000"}'])
def test_a_bad_mapping_is_refused_at_once(api, text):
    response = api.post("/api/datasets/", {"file": own_log_file(), "mapping": text})
    assert (response.status_code, list(response.json()["by_field"])) == (400, ["mapping"])
    assert not Dataset.objects.exists()


def test_a_failed_log_is_previewed_and_imported_again(api, imported, run_jobs):
    url = f"/api/datasets/{imported(own_log_file()).pk}/"
    assert api.get(url).json()["status"] == "failed"
    preview = api.get(f"{url}preview/", {"mapping": '{"item": "place"}'}).json()
    assert (preview["headings"], preview["rows"][0], preview["layout"]) == (*map(list, ANSWERS[:2]), None)
    assert preview["proposal"]["item"] == "place"
    assert api.post(f"{url}import/", {"mapping": OWN_MAPPING}, format="json").json()["status"] == "importing"
    run_jobs(1)
    assert api.get(url).json().items() >= {"status": "ready", "error": "", "rows": 32}.items()


def test_the_page_asks_before_importing_even_plain_headings(api, run_jobs):
    assert api.post("/datasets/new/", {"file": log_file()}).url.count("/") == 3
    file = text_file("student,item,correct\n" + "".join(f"s{n},a,{n % 2}\n" for n in range(9)), "a.csv")
    url = api.post("/datasets/new/", {"file": file}).url
    run_jobs()
    assert url.endswith("/columns/")
    assert not Dataset.objects.get(name="a").version
    columns = api.get(url).context["columns"]
    assert columns == [("student", ["Student"]), ("item", ["Item"]), ("correct", ["Outcome"])]


def test_the_form_needs_no_script(api, run_jobs):
    url = api.post("/datasets/new/", {"file": own_log_file()}).url
    assert ("reply", ["Skip column"]) in api.post(url, OWN_MAPPING | {"refresh": ""}).context["columns"]
    assert api.post(url, OWN_MAPPING | {"item": "absent"}).status_code == 400
    assert Dataset.objects.get().status == "failed"
    assert "cannot be both" in api.post(url, OWN_MAPPING | {"outcome": "place"}).text
    board = api.post(url, OWN_MAPPING).url
    run_jobs(1)
    assert contents.load_log(Dataset.objects.get()).column("skipped").sum() == 8
    assert ("Unit of duration", "milliseconds") in api.get(f"{board}imports/").context["choices"]


def test_a_known_layout_keeps_all_but_what_was_changed(api, imported, run_jobs):
    lines = ["Anon Student Id\tLevel (Unit)\tProblem Name\tStep Name\tTime\tOutcome\tKC (A)"]
    lines += [
        f"s\tu\tp\t{step}\t{day}/2024 10:00\tCORRECT\tk" for step, day in (("a", "03/04"), ("b", "04/03"))
    ]
    dataset = imported(text_file("\n".join(lines), "dates.txt"))
    assert dataset.status == "failed"
    url = f"/datasets/{dataset.pk}/columns/"
    api.post(url, api.get(url).context["form"].initial | {"matrix": "", "day_first": "True"})
    run_jobs(1)
    dataset.refresh_from_db()
    log = contents.load_log(dataset)
    assert (dataset.mapping, log.column("step").tolist()) == ({"day_first": True}, [1, 0])
    assert log.steps["hierarchy"].to_pylist() == ["Unit u"] * 2


def test_another_sheet_is_shown_before_it_is_imported(api, run_jobs):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for sheet, rows in ((book.active, [("a", "b", "c"), (1, 2, 3)]), (book.create_sheet("Log"), ANSWERS)):
        for row in rows:
            sheet.append(row)
    book.save(saved)
    url = api.post("/datasets/new/", {"file": SimpleUploadedFile("a.xlsx", saved.getvalue())}).url
    assert api.post(url, {"sheet": "Log"}).context["preview"].headings == ANSWERS[0]
    api.post(url, OWN_MAPPING | {"sheet": "Log", "sheet_shown": "Log"})
    run_jobs(1)
    assert Dataset.objects.get().rows == 32


def test_a_dataset_with_no_upload_has_no_original_and_no_columns(api, imported):
    pk = imported().pk
    Dataset.objects.update(file="")
    assert api.get(f"/api/datasets/{pk}/original/").status_code == 404
    assert api.get(f"/datasets/{pk}/columns/").status_code == 404
    assert "sample" in api.get(f"/api/datasets/{pk}/preview/").json()["detail"]
    assert "sample" in api.post(f"/api/datasets/{pk}/import/", {"mapping": "{}"}).json()["detail"]
    assert "144 rows read" in api.get(f"/datasets/{pk}/imports/").text


def test_the_server_applies_the_limits(api, imported, settings):
    dataset = imported()
    settings.READING_LIMITS = Limits(rows=5)
    assert "limit" in imported().job.error
    assert "limit" in api.post(f"/api/datasets/{dataset.pk}/kc-models/", {"file": kc_file()}).json()["detail"]


def test_what_matched_and_what_did_not(api, imported):
    file = text_file(kc_file(steps=3).read().decode() + "Unit 1\tp\t<b>gone\tkc\n", "models.txt")
    upload = api.post(f"/api/datasets/{imported().pk}/kc-models/", {"file": file}).json()
    ((row,), (model,)) = upload["unmatched_rows"], upload["kc_models"]
    assert (upload["unmatched_count"], row["line"], model["matched_steps"]) == (1, 5, 3)
    steps = api.get(f"/api/kc-models/{model['id']}/steps-without-kc/?offset=1&limit=1").json()
    assert steps["steps"] == [{"hierarchy": "Unit 1", "problem": "p", "name": "step4", "text": None}]
    assert (steps["count"], api.get(steps["next"]).json()["next"]) == (3, None)
    page = api.get(f"/kc-model-uploads/{upload['id']}/?page=x")
    assert [step[-1] for step in page.context["steps"]] == ["step3", "step4", "step5"]
    assert "&lt;b&gt;gone" in page.text


def test_the_kind_settles_an_ambiguous_file_even_before_the_import(api, owner, run_jobs):
    def file():
        return text_file("item,hard\nplace0,1\nplace1,0\n", "marks.csv")

    created = api.post("/api/datasets/", {"file": own_log_file(), "mapping": json.dumps(OWN_MAPPING)}).json()
    url = f"/api/datasets/{created['id']}/kc-models/"
    api.post(url, {"file": file(), "kind": "q-matrix"})
    run_jobs()
    assert "kind" in api.post(url, {"file": file()}).json()["detail"]
    api.post(f"/datasets/{created['id']}/kc-models/new/", {"file": file(), "kind": "columns"})
    added = KCModel.objects.exclude(upload=None).values_list("name", "matched_steps")
    assert list(added) == [("marks", 1), ("hard", 2)]


def test_step_ids_are_retained_for_a_later_file_with_ids_alone(imported):
    dataset = imported()
    named = "Step ID\tProblem Name\tStep Name\tKC (A)\n{0}\tp\tstep{1}\tk\n"
    for step_id, step in (("abc", 0), ("def", 1)):
        uploads.add_kc_models(dataset, text_file(named.format(step_id, step), "a.txt"))
    later = uploads.add_kc_models(dataset, text_file("Step ID\tKC (B)\nabc\tx\ndef\ty\n", "b.txt"))
    assert later.kc_models.get().matched_steps == 2
    assert contents.load_log(dataset).steps["step_id"].to_pylist() == ["abc", "def", *[None] * 4]


def test_copies_keep_their_authors_and_figures_and_outlive_the_source(api, imported, run_jobs):
    source = imported()
    uploads.add_kc_models(source, kc_file(), author="Ada")
    run_jobs()
    target, ids = imported(), [source.kc_models.get(name=name).pk for name in ("Parity", "Thirds")]
    upload = api.post(f"/api/datasets/{target.pk}/kc-models/copy/", {"kc_models": ids}, format="json").json()
    assert [(each["name"], each["author"]) for each in upload["kc_models"]] == [
        ("Parity-2", ""),
        ("Thirds", "Ada"),
    ]
    assert api.get(f"/api/kc-model-uploads/{upload['id']}/original/").status_code == 404
    expected = KCModel.objects.get(pk=ids[1]).runs.get().figures.aic
    api.delete(f"/api/datasets/{source.pk}/")
    run_jobs()
    assert target.kc_models.get(name="Thirds").runs.get().figures.aic == expected


def test_the_page_copies_the_ticked_models(api, imported):
    source, target = imported(), imported()
    model = uploads.add_kc_models(source, kc_file()).kc_models.get()
    url = f"/datasets/{target.pk}/kc-models/copy/?source={source.pk}"
    assert list(api.get(url).context["form"].initial["kc_models"]) == [model]
    assert api.post(url, {}).status_code == 400
    assert "Copy from tiny" in api.post(url, {"kc_models": [model.pk]}, follow=True).text


def test_nothing_is_copied_from_a_dataset_that_the_user_cannot_see(api, imported, outsider):
    theirs, mine = imported(user=outsider), imported()
    chosen = {"kc_models": [theirs.kc_models.first().pk]}
    assert api.post(f"/api/datasets/{mine.pk}/kc-models/copy/", chosen).status_code == 400
    assert (
        api.post(f"/datasets/{mine.pk}/kc-models/copy/?source={theirs.pk}", chosen).context["sources"] == []
    )
    assert mine.kc_models.count() == 3
