"""`qde app` in a real browser. One server, which serves a question model, and one Chromium."""

import http.client
import os
import re
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from tiny import question_rows

from modeling_qde import calibrate, predict
from modeling_qde.words import rank_words

MARKUP = '<img src=x onerror="top.ran=1"> ${top.ran=1} {{value}} **bold**'
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    """The server's temporary folder."""
    return tmp_path_factory.mktemp("app")


@pytest.fixture(scope="module")
def address(question_model, scratch):
    command = [
        sys.executable,
        "-m",
        "modeling_qde",
        "app",
        "--no-browser",
        "--port=0",
        f"--model={question_model}",
    ]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"TMPDIR": str(scratch)}
    ) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()
    assert not list(scratch.glob("qde-app-*"))


@pytest.fixture(scope="module")
def page(address):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_default_timeout(60_000)
        page.asked = []
        page.on("request", lambda request: page.asked.append(request.url))
        page.goto(address)
        yield page


def tab(page, name):
    page.get_by_role("tab", name=name).click()
    return page.get_by_role("tabpanel").filter(visible=True)


def press(panel, button):
    panel.get_by_role("button", name=button).click()
    return panel.frame_locator("iframe").locator("main")


def upload(panel, path):
    # The field shows the file a moment before it tells the server, and only a script can click in between.
    with panel.page.expect_response(
        lambda response: "queue/join" in response.url and path.stem in response.request.post_data
    ):
        panel.locator("input[type=file]").first.set_input_files(path)
    expect(panel.get_by_label("Clear").first).to_be_visible()


def workbook(panel, tmp_path):
    with panel.page.expect_download() as download:
        panel.get_by_text("Download the workbook").click()
    download.value.save_as(path := tmp_path / download.value.suggested_filename)
    return pd.read_excel(path, engine="openpyxl")


def test_words_opens_with_an_example_and_ranks_a_pasted_text(page, tmp_path):
    panel = tab(page, "Words")
    expect(panel.frame_locator("iframe").locator(".passage")).to_contain_text("lighthouse")
    text = f"The farmers were reluctant to leave. {MARKUP}"
    panel.get_by_label("A text, or a word on each line").fill(text)
    expect(press(panel, "Rank the words").locator(".passage")).to_have_text(text)
    expected = rank_words(text=text, l1="es").table
    np.testing.assert_allclose(workbook(panel, tmp_path).prediction, expected.prediction)
    assert page.evaluate("window.ran") is None


def test_the_form_follows_the_model_and_names_a_fault_by_its_field(page, question_model):
    panel = tab(page, "Items")
    item = {"question": "Which planet is closest to the Sun?", "choices": ["Venus", "Mercury"], "key": "B"}
    value = predict([item | {"group": panel.get_by_label("Group").input_value()}], question_model).prediction[
        0
    ]
    expect(press(panel, "Estimate this item")).to_contain_text(f"{value:z.2f} (")
    panel.get_by_label("Key", exact=True).fill("F")
    press(panel, "Estimate this item")
    expect(panel.get_by_role("alert")).to_contain_text(re.compile("^Key: "))


def test_a_file_of_items_is_estimated_once_its_columns_are_named(page, question_model, tmp_path):
    panel, rows = tab(page, "Items"), pd.DataFrame(question_rows(3, 9))[["question", "group"]]
    rows["item_id"] = [MARKUP, "b", "c"]
    rows.rename(columns={"question": "Wording"}).to_csv(path := tmp_path / "secret bank.csv", index=False)
    upload(panel, path)
    press(panel, "Estimate the file")
    fault = panel.get_by_role("alert").filter(has_text="secret bank.csv")
    expect(fault).to_contain_text(re.compile(r"^secret bank.csv.*under “Column names” in More options"))
    panel.get_by_role("button", name="More options").click()
    panel.get_by_label("Column names").fill("question=Wording")
    expect(press(panel, "Estimate the file")).to_contain_text(MARKUP)
    expect(fault).to_have_count(0)
    expected = predict(rows, question_model).prediction
    np.testing.assert_allclose(workbook(panel, tmp_path).prediction, expected, atol=1e-3)
    assert page.evaluate("window.ran") is None


def test_results_show_an_example_and_analyse_an_upload_that_is_not_kept(page, scratch, tmp_path):
    panel, rng = tab(page, "Results"), np.random.default_rng(1)
    expect(panel.frame_locator("iframe").locator("main")).to_contain_text("150 people")
    right = rng.normal(size=(90, 1)) + rng.logistic(size=(90, 6)) > np.linspace(-1, 1, 6)
    sheet = pd.DataFrame(right.astype(int), columns=[f"q{n}" for n in range(1, 7)])
    sheet.rename_axis("user_id").to_csv(path := tmp_path / "class 7b.csv")
    upload(panel, path)
    expect(panel.frame_locator("iframe").locator("main")).to_contain_text("90 people")
    expect(panel.frame_locator("iframe").locator("main")).not_to_contain_text("qde-app-")
    np.testing.assert_allclose(
        workbook(panel, tmp_path).difficulty, calibrate(path).items.difficulty, atol=1e-6
    )
    assert [found for found in scratch.glob("qde-app-*/**/*") if found.is_file() and found.read_bytes()] == []
    panel.get_by_text("More options").click()
    panel.get_by_label("Columns that are no items").fill("q6")
    expect(press(panel, "Analyse the answers")).to_contain_text("5 items from 450 answers by 90 people")


@pytest.mark.parametrize("name", ["Words", "Items", "Results"])
def test_each_tab_fits_a_phone_and_has_asked_nothing_of_another_host(page, address, name):
    page.set_viewport_size({"width": 390, "height": 800})
    tab(page, name)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert [url for url in page.asked if not url.startswith((address, "data:", "blob:"))] == []


def test_the_server_answers_only_its_own_page_and_serves_no_file(address, scratch):
    def ask(path, method="GET", **headers):
        connection = http.client.HTTPConnection(urlsplit(address).netloc)
        connection.request(method, path, headers={name.replace("_", "-"): headers[name] for name in headers})
        with connection.getresponse() as response:
            return response.status, response.getheader("Content-Security-Policy")

    assert address.startswith("http://127.0.0.1:")
    status, policy = ask("/")
    assert status == 200 and policy.startswith("default-src 'self'")
    (private := next(scratch.glob("qde-app-*")) / "private.txt").write_text("marks")
    assert ask(f"/gradio_api/file={private}")[0] == 404
    assert ask("/", Host="other.invalid")[0] == ask("/", Origin="http://other.invalid")[0] == 403
    assert ask("/gradio_api/upload", "POST", Content_Length=str(200 << 20))[0] == 413
