"""The page under a mouse, a keyboard and a finger, and inside a notebook."""

import pytest

import pgm

ASIA = pgm.example("asia")


def test_clicks_observe_force_and_retract(open_page):
    reader = open_page(ASIA)
    reader.click("lung", 0)
    assert reader.bars()["smoke"][0] == pytest.approx(10 / 11)
    reader.tab.get_by_role("button", name="Intervene").click()
    reader.click("lung", 0)
    reader.tab.reload()
    assert reader.tab.url.endswith("#mode=intervene&do.lung=yes")
    assert reader.bars()["smoke"][0] == pytest.approx(0.5)
    assert reader.tab.locator('#edges [data-look="cut"]').count() == 1
    reader.click("lung", 0)
    assert reader.bars()["lung"][0] == pytest.approx(0.055)


def test_impossible_evidence_can_be_taken_back(open_page):
    reader = open_page(ASIA)
    reader.click("lung", 0)
    reader.click("either", 1)
    assert "This evidence is impossible" in reader.panel()
    reader.tab.get_by_role("button", name="either = no").click()
    assert reader.bars()["either"] == [1, 0]


def test_a_name_opens_the_change_and_the_cpt(open_page):
    reader = open_page(ASIA)
    reader.click("smoke", 0)
    reader.card("lung").locator(".heading").click()
    rows = [row.split() for row in reader.tab.locator("#details tr").all_inner_texts()]
    assert ["yes", "0.055", "0.1", "×", "1.82"] in rows
    assert ["no", "0.01", "0.99"] in rows
    assert reader.card("lung").locator(".tick:visible").count() == 2
    assert reader.card("asia").locator(".tick:visible").count() == 0


def test_a_drag_pans_without_clicking_and_the_wheel_zooms(open_page):
    reader = open_page(ASIA)
    mouse, row = reader.tab.mouse, reader.card("lung").locator(".state").first
    before = row.bounding_box()
    mouse.move(before["x"] + 5, before["y"] + 5)
    mouse.down()
    mouse.move(before["x"] + 105, before["y"] + 5, steps=4)
    mouse.up()
    assert row.bounding_box()["x"] == pytest.approx(before["x"] + 100, abs=1)
    assert reader.tab.locator(".chip").count() == 0
    reader.tab.dispatch_event("#stage", "wheel", {"deltaY": -100})
    assert row.bounding_box()["width"] > before["width"]
    reader.tab.get_by_role("button", name="Fit").click()
    assert row.bounding_box() == pytest.approx(before)


def test_the_keyboard_alone_finds_observes_and_separates(open_page):
    reader = open_page(ASIA)
    keyboard = reader.tab.keyboard
    keyboard.type("/SMO")
    assert reader.tab.inner_text("#found") == "1 of 1"
    for key in ["Tab", "ArrowDown", "ArrowDown", "Enter"]:
        keyboard.press(key)
    assert reader.bars()["smoke"] == [0, 1]
    for key in ["x", "ArrowLeft", "y"]:
        keyboard.press(key)
    assert "{smoke} and {asia} are d-separated" in reader.panel()


def test_titles_head_the_cards_and_are_searched(open_page):
    net = pgm.BayesNet([pgm.CPT(pgm.Variable("bp", 2, title="Blood pressure"), [0.5, 0.5])])
    reader = open_page(net)
    assert reader.tab.inner_text(".heading") == "Blood pressure"
    reader.tab.fill("#search", "press")
    assert "Blood pressure (bp)" in reader.panel()


def test_a_phone_taps_and_pinches(open_page):
    reader = open_page(ASIA, viewport={"width": 375, "height": 700}, has_touch=True, is_mobile=True)
    assert reader.tab.evaluate("document.documentElement.scrollWidth") == 375
    reader.card("smoke").locator(".state").first.tap()
    assert reader.bars()["smoke"] == [1, 0]

    width = reader.card("smoke").bounding_box()["width"]
    screen = reader.tab.context.new_cdp_session(reader.tab)
    for kind, apart in [("touchStart", 30), ("touchMove", 45), ("touchMove", 60), ("touchEnd", 0)]:
        fingers = [{"x": 180 + side * apart, "y": 300} for side in (-1, 1) if apart]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    assert reader.card("smoke").bounding_box()["width"] == pytest.approx(2 * width, rel=0.05)
    assert reader.tab.locator(".chip").count() == 1


def test_two_pages_in_a_notebook_keep_apart(open_page):
    tab = open_page(ASIA).tab.context.browser.new_page()
    tab.set_content(2 * pgm.explore(ASIA, height=400)._repr_html_())
    first, second = (tab.locator("iframe").nth(i).content_frame for i in range(2))
    first.locator(".state").first.click()
    assert first.locator("#evidence").inner_text() == "0.01"
    assert second.locator(".chip").count() == 0
    tab.close()
