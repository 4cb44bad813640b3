import csv
import io


def test_the_page_the_download_and_the_api_agree(signed_in, api, dataset):
    model = dataset.kc_models.get(name="True")
    answer = api.get(f"/api/kc-models/{model.pk}/values/").json()
    steepest = max(answer["results"], key=lambda row: row["slope"])
    assert answer["log_likelihood"] == model.runs.get().figures.log_likelihood

    page = signed_in.get(f"/kc-models/{model.pk}/values/?ordering=-slope")
    assert page.context["rows"][0][0] == steepest["kc"]
    assert f"± {steepest['slope_se']:.3f}" in page.text
    assert (
        signed_in.get(f"/kc-models/{model.pk}/values/?q={steepest['kc'].upper()}").context["rows"]
        == page.context["rows"][:1]
    )

    text = signed_in.get(f"/kc-models/{model.pk}/proficiencies.csv").getvalue().decode()
    students = api.get(f"/api/kc-models/{model.pk}/proficiencies/").json()["results"]
    assert [float(row["proficiency"]) for row in csv.DictReader(io.StringIO(text))] == [
        row["proficiency"] for row in students
    ]


def test_an_unfitted_model_says_so(signed_in, add_models):
    model = add_models("Mine").kc_models.get()
    assert "not been fitted" in signed_in.get(f"/kc-models/{model.pk}/values/").text
    assert "not been fitted" in signed_in.get(f"/kc-models/{model.pk}/values.csv", follow=True).text
