"""JupyterLab on loopback, and headless Chromium to use it with."""

import json
import secrets
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.journeys.environments import isolated

# Every wait ends when its condition holds. This bound matters only if something is broken.
PATIENCE_SECONDS = 180

# Have every cell in the page, not only those on the screen, and no pop-up on top of them.
_SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false"},
}


@contextmanager
def jupyterlab(python, folder, home):
    """A page that is logged in to a new server. Its `goto` takes paths such as /lab."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    chromium = chromium or shutil.which("google-chrome") or pytest.skip("no Chromium on the PATH")
    token = secrets.token_hex()
    with _server(python, folder, home, token) as port, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(base_url=f"http://127.0.0.1:{port}")
        page.set_default_timeout(1000 * PATIENCE_SECONDS)
        expect.set_options(timeout=1000 * PATIENCE_SECONDS)
        page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
        page.goto(f"/api/status?token={token}")
        yield page
        browser.close()


@contextmanager
def _server(python, folder, home, token):
    for plugin, choice in _SETTINGS.items():
        path = home / f"config/lab/user-settings/@jupyterlab/{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(choice))
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
        *(f"--IdentityProvider.token={token}", "--LabApp.extension_manager=readonly"),
        "--expose-app-in-browser",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    places = {"JUPYTER_CONFIG_DIR": "config", "JUPYTER_DATA_DIR": "data", "IPYTHONDIR": "ipython"}
    variables = isolated(**{name: home / place for name, place in places.items()})
    log = home / "server.log"
    with (
        log.open("w") as output,
        subprocess.Popen(
            [python, "-m", "jupyterlab", *options],
            cwd=folder,
            env=variables,
            stdout=output,
            stderr=output,
        ) as server,
    ):
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not (port := _port(home)):
                assert server.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield port
        finally:
            server.terminate()


def _port(home):
    """The server's port, once it listens and has finished writing its description."""
    for description in home.glob("data/runtime/jpserver-*.json"):
        with suppress(json.JSONDecodeError):
            return json.loads(description.read_text())["port"]
    return None
