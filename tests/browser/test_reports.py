"""The reports as a reader meets them. EXACTA names the command that writes them."""

import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from itertools import combinations
from math import dist
from statistics import median_low

import pytest
from playwright.sync_api import expect, sync_playwright

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
DESKTOP, PHONE = 1200, 360
# Phones, and the narrowest screens that get each of the wider layouts.
WIDTHS = [PHONE, 390, 609, 897, DESKTOP]
FILE = "<b>&.csv"
NAMES = ["</script><b>Sun", "Étoile &amp; co", "W" * 40]
# The plots that are empty, or that draw or write beyond their own edges.
STRAYS = """[...document.querySelectorAll("figure > svg")].filter((plot) => {
  const [box, view] = [plot.getBBox(), plot.viewBox.baseVal];
  const inside = Math.min(box.x, box.y, view.width - box.x - box.width) > -2;
  const marks = ".series circle, .series path[d*=L], g[shape-rendering] path[d*=z]";
  return !inside || !plot.querySelector(marks);
}).map((plot) => plot.ariaLabel)"""
# The cells that reach past their table's box, or whose text reaches past them.
CUT = """[...document.querySelectorAll("th, td")].filter((cell) => {
  const [own, box] = [cell, cell.closest(".table")].map((it) => it.getBoundingClientRect());
  return own.right > box.right + 1 || cell.scrollWidth > cell.clientWidth + 1;
}).map((cell) => cell.textContent)"""
GREYS = """(image) => {
  const side = image.naturalWidth;
  const context = new OffscreenCanvas(side, side).getContext("2d");
  context.drawImage(image, 0, 0);
  return `[${context.getImageData(0, 0, side, side).data.filter((_, at) => at % 4 === 0)}]`;
}"""
# Each figure that can be seen, with the names of its section, row and column.
FIGURES = """[...document.querySelectorAll("td + td")].filter((cell) => cell.checkVisibility())
  .map((cell) => [
    cell.closest("section").querySelector("h2"), cell.parentNode.cells[0],
    cell.closest("table").rows[0].cells[cell.cellIndex], cell,
  ].map((it) => it.textContent)).sort()"""


def study(folder, *args):
    """The page of a quick run, and its numbers."""
    command = [os.environ["EXACTA"], "study", *args, "--quick", "--json", "--out", "report.html"]
    run = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True)
    return folder / "report.html", json.loads(run.stdout)


@pytest.fixture(scope="module")
def threebody(tmp_path_factory):
    """A tolerance that f32 exceeds in this short run, and f64's rounding does not."""
    folder = tmp_path_factory.mktemp("threebody")
    return study(folder, "threebody", "--tolerance", "1e-6", "--ensemble", "2")


@pytest.fixture(scope="module")
def on_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("on_model")
    return study(folder, "threebody", "--on", "model", "--duration", "2", "--ensemble", "2")


@pytest.fixture(scope="module")
def pulse(tmp_path_factory):
    return study(tmp_path_factory.mktemp("pulse"), "pulse")


@pytest.fixture(scope="module")
def burgers(tmp_path_factory):
    return study(tmp_path_factory.mktemp("burgers"), "burgers")


@pytest.fixture(scope="module")
def ssb(tmp_path_factory):
    return study(tmp_path_factory.mktemp("ssb"), "ssb")


@pytest.fixture(scope="module")
def supercontinuum(tmp_path_factory):
    return study(tmp_path_factory.mktemp("supercontinuum"), "supercontinuum")


@pytest.fixture(scope="module")
def unsoftened(tmp_path_factory):
    """Burrau's problem from a file. Its first close pass defeats the step."""
    folder, rows = tmp_path_factory.mktemp("unsoftened"), ["3,1,3,0,0", "4,-2,-1,0,0", "5,1,-1,0,0"]
    lines = [f"{name},{row}" for name, row in zip(NAMES, rows, strict=True)]
    (folder / FILE).write_text("\n".join(["name,mass,x,y,vx,vy", *lines]), encoding="utf-8")
    return study(folder, "threebody", "--scenario", FILE, "--duration", "3", "--ensemble", "1")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=FLAGS,
            # Chromium's sandbox refuses to run as root.
            chromium_sandbox=os.geteuid() != 0,
        )


@contextmanager
def opened(browser, path, width=DESKTOP):
    """A page that must log nothing, throw nothing and ask for nothing but itself."""
    context = browser.new_context(viewport={"width": width, "height": 800}, offline=True)
    page, complaints, requests = context.new_page(), [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error.message))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    yield page
    context.close()
    assert (complaints, set(requests)) == ([], {path.as_uri()})


