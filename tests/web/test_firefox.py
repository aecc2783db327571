"""The page's main paths in Firefox: the one that EPISTEMIC_TEST_FIREFOX names, or any firefox-esr on PATH."""

import os
import shutil

import pytest
from marionette_driver import By, Wait
from marionette_driver.errors import NoSuchElementException, StaleElementException
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

pytestmark = pytest.mark.slow

# With no names resolved and no proxy, its own background services reach nothing.
OFFLINE = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    program = os.environ.get("EPISTEMIC_TEST_FIREFOX") or shutil.which("firefox-esr")
    if not program:
        pytest.skip("there is no firefox-esr on PATH")
    home = tmp_path_factory.mktemp("firefox")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        browser = Marionette(
            bin=os.path.realpath(program),
            app="fxdesktop",
            port=0,
            headless=True,
            prefs=OFFLINE,
            workspace=str(home),
            gecko_log=str(home / "gecko.log"),
        )
    try:
        browser.start_session()
        browser.set_window_rect(width=1280, height=900)
        yield browser
    finally:
        browser.cleanup()


@pytest.fixture(params=["store", "file"])
def address_of(request, serve, cli, tmp_path):
    def address(ara):
        if request.param == "file":
            assert cli("export", tmp_path / "page.html", "--ara", ara).code == 0
            return (tmp_path / "page.html").as_uri()
        store = tmp_path / "store.db"
        assert cli("import", ara, "--store", store).code == 0
        return serve(store).url

    return address


def wait_for(firefox, condition):
    ignored = (NoSuchElementException, StaleElementException)
    return Wait(firefox, timeout=30, ignored_exceptions=ignored).until(lambda _: condition())


def one(firefox, selector):
    return wait_for(firefox, lambda: firefox.find_element(By.CSS_SELECTOR, selector))


def expect_texts(firefox, selector, texts):
    script = "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)"
    wait_for(firefox, lambda: firefox.execute_script(script, [selector]) == texts)


def press(firefox, keys):
    firefox.actions.sequence("key", "keyboard").send_keys(keys).perform()


def click_card(firefox, id):
    """Marionette's own click can't aim at a link within an SVG."""
    frame = one(firefox, f'.card[data-key="{id}"] .frame')
    firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"}).click(frame).perform()


def expect_crosses(firefox, count):
    crosses = one(firefox, ".plot-failed").find_elements(By.CSS_SELECTOR, "use")
    assert len(crosses) == count
    for cross in crosses:
        assert cross.value_of_css_property("fill") == "rgb(181, 60, 43)" and 5 < cross.rect["width"] < 20
    assert one(firefox, ".plot > svg").rect["height"] > 150


def test_a_click_shows_a_claim_its_plots_and_what_would_fall(firefox, address_of, example, cli):
    cli("validate", "--record", "--ara", example)
    firefox.navigate(address_of(example))
    click_card(firefox, "C07")
    expect_crosses(firefox, 3)
    one(firefox, ".suppose").click()
    expect_texts(firefox, "#stage a.lit .id", ["C10", "C11"])
    firefox.go_back()
    expect_texts(firefox, "#stage a.lit .id", [])


def test_it_works_by_keyboard(firefox, address_of, example):
    firefox.navigate(address := address_of(example))
    press(firefox, Keys.ARROW_DOWN + Keys.ARROW_DOWN + Keys.ARROW_LEFT + Keys.ENTER)
    expect_texts(firefox, "#side .kicker .id", ["C02"])
    press(firefox, "2")
    expect_texts(firefox, ".step.is-fallen .id", ["N03", "N04", "N09"])
    press(
        firefox,
        "/" + ("reshuffle first" if address.startswith("file") else "nodes where id = N04") + Keys.ENTER,
    )
    expect_texts(firefox, "#stage a.lit .id", ["N04"])


def test_text_stays_text(firefox, address_of, marked_up, markup):
    firefox.navigate(address_of(marked_up))
    click_card(firefox, "C01")
    assert markup in one(firefox, ".statement").text
    wait_for(firefox, lambda: one(firefox, "img").get_property("naturalWidth") == 40)
    assert firefox.execute_script("return window.ran", sandbox=None) is None


def test_it_follows_the_folder(firefox, serve, example, cli):
    firefox.navigate(f"{serve(example).url}?entry=C07")
    cli("validate", "--record", "--ara", example)
    expect_texts(firefox, ".card.contested .id", ["C07"])
    expect_crosses(firefox, 3)


def test_the_report_has_its_plots(firefox, cli, example, tmp_path):
    cli("validate", "--ara", example, "--html", tmp_path / "report.html")
    firefox.navigate((tmp_path / "report.html").as_uri())
    expect_crosses(firefox, 3)
