"""Headless Chromium, driven through its DevTools protocol over a pair of pipes."""

import contextlib
import json
import os
import select
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Optional

import harness

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--hide-scrollbars",
         "--disable-ipc-flooding-protection", "--remote-debugging-pipe"]
PROBLEMS = {"Runtime.consoleAPICalled", "Runtime.exceptionThrown", "Log.entryAdded",
            "Page.javascriptDialogOpening"}
KEY_CODES = {"Tab": 9, "Enter": 13, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38,
             "ArrowRight": 39, "ArrowDown": 40}
MOST_TABS = 300
NEXT_FRAME = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


class Browser:
    """One tab. `problems` is all that reached its console, and `requests` each URL it asked for."""

    def __init__(self) -> None:
        harness.require("chromium")
        self.profile = tempfile.TemporaryDirectory(prefix="tcg-stats-", ignore_cleanup_errors=True)
        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
        # Chromium reads commands from descriptor 3, and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", "chromium", *FLAGS,
             *sandbox, f"--user-data-dir={self.profile.name}", "about:blank"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
            start_new_session=True)
        self.unread, self.last_id, self.loaded = b"", 0, False
        self.problems: list[Any] = []
        self.requests: list[str] = []
        self.session: Optional[str] = None
        try:
            tab = self.call("Target.createTarget", url="about:blank")
            self.session = self.call("Target.attachToTarget", flatten=True, **tab)["sessionId"]
            for domain in ["Page", "Runtime", "Log", "Network"]:
                self.call(f"{domain}.enable")
            self.call("Emulation.setFocusEmulationEnabled", enabled=True)
            self.resize(1280, 900)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()
        self.profile.cleanup()

    def receive(self) -> Any:
        assert self.process.stdout
        while b"\0" not in self.unread:
            ready = select.select([self.process.stdout], [], [], harness.TIMEOUT)[0]
            more = os.read(self.process.stdout.fileno(), 1 << 20) if ready else b""
            assert more, "Chromium does not answer"
            self.unread += more
        text, _, self.unread = self.unread.partition(b"\0")
        message = json.loads(text)
        event = message.get("method")
        if event in PROBLEMS:
            self.problems.append(message)
        elif event == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"])
        self.loaded |= event == "Page.loadEventFired"
        return message

    def call(self, method: str, **params: Any) -> Any:
        assert self.process.stdin
        self.last_id += 1
        session = {"sessionId": self.session} if self.session else {}
        request = {"id": self.last_id, "method": method, "params": params, **session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (answer := self.receive()).get("id") != self.last_id:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def evaluate(self, expression: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                           awaitPromise=True)
        assert "exceptionDetails" not in answer, (expression, answer["result"])
        return answer["result"].get("value")

    def resize(self, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)
        self.evaluate(NEXT_FRAME)

    def load(self, method: str, **params: Any) -> None:
        self.requests, self.loaded = [], False
        self.call(method, **params)
        while not self.loaded:
            self.receive()
        self.evaluate(NEXT_FRAME)

    def open(self, page: Path, address: str = "") -> None:
        """As someone would who was sent the page, and the "#..." that ends its URL."""
        self.load("Page.navigate", url="about:blank")
        self.problems = []
        self.load("Page.navigate", url=page.as_uri() + address)

    def reload(self) -> None:
        self.load("Page.reload")

    def go(self, steps: int) -> None:
        """Through the history, within the page."""
        self.evaluate("new Promise(done => {addEventListener('popstate', () => done());"
                      f"history.go({steps});}}).then(() => {NEXT_FRAME})")

    def address(self) -> str:
        return str(self.evaluate("location.hash"))

    def each(self, selector: str, expression: str) -> list[Any]:
        """The value of `expression` for each element `it` that matches."""
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(it => {expression})")

    def texts(self, selector: str) -> list[str]:
        return self.each(selector, "it.textContent")

    def point(self, selector: str, text: str = "") -> dict[str, float]:
        """Moves the mouse to the first element that matches and whose text starts with `text`."""
        place = self.evaluate(f"""(() => {{
            const it = [...document.querySelectorAll({json.dumps(selector)})]
                .find(each => each.textContent.startsWith({json.dumps(text)}));
            it.scrollIntoView({{block: 'center'}});
            const box = it.getBoundingClientRect();
            return {NEXT_FRAME}.then(
                () => ({{x: box.x + box.width / 2, y: box.y + box.height / 2}}));
        }})()""")
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **place)
        return place

    def click(self, selector: str, text: str = "") -> None:
        place = self.point(selector, text)
        for step in ["mousePressed", "mouseReleased"]:
            self.call("Input.dispatchMouseEvent", type=step, button="left", clickCount=1, **place)

    def type(self, selector: str, text: str) -> None:
        self.click(selector)
        self.evaluate("document.activeElement.select()")
        self.call("Input.insertText", text=text)

    def press(self, *keys: str) -> None:
        for key in keys:
            event = {"key": key, "code": key, "windowsVirtualKeyCode": KEY_CODES[key]}
            self.call("Input.dispatchKeyEvent", type="keyDown", **event,
                      text="\r" if key == "Enter" else "")
            self.call("Input.dispatchKeyEvent", type="keyUp", **event)

    def tab_to(self, selector: str, text: str = "") -> None:
        """Presses Tab until the focus is on an element that matches and starts with `text`."""
        for _ in range(MOST_TABS):
            if any(each.startswith(text) for each in self.texts(f":is({selector}):focus")):
                return
            self.press("Tab")
        raise AssertionError(f"Tab does not reach {selector} {text}")
