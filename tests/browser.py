"""Headless Chromium, for the HTML report. Mark tests that use it `outside`."""

import os
import shutil

import pytest

QUIET = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--force-prefers-reduced-motion",  # so that clips wait for the Play button
)


def start(width=1440, height=900):
    webdriver = pytest.importorskip("selenium.webdriver")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    driver = shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in (*QUIET, f"--window-size={width},{height}", *["--no-sandbox"] * is_root):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def settle(browser):
    """Wait until the chosen clip is unpacked and drawn."""
    browser.execute_async_script("""
        const done = arguments[0];
        const wait = () => document.getElementById("detail").ariaBusy === "true"
            ? setTimeout(wait, 5)
            : requestAnimationFrame(() => requestAnimationFrame(done));
        wait();
    """)


def errors(browser):
    return [entry["message"] for entry in browser.get_log("browser") if entry["level"] == "SEVERE"]
