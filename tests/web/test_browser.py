"""The page in Chromium: the one that EPISTEMIC_TEST_BROWSER names, or any on PATH.

It is served from a folder and, where EPISTEMIC_TEST_POSTGRES names a server, from a PostgreSQL store.
"""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from epistemic.web import single_file
from tests.web.page_text import chain

PHONE = {"width": 390, "height": 720}

pytestmark = pytest.mark.slow

QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking"
    " --disable-component-update --disable-sync"
)

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("EPISTEMIC_TEST_BROWSER") or shutil.which("chromium")
    if not program:
        pytest.skip("there is no chromium on PATH")
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=QUIET.split(), chromium_sandbox=not as_root
        )


@pytest.fixture
def page(browser):
    """A script's error, or anything that the page's policy had to block, fails the test."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda said: said.type == "error" and faults.append(said.text))
    page.faults = faults
    yield page
    page.close()
    assert faults == []


class Viewed:
    """An ARA that is served from its folder or, given a store's URL, from a copy in that store."""

    def __init__(self, serve, cli, store):
        self._serve, self._cli, self._store = serve, cli, store

    def url(self, ara):
        self._ara = ara
        if self._store:
            assert self._cli("import", ara, "--store", self._store).code == 0
        return self._serve(self._store or ara).url

    def take_edits(self):
        """Call it after the folder has changed."""
        if self._store:
            assert self._cli("sync", self._ara, "--store", self._store).code == 0


def viewed_as(request, serve, cli):
    return Viewed(
        serve, cli, request.getfixturevalue("postgres_url") if request.param == "postgres" else None
    )


@pytest.fixture(params=["folder", "postgres"])
def viewed(request, serve, cli):
    return viewed_as(request, serve, cli)


@pytest.fixture(params=["folder", "postgres", "file"])
def address_of(request, serve, cli, tmp_path):
    if request.param != "file":  # made before the page, so that the store outlives the page's polling
        return viewed_as(request, serve, cli).url

    def address(ara):
        assert cli("export", tmp_path / "page.html", "--html", "--ara", ara).code == 0
        return (tmp_path / "page.html").as_uri()

    return address


def card(page, id):
    return page.locator(f'.card[data-key="{id}"]')


def expect_lit(page, *ids):
    expect(page.locator("#stage a.lit .id")).to_have_text(list(ids))


def test_a_claim_is_tested_on_request_where_the_button_was(serve, page, example):
    page.set_viewport_size(PHONE)
    page.goto(f"{serve(example).url}?entry=C07")
    page.get_by_text("Test it now").click()
    expect(page.locator(".tested .verdict")).to_contain_text("falsified")
    expect(page.locator(".tested .verdict")).to_be_in_viewport()
    page.keyboard.press("Escape")
    expect(page.locator(".tested")).to_have_count(0)
    page.get_by_text("Test it now").click()
    page.locator('#side a[data-key="C06"]').first.click()
    expect(page.locator("#side h1")).to_have_text("QK-norm keeps attention logits small")
    assert "test=" not in page.url


def test_a_click_shows_a_claim_and_what_would_fall_and_each_has_a_link(address_of, page, example):
    page.goto(address_of(example))
    card(page, "C06").click()
    expect(page.locator("#side h1")).to_have_text("QK-norm keeps attention logits small")
    expect(page.locator(".falls")).to_be_hidden()
    page.get_by_text("What if this is refuted?").click()
    expect_lit(page, "C07", "C09", "C10", "C11")
    page.reload()
    expect_lit(page, "C07", "C09", "C10", "C11")
    expect(page.locator(".falls")).to_contain_text("would undermine 4 claims")
    page.go_back()
    expect_lit(page)


