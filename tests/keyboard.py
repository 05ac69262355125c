"""Works the pages with keys alone, in a narrow window. It needs so little that WebDriver will do, and so WebKit."""

import json
import os
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import Error as PlaywrightError
from selenium import webdriver
from selenium.common import WebDriverException

from browser import overflowing
from servers import need_program, wait_until

WIDTH, HEIGHT = 390, 800
PATIENCE_MS = 120_000

_AT_REST = """document.readyState === "complete"
  && (!!document.querySelector("#signed-out[open]") || !(sending || document.querySelector("[aria-busy]")))"""
# -1 or 1 if the control with that label lies before or after the focus, and 0 if it has it.
_WAY_TO = """(() => {{
  const label = (one) => one.getAttribute("aria-label") ?? (one.labels?.[0] ?? one).textContent;
  const scope = document.querySelector("dialog[open]") ?? document;
  const controls = [...scope.querySelectorAll("a[href], button, input, select, textarea")]
    .filter((one) => one.checkVisibility());
  const wanted = controls.find((one) => label(one).trim() === {0}) ?? controls.find((one) => label(one).includes({0}));
  if (wanted === document.activeElement) return 0;
  return document.activeElement.compareDocumentPosition(wanted) & Node.DOCUMENT_POSITION_PRECEDING ? -1 : 1;
}})()"""


class Keyboard:
    """A subclass gives `js`, `press`, `type`, `choose_files`, `back` and `tab`."""

    def see(self, text, within="main"):
        """Wait for it. Nothing may then run off the edge."""

        def shown():
            with suppress(PlaywrightError, WebDriverException):  # between two pages
                found = f"document.querySelector({json.dumps(within)})?.innerText.includes({json.dumps(text)})"
                return self.js(f"{_AT_REST} && {found}")

        wait_until(shown, PATIENCE_MS / 1000, what=repr(text))
        assert overflowing(self.js) == []

    def reach(self, label):
        for _ in range(100):
            if not (way := self.js(_WAY_TO.format(json.dumps(label)))):
                return
            self.press("Tab" if way > 0 else "Shift+Tab")
        raise AssertionError(f"Tab does not reach {label!r}.")

    def do(self, label, then, within="main"):
        self.reach(label)
        self.press("Enter")
        self.see(then, within)

    def tick(self, label):
        self.reach(label)
        self.press("Space")

    def fill(self, label, text):
        self.reach(label)
        self.type(text)


class InPlaywright(Keyboard):
    def __init__(self, page):
        self.page = self.first = page
        page.goto("/")

    def js(self, expression):
        return self.page.evaluate(expression)

    def press(self, key):
        self.page.keyboard.press(key)

    def type(self, text):
        self.page.keyboard.type(text)

    def choose_files(self, path):
        self.page.locator("[type=file]").set_input_files(path)

    def back(self):
        self.page.go_back()

    def tab(self, number):
        others = [page for page in self.first.context.pages if page is not self.first]
        if number:
            self.page = others[0] if others else self.first.context.wait_for_event("page")
        else:
            for page in others:
                page.wait_for_event("close")
            self.page = self.first
        self.page.bring_to_front()


class InWebDriver(Keyboard):
    def __init__(self, driver, root):
        self.driver, self.first = driver, driver.current_window_handle
        driver.get(root)

    def js(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def press(self, key):
        *held, last = (getattr(webdriver.Keys, part.upper(), part) for part in key.split("+"))
        keys = webdriver.ActionChains(self.driver)
        for one in held:
            keys.key_down(one)
        keys.send_keys(last)
        for one in held:
            keys.key_up(one)
        keys.perform()

    def type(self, text):
        self.driver.switch_to.active_element.send_keys(text)

    def choose_files(self, path):
        self.driver.find_element("css selector", "[type=file]").send_keys(str(path))

    def back(self):
        self.driver.back()

    def tab(self, number):
        others = number and wait_until(lambda: set(self.driver.window_handles) - {self.first}, what="a second tab")
        self.driver.switch_to.window(others.pop() if others else self.first)


@contextmanager
def webkit(root):
    """WebKitGTK's own browser, on a display of its own."""
    service, options = need_program("WebKitWebDriver"), webdriver.WebKitGTKOptions()
    options.binary_location = str(next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser")))
    options.add_argument("--automation")
    with subprocess.Popen([need_program("Xvfb"), "-displayfd", "1"], stdout=subprocess.PIPE, text=True) as screen:
        try:
            env = os.environ | {"DISPLAY": f":{screen.stdout.readline().strip()}"}
            with webdriver.WebKitGTK(options=options, service=webdriver.WebKitGTKService(service, env=env)) as driver:
                driver.set_window_size(WIDTH, HEIGHT)
                yield InWebDriver(driver, root)
        finally:
            screen.terminate()
