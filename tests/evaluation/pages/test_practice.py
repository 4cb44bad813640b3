import io
import re

import pandas as pd
import pytest
from django.test import Client

from evaluation.datasets import uploads
from evaluation.practice.service import ROLES
from evaluation.runs import asking
from registry import sharing
from registry.models import Role
from tests.small_files import text_file
from tests.studentmodels.test_practice import COURSE, STUCK, answers

HOSTILE = "=<b>over</b>"


@pytest.fixture
def report(owner, run_jobs):
    """A dataset, and the address of its report."""
    frame = answers(COURSE, 0, students=160, stuck=5).replace({"kc": {"over": HOSTILE}})
    dataset = uploads.create_dataset(owner, text_file(frame.to_csv(index=False), "log.csv"))
    run_jobs()
    return dataset, f"/kc-models/{dataset.kc_models.get(name='kc').pk}/practice/"


def test_pages_downloads_and_the_api_agree(signed_in, api, report, run_jobs, monkeypatch):
    dataset, address = report
    monkeypatch.setattr("evaluation.runs.learning._MOST_ROWS_UNNOTICED", 1000)
    opening = signed_in.get(address, headers={"Accept": "text/html"}).text
    assert ("data-live" in opening, "Cut practice" in opening, "Add practice" in opening) == (
        True,
        True,
        False,
    )
    page, answer = signed_in.get(address), api.get(f"/api{address}").json()
    assert [(each["action"], each["kc"]) for each in answer["advice"]] == [("cut", HOSTILE), ("add", "under")]
    assert answer["advice"][1]["text"] in page.text
    assert "data-live" not in signed_in.get(address, headers={"Accept": "text/html"}).text
    assert HOSTILE not in page.text
    assert page.context["rows"] == answer["results"]
    assert (
        signed_in.get(f"{address}?ordering=-stopped_short&q=ER").context["rows"] == answer["results"][1::-1]
    )

    for table in ROLES:
        saved = pd.read_csv(io.BytesIO(signed_in.get(f"{address}{table}.csv?threshold=0.7").getvalue()))
        path = "" if table in ("kcs", "advice") else f"{table}/"
        answer = api.get(f"/api{address}{path}?threshold=0.7").json()
        given = pd.DataFrame(answer["advice" if table == "advice" else "results"])
        numbers = given.select_dtypes("number").columns
        pd.testing.assert_frame_equal(saved[numbers], given[numbers], check_dtype=False)
        assert set(saved["statistical_model"]) == {"afm"}
        assert HOSTILE not in saved.to_numpy()

    assert "not been fitted with PFA" in signed_in.get(f"{address}?statistical_model=pfa").text
    asking.fit_board(dataset, "pfa")
    run_jobs()
    assert "By PFA’s estimate" in signed_in.get(f"{address}?statistical_model=pfa").text
    assert api.get(f"/api{address}steps/?statistical_model=pfa").json()["statistical_model"] == "afm"
    for threshold in ("80", "nan", "high"):
        assert signed_in.get(f"{address}?threshold={threshold}").status_code == 400
        assert api.get(f"/api{address}?threshold={threshold}").status_code == 400


def test_a_band_of_kcs_is_named_after_its_members(signed_in, report, monkeypatch):
    monkeypatch.setattr("studentmodels.practice.heat_map.MOST_KCS", 4)
    monkeypatch.setattr("studentmodels.practice.heat_map.BANDS", 2)
    page = signed_in.get(f"{report[1]}students/")
    assert sorted(", ".join(band.members for band in page.context["columns"]).split(", ")) == sorted(
        {*COURSE, HOSTILE} - {"over"}
    )
    assert "KCs 1–4: <bdi>under, " in page.text
    assert HOSTILE not in page.text


def test_an_editor_zooms_to_a_student_and_a_viewer_has_fixed_thresholds(signed_in, api, report, outsider):
    dataset, address = report
    bands = signed_in.get(f"{address}students/?threshold=0.7").context["map_rows"]
    assert (len(bands), bands[0][0].label) == (27, "Students 1–6")
    zoomed = signed_in.get(f"{address}students/{bands[0][0].zoom}")
    assert sorted(heading.label for heading, _ in zoomed.context["map_rows"][:5]) == STUCK
    assert f'href="{address}students/3/?threshold=0.7"' in zoomed.text
    cells = [cell for _, row in zoomed.context["map_rows"] for cell in row if cell[0]]
    assert {(int(text) >= 70, "shade-4" in look) for text, look in cells} == {(True, True), (False, False)}
    assert len(signed_in.get(f"{address}students/?students=900-2&kcs=x").context["map_rows"]) == 27

    found = signed_in.post(f"{address}students/?threshold=0.7", {"student": "s002"})
    assert found["Location"] == f"{address}students/3/?threshold=0.7"
    own = signed_in.get(found["Location"])
    listed = api.get(f"/api{address}mastery/?student_number=3&threshold=0.7").json()["results"]
    assert {row["kc"]: sum(row["answers"]) for row in own.context["rows"]} == {
        row["kc"]: row["correct"] for row in listed
    }
    assert "more than chance explains" in own.text
    (in_map,) = (row for heading, row in zoomed.context["map_rows"] if heading.label == "s002")
    in_list = re.findall(r"</th>\s*<td [^>]*>(\d+)%", own.text)
    assert sorted(in_list) == sorted(text for text, _ in in_map if text)
    assert (
        "no student “nobody”"
        in signed_in.post(f"{address}students/", {"student": "nobody"}, follow=True).text
    )
    assert signed_in.get(f"{address}students/161/").status_code == 404
    assert (
        "listed, 5 do so on more KCs than chance explains" in signed_in.get(f"{address}wheel-spinning/").text
    )

    sharing.share(dataset, outsider.username, Role.VIEWER)
    viewer = Client()
    viewer.force_login(outsider)
    usual = f"{address}?threshold=0.85"
    assert viewer.get(usual).context["rows"] == signed_in.get(usual).context["rows"]
    for fine in (address, f"/api{address}", f"{address}kcs.csv"):
        assert viewer.get(f"{fine}?threshold=0.851").status_code == 403
