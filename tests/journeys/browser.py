"""JupyterLab on loopback, and headless Chromium to use it with."""

import json
import os
import secrets
import shutil
import subprocess
import time
from contextlib import contextmanager, nullcontext, suppress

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
def chromium():
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    program = next(found, None) or pytest.skip("no Chromium on the PATH")
    expect.set_options(timeout=1000 * PATIENCE_SECONDS)
    with sync_playwright() as playwright:
        offline = ["--disable-background-networking"]
        with playwright.chromium.launch(executable_path=program, args=offline) as browser:
            yield browser


def new_page(browser, base_url, **options):
    """A page that can load only what is under `base_url`."""
    page = browser.new_page(base_url=base_url, **options)
    page.set_default_timeout(1000 * PATIENCE_SECONDS)
    page.context.route(lambda url: not url.startswith(base_url), lambda route: route.abort())
    return page


@contextmanager
def jupyterlab(python, folder, home, browser=None, uid=None):
    """A page that is logged in to a new server. Its `goto` takes paths such as /lab."""
    token = secrets.token_hex()
    with (
        nullcontext(browser) if browser else chromium() as browser,
        _server(python, folder, home, token, uid) as port,
        new_page(browser, f"http://127.0.0.1:{port}/") as page,
    ):
        page.goto(f"/api/status?token={token}")
        yield page


def as_account(uid):
    """What `subprocess` needs to run a program as that user, or as this one for None."""
    return {"user": uid, "group": uid, "extra_groups": []} if uid else {}


@contextmanager
def _server(python, folder, home, token, uid):
    for plugin, choice in _SETTINGS.items():
        path = home / f"config/lab/user-settings/@jupyterlab/{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(choice))
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
        *(f"--IdentityProvider.token={token}", "--LabApp.extension_manager=readonly"),
        "--expose-app-in-browser",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    places = {"JUPYTER_CONFIG_DIR": "config", "JUPYTER_DATA_DIR": "data", "IPYTHONDIR": "ipython"}
    variables = isolated(**{name: home / place for name, place in places.items()})
    if uid:
        variables |= {"HOME": str(home), "USER": home.name}
        for path in (home, *home.rglob("*")):
            os.chown(path, uid, uid)
    log = home / "server.log"
    with (
        log.open("w") as output,
        subprocess.Popen(
            [python, "-m", "jupyterlab", *options],
            cwd=folder,
            env=variables,
            stdout=output,
            stderr=output,
            **as_account(uid),
        ) as server,
    ):
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not (port := _port(home, server.pid)):
                assert server.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield port
        finally:
            server.terminate()


def _port(home, pid):
    """The server's port, once it listens and has finished writing its description."""
    with suppress(FileNotFoundError, json.JSONDecodeError):
        return json.loads((home / f"data/runtime/jpserver-{pid}.json").read_text())["port"]
    return None