def panel(page, side):
    return page.locator(".panel").nth(side)


def centres(page, side, layer):
    circles = panel(page, side).locator(f".{layer} circle")
    return circles.evaluate_all(
        "all => all.map((it) => [it.cx.baseVal.value, it.cy.baseVal.value])"
    )


def shape(points):
    """A triangle's sides over its perimeter, which no camera changes."""
    sides = [dist(*pair) for pair in combinations(points, 2)]
    return [side / sum(sides) for side in sides]


def shape_of(phase):
    return pytest.approx(shape([phase[0:2], phase[2:4], phase[4:6]]), abs=1e-3)


def error(page, side):
    text = panel(page, side).locator(".error").inner_text()
    return float(text.removeprefix("E = ").replace("\N{MINUS SIGN}", "-"))


def answer(page):
    """The paragraph straight after the title, in the characters that Python would print."""
    text = page.locator("h1 + p").inner_text()
    return text.replace("\N{MINUS SIGN}", "-").replace("\N{NO-BREAK SPACE}", " ")


def section(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title))


def phases(picture):
    """A picture's values, as its greys and the scale under it give them."""
    scale = picture.locator(".note").inner_text().replace("\N{MINUS SIGN}", "-")
    black, white = map(float, re.match(r"Black is (\S+) and white is (\S+)", scale).groups())
    greys = json.loads(picture.locator("img").evaluate(GREYS))
    return [black + (white - black) * grey / 255 for grey in greys]


def median_horizon(errors):
    return median_low((it["time"], it["lower_bound"]) for it in errors["horizons"])


def test_play_moves_the_bodies_until_paused(browser, threebody):
    with opened(browser, threebody[0]) as page:
        start, clock = centres(page, 0, "run"), page.locator(".clock")
        expect(clock).to_have_text("t = 0")
        page.get_by_role("button", name="Play").click()
        expect(clock).not_to_have_text("t = 0")
        page.get_by_role("button", name="Pause").click()
        paused = centres(page, 0, "run")
        page.wait_for_timeout(200)
        assert start != paused == centres(page, 0, "run")


def test_play_stops_at_the_end_and_then_starts_again(browser, threebody):
    path, numbers = threebody
    last, end = len(numbers["quality"]["times"]) - 1, f"t = {numbers['scenario']['duration']:g}"
    with opened(browser, path) as page:
        page.get_by_label("Time", exact=True).fill(str(last - 2))
        page.get_by_role("button", name="Play").click()
        expect(page.locator(".clock")).to_have_text(end)
        page.get_by_role("button", name="Play").click()
        expect(page.locator(".clock")).not_to_have_text(end)


def test_the_slider_takes_the_mouse_and_the_keyboard(browser, threebody):
    path, numbers = threebody
    with opened(browser, path) as page:
        slider, duration = page.get_by_label("Time", exact=True), numbers["scenario"]["duration"]
        slider.click()
        time = float(page.locator(".clock").inner_text().removeprefix("t = "))
        assert time == pytest.approx(duration / 2, rel=0.05)
        slider.press("End")
        expect(page.locator(".clock")).to_have_text(f"t = {duration:g}")


@pytest.mark.parametrize(("side", "label"), [(0, "Left variant"), (1, "Right variant")])
def test_a_panel_shows_the_numbers_of_its_variant_and_reference(browser, threebody, side, label):
    path, numbers = threebody
    sample, tracks = 200, numbers["tracks"]
    outcomes = numbers["quality"]["steps"][0]["variants"]
    with opened(browser, path) as page:
        page.get_by_label("Time", exact=True).fill(str(sample))
        for reference, kind in [("truth", "total"), ("map", "rounding")]:
            page.get_by_label("Reference", exact=True).select_option(reference)
            other = error(page, 1 - side)
            for outcome, track in zip(outcomes, tracks["variants"], strict=True):
                page.get_by_label(label).select_option(outcome["variant"])
                curve, horizon = outcome[kind]["curve"], outcome[kind]["horizons"][0]
                assert error(page, side) == pytest.approx(curve[sample], rel=0.05, abs=0)
                verdict = panel(page, side).locator(".verdict").inner_text()
                if horizon["lower_bound"]:
                    assert verdict == "Within the tolerance to the end"
                else:
                    assert float(verdict.split()[-1]) == pytest.approx(horizon["time"], rel=1e-4)
                assert shape(centres(page, side, "run")) == shape_of(track["run"][sample])
            assert error(page, 1 - side) == other


