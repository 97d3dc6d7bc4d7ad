"""Drives a headless Chromium through its DevTools pipe."""

import base64
import contextlib
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--window-size=1200,1100",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# Settles once the page has handled what is pending and has been drawn.
DRAWN = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


class Tab:
    def __init__(self, commands: IO[bytes], replies: IO[bytes]) -> None:
        self.events: list[dict[str, Any]] = []
        self._commands, self._replies = commands, replies
        self._unread = b""
        self._address: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self._address = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ["Page", "Runtime", "Network", "Performance"]:
            self.call(f"{domain}.enable")
        self.call("Page.setLifecycleEventsEnabled", enabled=True)

    def call(self, method: str, **params: object) -> Any:
        message = {"id": 1, "method": method, "params": params, **self._address}
        self._commands.write(json.dumps(message).encode() + b"\0")
        self._commands.flush()
        while "id" not in (reply := self._receive()):
            self.events.append(reply)
        if "error" in reply:
            raise SystemExit(f"{method}: {reply['error']}")
        return reply["result"]

    def _receive(self) -> Any:
        while b"\0" not in self._unread:
            chunk = os.read(self._replies.fileno(), 1 << 20)
            if not chunk:
                raise SystemExit("Chromium has stopped")
            self._unread += chunk
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)

    def open(self, page: Path) -> None:
        self.events.clear()
        loader = self.call("Page.navigate", url=page.as_uri())["loaderId"]
        # The load event of the page before may still be on its way.
        while not any(
            (event["name"], event["loaderId"]) == ("load", loader)
            for event in self.seen("Page.lifecycleEvent")
        ):
            self.events.append(self._receive())
        self.value(DRAWN)

    def seen(self, method: str) -> list[Any]:
        """The parameters of each such event since the page was opened."""
        return [event["params"] for event in self.events if event["method"] == method]

    def value(self, script: str) -> Any:
        reply = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        if "exceptionDetails" in reply:
            raise SystemExit(f"{script}: {reply['result'].get('description')}")
        return reply["result"].get("value")

    def texts(self, selector: str) -> list[str]:
        """What can be seen of each element, with its white space reduced to single spaces."""
        shown = f"{_elements(selector)}.filter((node) => node.checkVisibility())"
        return [
            " ".join(text.split()) for text in self.value(f"{shown}.map((node) => node.innerText)")
        ]

    def click(self, selector: str, text: str = "") -> None:
        """Clicks the first such element that holds `text`."""
        holds = f"(node) => node.textContent.includes({json.dumps(text)})"
        self.value(f"{_elements(selector)}.find({holds}).click(); {DRAWN}")

    def type(self, selector: str, text: str) -> None:
        """Types over what the field holds."""
        self.value(
            f"{_elements(selector)}.forEach((field) => {{ field.focus(); field.select(); }})"
        )
        self.call("Input.insertText", text=text)
        self.value(DRAWN)

    def cpu_seconds(self) -> float:
        """What the page's thread has used."""
        metrics = self.call("Performance.getMetrics")["metrics"]
        return float(next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime"))

    def screenshot(self, file: Path) -> None:
        file.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))


def _elements(selector: str) -> str:
    return f"[...document.querySelectorAll({json.dumps(selector)})]"


@contextlib.contextmanager
def new_tab(chromium: str) -> Iterator[Tab]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        flags = [*FLAGS, f"--user-data-dir={profile}"]
        if os.geteuid() == 0:
            # Chromium will not start as root otherwise.
            flags.append("--no-sandbox")
        # It reads descriptor 3 and writes descriptor 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", chromium]
        pipe = subprocess.PIPE
        with subprocess.Popen([*command, *flags], stdin=pipe, stdout=pipe) as browser:
            assert browser.stdin and browser.stdout
            try:
                yield Tab(browser.stdin, browser.stdout)
            finally:
                browser.terminate()
