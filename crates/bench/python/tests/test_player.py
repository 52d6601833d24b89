"""The report's player in a real browser, and the same frames as a GIF."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest
from PIL import Image, ImageSequence
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

import tabrl

Command = Callable[[str], Any]

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
ARROWS = {"rotate(0)": "↑", "rotate(90)": "→", "rotate(180)": "↓", "rotate(270)": "←"}
# On the 2×3 grid a step pays −1, the step into the goal pays 0, and γ is 0.9.
OPTIMAL = ["S−1.9→↓", "−1→↓", "0↓", "−1→", "0→", "G"]


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "these tests need Chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def page(browser: Browser) -> Iterator[Page]:
    """A phone's screen. The test fails if a script does, or if anything but the report is loaded."""
    page = browser.new_page(viewport={"width": 360, "height": 640})
    errors: list[str] = []
    loaded: list[str] = []
    page.on("pageerror", lambda error: errors.append(error.message))
    page.on("request", lambda request: loaded.append(request.url))
    yield page
    page.close()
    assert (errors, loaded) == ([], [report()])


def report() -> str:
    return Path("r/report.html").resolve().as_uri()


def player(page: Page, title: str) -> Locator:
    return page.locator(".player", has=page.get_by_role("slider", name=title, exact=True))


def squares(player: Locator, title: str) -> list[str]:
    """The mark, the value and the arrows that are drawn on each square of a board."""
    board = player.locator("figure", has=player.page.get_by_text(title, exact=True))
    return [
        (square.text_content() or "")
        + "".join(ARROWS[a.get_attribute("transform") or ""] for a in square.locator("path").all())
        for square in board.locator("svg > g").all()
    ]


def test_the_keyboard_steps_through_the_sweeps_of_value_iteration(
    command: Command, page: Page
) -> None:
    command("compare --learners q-learning --seeds 2 --steps 2000 --out r")
    page.goto(report())
    sweeps = player(page, "Value iteration")
    # The first player's button and slider, and then this one's.
    for _ in range(4):
        page.keyboard.press("Tab")
    expect(sweeps.get_by_role("slider")).to_be_focused()
    assert squares(sweeps, "value-iteration") == ["S0↑→↓←", "0↑→↓←", "0↓", "0↑→↓←", "0→", "G"]
    page.keyboard.press("ArrowRight")
    assert squares(sweeps, "value-iteration") == ["S−1↑→↓←", *OPTIMAL[1:]]
    expect(sweeps.get_by_role("slider")).to_have_attribute("aria-valuetext", "After 1 sweep")
    page.keyboard.press("ArrowRight")
    assert squares(sweeps, "value-iteration") == squares(sweeps, "Exact V*") == OPTIMAL


def test_a_learner_is_played_until_it_reaches_its_target(command: Command, page: Page) -> None:
    command("compare --learners q-learning,td0 --alpha 1 --steps 5000 --checkpoints 4 --out r")
    page.goto(report())
    control = player(page, "Control")
    assert squares(control, "q-learning") != OPTIMAL
    control.get_by_role("button").press("Enter")
    expect(control.locator("output")).to_have_text("After 5,000 steps")
    expect(control.get_by_role("button")).to_have_text("Play")
    assert squares(control, "q-learning") == squares(control, "Exact Q*") == OPTIMAL
    assert "seed 0" in control.inner_text()

    # One sweep gives the mean reward of a random move, which is −3/4 beside the goal.
    evaluation = player(page, "Policy evaluation")
    evaluation.get_by_role("slider").press("ArrowRight")
    assert squares(evaluation, "policy-evaluation") == ["S−1", "−1", "−0.75", "−1", "−0.75", "G"]


def test_exits_show_what_they_pay(command: Command, page: Page) -> None:
    Path("map.txt").write_text("-2.5 S . +10\n# # # #\n")
    command("compare map.txt --gamma 0.5 --learners sarsa --seeds 1 --steps 99 --out r")
    page.goto(report())
    exact = squares(player(page, "Value iteration"), "Exact V*")
    assert exact == ["−2.5", "S4→", "10→", "+10", "", "", "", ""]


def test_wide_grids_and_long_labels_fit_a_phone_and_stay_text(command: Command, page: Page) -> None:
    label = "</script><img src=x>" + "w" * 60
    Path("e.toml").write_text(
        f"""models = [{{ name = 'cliff', label = '{label}' }}, 'gridworld:rows=20,cols=20']
        learners = [{{ name = 'sarsa', label = '{label}' }}]
        steps = 500
        seeds = 1"""
    )
    command("compare e.toml --out r")
    page.goto(report())
    assert len(squares(player(page, f"Control ({label})"), label)) == 4 * 12
    assert page.locator(".player").count() == 4 and page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_gif_has_the_same_frames_on_one_scale_of_colours() -> None:
    results = tabrl.compare("gridworld", learners=["sarsa"], seeds=1, steps=999, checkpoints=5)
    assert "After 999 steps" in results.plot(out="learning.gif").svg
    with Image.open("learning.gif") as gif:
        frames = [frame.convert("RGB") for frame in ImageSequence.Iterator(gif)]
    width, height = frames[0].size
    assert len(frames) == 5 and frames[0] != frames[-1]
    # The exact values and their key are on the left, and the learner's key is at the right edge.
    for part in [(0, 0, width // 2, height), (width - 70, 0, width, height)]:
        assert len({frame.crop(part).tobytes() for frame in frames}) == 1