def test_a_users_names_stay_text(browser, unsoftened):
    with opened(browser, unsoftened[0], PHONE) as page:
        expect(page.locator(".answer + p")).to_contain_text(FILE)
        expect(page.locator("footer")).to_contain_text(FILE)
        expect(page.locator(".bodies bdi")).to_have_text(NAMES)
        expect(page.locator("table").last.locator("td:first-child")).to_have_text(NAMES)
        expect(page.locator("b")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE
        assert page.evaluate(CUT) == []


def test_runs_that_leave_their_reference_are_drawn_apart_from_it(browser, unsoftened):
    path, numbers = unsoftened
    tracks = numbers["tracks"]
    with opened(browser, path) as page:
        page.get_by_label("Left variant").select_option("f64 plain")
        page.get_by_label("Time", exact=True).press("End")
        run, truth = (shape(centres(page, 0, layer)) for layer in ("run", "reference"))
        assert run == shape_of(tracks["variants"][0]["run"][-1])
        assert truth == shape_of(tracks["truth"][-1]) != run
        expect(panel(page, 0).locator(".verdict")).to_contain_text("Left the tolerance")
        page.get_by_label("Reference", exact=True).select_option("map")
        assert shape(centres(page, 0, "reference")) == pytest.approx(run, abs=1e-3)


def test_the_player_tells_its_one_start_from_the_median(browser, threebody, unsoftened):
    path, numbers = threebody
    outcomes = numbers["quality"]["steps"][0]["variants"]
    assert any(
        median_horizon(it["total"])[0] != it["total"]["horizons"][0]["time"] for it in outcomes
    )
    with opened(browser, path) as page:
        expect(page.locator("#player")).to_contain_text("shows one start")
        for outcome in outcomes:
            page.get_by_label("Left variant").select_option(outcome["variant"])
            text = panel(page, 0).locator(".median").inner_text()
            time, lower_bound = median_horizon(outcome["total"])
            assert text.startswith("Median of 2 starts")
            assert ("beyond" in text) == lower_bound
            assert float(text.split()[-1]) == pytest.approx(time, rel=1e-4)
    with opened(browser, unsoftened[0]) as page:
        assert "median" not in page.locator("#player").inner_text().lower()


def test_after_back_the_controls_agree_with_the_panels(browser, threebody):
    path, numbers = threebody
    outcomes = {it["variant"]: it for it in numbers["quality"]["steps"][0]["variants"]}
    with opened(browser, path) as page:
        page.get_by_label("Left variant").select_option("f64 plain")
        page.get_by_label("Right variant").select_option("posit32 quire")
        page.get_by_label("Reference", exact=True).select_option("map")
        slider = page.get_by_label("Time", exact=True)
        slider.fill("200")
        page.goto("about:blank")
        page.go_back()
        time = numbers["quality"]["times"][int(slider.input_value())]
        assert float(page.locator(".clock").inner_text().split()[-1]) == pytest.approx(time, 1e-4)
        reference = page.get_by_label("Reference", exact=True).input_value()
        for side in (0, 1):
            outcome = outcomes[panel(page, side).locator("select").input_value()]
            horizon = outcome[{"truth": "total", "map": "rounding"}[reference]]["horizons"][0]
            last = panel(page, side).locator(".verdict").inner_text().split()[-1]
            assert last == ("end" if horizon["lower_bound"] else f"{horizon['time']:.5g}")


def test_the_threebody_page_opens_with_what_lasts_longest(browser, threebody, on_model):
    path, numbers = threebody
    outcomes = {it["variant"]: it for it in numbers["quality"]["steps"][0]["variants"]}
    horizons = {name: median_horizon(it["total"]) for name, it in outcomes.items()}
    early = [outcomes[name]["rounding"]["early"] for name in ("posit32 quire", "f64 plain")]
    with opened(browser, path) as page:
        pattern = (
            r"(.+) longest, .*? t = (\S+), (.+) only .* t = (\S+) .* loses to f64 plain .* (\S+)\."
        )
        best, longest, worst, shortest, factor = re.search(pattern, answer(page)).groups()
    for names, time, pick in [(best, longest, max), (worst, shortest, min)]:
        horizon = pick(horizons.values())
        assert float(time) == pytest.approx(horizon[0], rel=1e-4)
        named = [name for name in horizons if re.search(rf"\b{name}", names)]
        assert named == [name for name in horizons if horizons[name] == horizon]
    ratio = 1 / median_low(f64 / posit for posit, f64 in zip(*early, strict=True))
    assert float(factor) == pytest.approx(ratio, rel=0.05)
    assert any(f"posit32 quire is {factor} times larger" in it for it in numbers["findings"])
    with opened(browser, on_model[0]) as page:
        assert "all follow the true trajectory to the end at t = 2 " in answer(page)


def test_the_pulse_page_opens_with_when_lower_precision_is_safe(browser, pulse):
    path, numbers = pulse
    finest = [numbers[case][-1]["error"] for case in ("soliton", "self_phase_modulation")]
    errors = [max(it[mode] for it in finest) for mode in ("mixed", "single", "double")]
    with opened(browser, path) as page:
        pattern = (
            r"mixed precision is safe .*? (\S+), and single .*? (\S+); double reaches (\S+)\. "
        )
        shown = [float(it) for it in re.search(pattern, answer(page)).groups()]
        assert shown == pytest.approx(errors, rel=0.05)
        assert answer(page).endswith("mixed agrees with double and single refuses to run.")
        for drift in numbers["drift"]:
            expect(section(page, "Energy drift")).to_contain_text(f"The {drift['propagator']} one")


def test_the_burgers_page_opens_with_the_grids_that_are_safe(browser, burgers):
    path, numbers = burgers
    for grid in numbers["grids"]:
        safe = [it["above_time_floor"] and it["above_space_floor"] for it in grid["candidates"]]
        assert safe == [True, True, False, False]
    with opened(browser, path) as page:
        assert "f32 is safe on every grid (to 128 points)" in answer(page)
        assert "f16 on no grid, and bf16 on no grid." in answer(page)


def test_the_ssb_page_opens_with_the_closer_method_and_shows_the_errors(browser, ssb):
    path, numbers = ssb
    errors = [numbers["budget"][method]["error"] for method in ("subtraction", "shifted")]
    with opened(browser, path) as page:
        factor = re.match(r"The image in f32 by shifted polynomials is (\S+) times", answer(page))[
            1
        ]
        assert float(factor) == pytest.approx(errors[0] / errors[1], rel=0.05)
        truth, subtraction, shifted, *differences = map(phases, page.locator(".picture").all())
    side = numbers["positions"]
    assert len(truth) == side**2
    assert dist(truth, [0] * side**2) / side == pytest.approx(numbers["specimen_rms"], rel=0.1)
    assert dist(subtraction, truth) > 10 * dist(shifted, truth)
    shown = [dist(it, [0] * side**2) / side for it in differences]
    assert shown == pytest.approx(errors, rel=0.1)


def test_lines_that_coincide_are_named_and_no_others(browser, threebody, pulse):
    path, numbers = threebody
    _, compensated, exact, *_ = numbers["quality"]["steps"][0]["variants"]
    assert compensated["rounding"]["curve"] == exact["rounding"]["curve"]
    with opened(browser, path) as page:
        note = page.locator("figure", has_text="against the variant's own map").locator(".note")
        expect(note).to_contain_text(": “f64 compensated” and “f64 exact”")
        expect(note).not_to_contain_text("plain")
    with opened(browser, pulse[0]) as page:
        expect(section(page, "A damped band").locator("figure")).to_have_count(1)
        expect(page.locator(".note", has_text="mixed \N{MINUS SIGN} double")).to_have_count(0)


def test_schedules_and_checksums_say_where_they_come_from(browser, on_model):
    path, numbers = on_model
    with opened(browser, path) as page:
        expect(section(page, "schedules")).to_contain_text("The schedules are scripted")
        placement = section(page, "placement")
        expect(placement).to_contain_text("The checksums come from the CPU")
        expect(placement.locator(".findings")).to_contain_text("On model, all")
        figures = page.evaluate(FIGURES)
        for it in numbers["reproducibility"]["placement"]["variants"]:
            where = ["Reproducibility: placement", it["variant"], "CRC-32 on the CPU"]
            assert [*where, it["crc32"]] in figures


@pytest.mark.parametrize(
    "name", ["threebody", "on_model", "pulse", "burgers", "ssb", "supercontinuum"]
)
def test_a_page_fits_the_screen_and_keeps_every_figure(browser, request, name):
    path, numbers = request.getfixturevalue(name)
    with opened(browser, path) as page:
        expect(page.locator("footer")).to_contain_text(f"exacta study {numbers['study']}")
        figures = page.evaluate(FIGURES)
        # No two columns of a table share a name, so each can be read apart from the others.
        assert len({tuple(it[:3]) for it in figures}) == len(figures) > 20
        assert page.locator("figure").count() >= 2
        for width in WIDTHS:
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") == width
            assert page.evaluate(STRAYS) == []
            assert page.evaluate(CUT) == [], width
            assert page.evaluate(FIGURES) == figures
