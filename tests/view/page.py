"""A job's page in the browser, used as a person would."""

import contextlib
from pathlib import Path

import numpy as np
from jobs import wait_until
from media import ffmpeg
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from viewing import viewed


class Page:
    def __init__(self, browser):
        self.browser = browser

    @contextlib.contextmanager
    def showing(self, *arguments, sign="#position"):
        with viewed(*arguments, "--backend cpu") as view:
            self.browser.get(view.address)
            wait_until(lambda: self.text(sign))
            yield view

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        wait_until(lambda: self.all(selector))
        return self.all(selector)[0]

    def text(self, selector):
        return self.run("return document.querySelector(arguments[0])?.innerText ?? ''", selector)

    def await_text(self, selector, text):
        wait_until(lambda: text in self.text(selector))

    def bounds(self, selector):
        """Left, top, width and height."""
        rect = self.run("return arguments[0].getBoundingClientRect()", self.one(selector))
        return np.array([rect[key] for key in ("x", "y", "width", "height")])

    def place(self, selector, across=0.5, down=0.5):
        left, top, width, height = self.bounds(selector)
        return round(left + across * width), round(top + down * height)

    def mouse(self, *places, presses=True):
        """A click at one place, or a drag through several."""
        chain = ActionChains(self.browser, duration=20)
        pointer = chain.w3c_actions.pointer_action
        pointer.move_to_location(*places[0])
        if presses:
            pointer.pointer_down()
        for place in places[1:]:
            pointer.move_to_location(*place)
        if presses:
            pointer.pointer_up()
        chain.perform()

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def tab_to(self, selector):
        for _ in range(40):
            self.press(Keys.TAB)
            if self.run("return document.activeElement.matches(arguments[0])", selector):
                return
        raise AssertionError(f"Tab never reaches {selector}")

    def screen(self):
        """Rows, columns, and red, green and blue."""
        png = self.browser.get_screenshot_as_png()
        Path("screen.png").write_bytes(png)
        width = int.from_bytes(png[16:20], "big")
        raw = ffmpeg("-i screen.png -pix_fmt rgb24 -f rawvideo -")
        return np.frombuffer(raw, np.uint8).reshape(-1, width, 3).astype(int)
