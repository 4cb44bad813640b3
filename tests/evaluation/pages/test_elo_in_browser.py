"""An Elo study in Chromium, from the upload of a simulated log to its charts."""

import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.browser_pages import follow


def write_answers(path, students=30, items=24):
    random = np.random.default_rng(0)
    student = np.repeat(np.arange(students), items)
    item = np.concatenate([random.permutation(items) for _ in range(students)])
    ease = random.normal(size=students)[student] - random.normal(size=items)[item]
    skipped = random.random(len(item)) < 0.1
    columns = {
        "student": student,
        "place": [f"<b>{'lake' if each < 6 else 'city'} {each}" for each in item],
        "answer": np.where(skipped, -1, item),
        "correct": ((random.logistic(size=len(item)) < ease) & ~skipped).astype(int),
        "qtype": 0,
        "rtime": (5000 * np.exp(random.normal(0, 0.4, len(item)) - 0.3 * ease)).astype(int),
    }
    pd.DataFrame(columns).to_csv(path, index=False)
    concepts = [(name, name[3:7], f"{name[3:7]} group {int(name[8:]) % 2}") for name in set(columns["place"])]
    pd.DataFrame(sorted(concepts), columns=["item", "kind", "group"]).to_csv(
        path.with_name("concepts.csv"), index=False
    )


def test_from_upload_to_charts(page, server, tmp_path):
    write_answers(tmp_path / "answers.csv")
    page.goto("/datasets/new/")
    page.locator("input[type=file]").set_input_files(tmp_path / "answers.csv")
    page.get_by_role("button", name="Upload and evaluate").click()
    expect(page.locator("#board tbody th a")).to_have_count(2)
    follow(page, "Add KC models")
    page.locator("input[type=file]").set_input_files(tmp_path / "concepts.csv")
    page.get_by_role("button", name="Upload and evaluate").click()
    expect(page.locator("#board tbody th a")).to_have_count(4)

    page.get_by_role("link", name="Elo study", exact=True).click()
    page.locator(".analysis-settings summary").click()
    page.get_by_label("α", exact=True).fill("0.4")
    page.get_by_role("button", name="Run the study").click()
    expect(page.locator("#settings")).to_contain_text("α = 0.4, and β tuned")
    expect(page.locator("#elo-board .badge", has_text="baseline")).to_have_count(10)
    expect(page.locator("#findings")).to_contain_text("The highest AUC")
    expect(page.locator("#elo-board tbody tr")).to_have_count(40)
    expect(page.locator(".chart-plot svg")).to_have_count(12)
    expect(page.locator("#speed")).to_contain_text("Faster students are more skilled")
    expect(page.locator("#tree .leaves .node")).to_have_count(4)
    expect(page.locator("#beside-afm tbody tr")).to_have_count(9)

    page.locator("#sort-rmse").click()
    expect(page.locator("#elo-board .group")).to_have_count(5)
    expect(page.locator("#not-comparable")).to_be_hidden()
    page.get_by_label("Metric").select_option("rmse")
    expect(page.get_by_role("figure", name="RMSE by domain model")).to_be_visible()
    expect(page.get_by_role("figure", name="RMSE by time model")).to_be_visible()
    expect(page.locator("#not-comparable")).to_be_visible()

    page.locator("#heat-map .role-mark path").nth(2 * 40 + 10).click(force=True)
    expect(page.locator("#item-status")).to_contain_text(
        "“Basic, no time” and “Item average, threshold time”"
    )
    page.locator("#heat-map").press("ArrowRight")
    expect(page.locator("#item-status")).to_contain_text("“Basic, no time, skips” and")
    page.get_by_label("Highlight items").fill("LAKE")
    expect(page.locator("#item-status")).to_contain_text("6 of 24 items highlighted")
    expect(page.locator("#item-plot text", has_text="<b>lake")).to_have_count(6)

    with page.expect_download() as download:
        page.get_by_role("link", name=re.compile("^Item difficulties")).click()
    assert len(pd.read_csv(download.value.path())) == 24
    page.get_by_role("link", name="Delete study").click()
    page.get_by_role("button", name="Delete study").click()
    expect(page.get_by_text("Deleted the study.")).to_be_visible()
    expect(page.locator("#analyses")).to_have_count(0)
