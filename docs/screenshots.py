"""Remake the pictures in the docs: python docs/screenshots.py"""

import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.browser.harness import Dashboard, launch, running

PICTURES: dict[str, dict[str, str | float]] = {
    "fit": {},
    "facets": {"data": "anscombe", "view": "facets"},
    "overfitting": {"data": "mtcars", "view": "overfitting", "degree": 7, "split": "range", "upto": 3.3},
    "presenter": {"lesson": "least-squares", "present": 1, "theme": "dark"},
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, running(Path(folder)) as url, sync_playwright() as playwright:
        browser = launch(playwright)
        for name, keys in PICTURES.items():
            width, height = (1280, 720) if "present" in keys else (1440, 900)
            page = Dashboard(browser.new_page(viewport={"width": width, "height": height}), url).open(**keys).page
            page.wait_for_timeout(300)
            page.screenshot(path=Path(__file__).with_name("images") / f"{name}.png")