def test_it_works_by_keyboard(address_of, page, example):
    page.goto(address_of(example))
    for key in ("ArrowDown", "ArrowDown", "ArrowLeft"):
        page.keyboard.press(key)
    expect(card(page, "C02")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#side h1")).to_contain_text("Attention logits blow up")
    expect(card(page, "C02")).to_be_focused()
    page.keyboard.press("w")
    expect(page.locator(".falls")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator(".falls")).to_be_hidden()
    page.keyboard.press("2")
    expect(page.locator(".step.is-fallen .id")).to_have_text(["N03", "N04", "N09"])
    page.keyboard.press("3")
    expect(page.get_by_role("img", name="dead ends over time")).to_be_visible()


def test_it_zooms_and_a_drag_pans_without_choosing(viewed, page, example):
    page.goto(viewed.url(example))
    fitted = card(page, "C06").bounding_box()
    for _ in range(4):
        page.keyboard.press("+")
    near = card(page, "C06").bounding_box()
    assert near["width"] > 1.5 * fitted["width"]
    page.mouse.move(near["x"] + 50, near["y"] + 50)
    page.mouse.down()
    page.mouse.move(near["x"] + 50, near["y"] - 50, steps=5)
    page.mouse.up()
    assert card(page, "C06").bounding_box()["y"] == pytest.approx(near["y"] - 100, abs=5)
    assert "entry" not in page.evaluate("location.search")


def test_an_answer_lights_up(viewed, page, example):
    page.goto(viewed.url(example))
    page.keyboard.press("/")
    page.keyboard.type("refuted claims\n")
    expect_lit(page, "C03", "C08")
    page.locator("input[name=q]").fill("dead ends")
    page.keyboard.press("Enter")
    expect_lit(page, "N03", "N04", "N09")
    page.locator('#side a[data-key="N04"]').click()
    expect(page.locator(".step.chosen .id")).to_have_text("N04")
    expect_lit(page, "N03", "N04", "N09")


def test_the_file_finds_words_and_fetches_nothing(cli, page, example, tmp_path):
    cli("export", tmp_path / "page.html", "--html", "--ara", example)
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto((tmp_path / "page.html").as_uri())
    page.keyboard.press("/")
    page.keyboard.type("not to BLAME\n")
    expect_lit(page, "C04")
    page.locator('#side a[data-key="C04"]').click()
    expect(page.locator("#side h1")).to_have_text("The data is not to blame")
    assert fetched == [(tmp_path / "page.html").as_uri()]


def test_it_follows_the_folder_and_keeps_what_is_being_typed(viewed, page, example):
    page.goto(f"{viewed.url(example)}?entry=C10")
    page.locator("input[name=q]").fill("which claims")
    claims = example / "logic/claims.md"
    head, mark, rest = claims.read_text().partition("## C09")
    claims.write_text(head + mark + rest.replace("supported", "refuted", 1))
    viewed.take_edits()
    expect(page.locator(".card.undermined .id")).to_have_text(["C10", "C11"])
    expect(page.locator(".standing")).to_contain_text("rests on C09, which is refuted")
    expect(page.locator("input[name=q]")).to_have_value("which claims")


def test_text_stays_text_and_a_figure_is_only_a_picture(address_of, page, marked_up, markup):
    page.goto(address_of(marked_up))
    expect(page.locator("#side h1")).to_have_text(markup)
    card(page, "C01").click()
    expect(page.locator(".statement")).to_contain_text(markup)
    expect(page.locator("img")).to_have_js_property("naturalWidth", 40)
    page.keyboard.press("2")
    expect(page.locator(".lesson")).to_contain_text(markup)
    page.keyboard.press("/")
    page.keyboard.type(f"{markup}\n")
    expect(page.locator("#side article")).to_have_count(0)
    page.reload()
    expect(page.locator("input[name=q]")).to_have_value(markup)
    assert page.evaluate("window.ran") is None


def test_a_figure_opened_by_itself_runs_no_script(viewed, page, marked_up):
    page.goto(f"{viewed.url(marked_up)}figure?ara=ara&path=evidence/figures/plot.svg")
    assert page.evaluate("[document.documentElement.tagName, window.ran]") == ["svg", None]
    page.faults.clear()  # Chromium reports the script that it blocked


def test_the_arrows_go_on_working_after_a_change_of_view(address_of, page, example):
    page.goto(address_of(example))
    page.keyboard.press("ArrowDown")
    page.keyboard.press("2")
    expect(page.locator(".tree")).to_be_visible()
    page.keyboard.press("ArrowDown")
    expect(page.locator('.step[data-key="N01"]')).to_be_focused()


def test_the_file_shows_the_view_that_holds_what_was_found(cli, page, example, tmp_path):
    cli("export", tmp_path / "page.html", "--html", "--ara", example)
    page.goto((tmp_path / "page.html").as_uri() + "#entry=N04")
    expect(page.locator(".step.chosen .id")).to_have_text("N04")
    page.keyboard.press("1")
    page.keyboard.press("/")
    page.keyboard.type("reshuffle first\n")
    expect_lit(page, "N04")


def test_a_figure_that_is_drawn_again_is_shown_again(viewed, page, marked_up):
    page.goto(f"{viewed.url(marked_up)}?entry=C01")
    expect(page.locator("img")).to_have_js_property("naturalWidth", 40)
    figure = marked_up / "evidence/figures/plot.svg"
    figure.write_text(figure.read_text().replace('"40"', '"120"'))
    viewed.take_edits()
    expect(page.locator("img")).to_have_js_property("naturalWidth", 120)


def test_a_new_ara_shows_its_journey_as_it_is_written(viewed, page, make_ara, cli):
    ara = make_ara({"logic/claims.md": "# Claims\n"})
    page.goto(viewed.url(ara))
    expect(page.locator(".empty")).to_be_visible()
    cli("log", "question", "Why does it diverge?", "--ara", ara)
    viewed.take_edits()
    expect(page.locator(".step")).to_contain_text("Why does it diverge?")
    expect(page.locator("#side")).to_contain_text("Why does it diverge?")


def test_a_narrow_window_needs_no_scrolling_sideways(viewed, page, example):
    page.set_viewport_size({"width": 360, "height": 700})
    url = viewed.url(example)
    for view in ("claims", "tree", "growth"):
        page.goto(f"{url}?view={view}&entry=C07")
        wide = (
            "[...document.querySelectorAll('html, .sheet, #side')].filter(e => e.scrollWidth > e.clientWidth)"
        )
        assert page.evaluate(f"{wide}.length") == 0, view


def scroll_of_panel(page):
    return page.locator("#side").evaluate("panel => panel.scrollTop")


def test_on_a_phone_what_if_is_answered_in_view(address_of, page, make_ara):
    statement = f"- **Statement**: {'A long statement. ' * 60}\n- **Status**"
    page.set_viewport_size(PHONE)
    page.goto(address_of(make_ara({"logic/claims.md": chain(4).replace("- **Status**", statement)})))
    card(page, "C2").click()
    page.get_by_text("What if this is refuted?").click()
    expect(page.locator(".falls")).to_be_in_viewport(ratio=0.99)
    expect(card(page, "C3").locator(".halo")).to_be_in_viewport(ratio=0.99)


def test_on_a_phone_a_lit_card_is_in_view_and_the_buttons_suit_a_finger(viewed, page, example):
    page.set_viewport_size(PHONE)
    page.goto(f"{viewed.url(example)}?q=which claims depend on C01 where id = C11")
    expect(card(page, "C11").locator(".halo")).to_be_in_viewport(ratio=0.99)
    card(page, "C11").click()
    expect(page.locator(".suppose")).to_be_visible()
    for control in page.locator(":is(button, .button, .close, summary, .line-to, #views a):visible").all():
        box = control.bounding_box()
        assert min(box["width"], box["height"]) >= 40, control.inner_text()


def test_going_back_or_closing_returns_to_the_place_in_a_long_answer(address_of, page, make_ara):
    page.goto(address_of(make_ara({"logic/claims.md": chain(60)})))
    page.keyboard.press("/")
    page.keyboard.type("claims\n" if page.url.startswith("http") else "step\n")
    row = page.locator('.answer a[data-key="C50"]')
    row.scroll_into_view_if_needed()
    place = scroll_of_panel(page)
    assert place > 500
    for leave in (page.go_back, page.get_by_label("Close").click):
        row.click()
        expect(page.locator("#side h1")).to_have_text("Step 50")
        assert scroll_of_panel(page) == 0
        leave()
        expect(row).to_be_in_viewport()
        assert scroll_of_panel(page) == place


def test_a_new_contradiction_arrives_open_and_what_was_folded_stays_folded(viewed, page, example, cli):
    page.goto(f"{viewed.url(example)}?entry=C07")
    page.locator("summary", has_text="premise of").click()
    cli("validate", example.parent / "new_runs.csv", "--ara", example, "--record")
    viewed.take_edits()
    expect(page.locator("details", has_text="contradicted by")).to_have_js_property("open", True)
    expect(page.locator("details", has_text="premise of")).to_have_js_property("open", False)


def expect_plots_in_the_pages_colours(page):
    cross = page.locator(".plot-failed use").first
    cross.scroll_into_view_if_needed()
    expect(cross).to_be_in_viewport()
    for scheme, red in (("light", "rgb(181, 60, 43)"), ("dark", "rgb(240, 138, 120)")):
        page.emulate_media(color_scheme=scheme)
        expect(cross).to_have_css("fill", red)
    for plot in page.locator(".plot > svg").all():
        box = plot.bounding_box()
        assert box["width"] > 320 and box["x"] + box["width"] <= PHONE["width"]


def test_a_verdict_is_plotted_on_a_phone_in_light_and_dark(address_of, page, example, cli):
    cli("validate", "--ara", example, "--record")
    page.set_viewport_size(PHONE)
    page.goto(address_of(example))
    card(page, "C07").click()
    expect_plots_in_the_pages_colours(page)


def test_the_report_fits_a_phone_and_fetches_nothing(cli, page, example, tmp_path):
    cli("validate", "--ara", example, "--html", report := tmp_path / "report.html")
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.set_viewport_size(PHONE)
    page.goto(report.as_uri())
    expect_plots_in_the_pages_colours(page)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert fetched == [report.as_uri()]


def test_an_error_can_be_closed(viewed, page, example):
    page.goto(f"{viewed.url(example)}?q=show C6O&entry=C99")
    for code in ("C99", "C6O"):
        expect(page.locator(".refusal")).to_contain_text(code)
        page.get_by_label("Close").click()
    expect(page.locator("#side")).to_contain_text("Latest steps")


def test_the_file_finds_a_phrase_ranks_an_id_first_and_says_what_it_lacks(
    cli, page, make_ara, tmp_path, monkeypatch
):
    monkeypatch.setattr(single_file, "MOST_ENTRIES", 3)
    claims = "## C01: Rate high, see C03\n\n## C02: A high rate\n\n## C03: Last\n"
    ara = make_ara({"logic/claims.md": claims, "logic/concepts.md": "## Warmup\n- **Definition**: A ramp.\n"})
    cli("export", tmp_path / "page.html", "--html", "--ara", ara)
    page.goto((tmp_path / "page.html").as_uri())
    for text, ids in (('"high rate"', ["C02"]), ("c03", ["C03", "C01"]), ("C3", ["C03"]), ("ramp", [])):
        page.locator("input[name=q]").fill(text)
        page.keyboard.press("Enter")
        expect(page.locator(".answer .id")).to_have_text(ids)
    expect(page.locator("#side h1")).to_have_text("No entries in this page")
    expect(page.locator("#side")).to_contain_text("It leaves out 1 concept. Those were not searched.")
