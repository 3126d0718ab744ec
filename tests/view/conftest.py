import shutil
import sys
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))
from page import Page
from scratch import private_caches, work_in_a_scratch_folder  # noqa: F401

FLAGS = [
    "--headless=new",
    "--window-size=1280,900",
    "--no-sandbox",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    # WebGL without a GPU.
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-gpu-compositing",
]


@pytest.fixture(scope="session")
def browser():
    if not shutil.which("chromedriver"):
        pytest.skip("needs Chromium and its chromedriver")
    options = webdriver.ChromeOptions()
    for flag in FLAGS:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    yield driver
    driver.quit()


@pytest.fixture
def page(browser, tmp_path):
    """The test fails if the page logs an error."""
    downloads = {"behavior": "allow", "downloadPath": str(tmp_path)}
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", downloads)
    yield Page(browser)
    browser.get("about:blank")
    errors = [entry["message"] for entry in browser.get_log("browser")]
    # Requests fail once the job has ended.
    assert not [error for error in errors if "net::ERR_" not in error]
