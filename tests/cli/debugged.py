"""Runs a guest under a gdb stub, tbemu's or QEMU's, and talks to that stub through gdb or by hand.

The stub listens on a Unix socket in the test's own folder."""

import socket
import subprocess
import time
from pathlib import Path

import harness

SOURCE = "debugger/subject.c"


def is_listening(process, table, marks):
    """Whether a line of /proc/net/TABLE has all the marks. Asking makes no connection."""
    assert process.poll() is None, process.stderr.read()
    lines = Path("/proc/net", table).read_text(errors="replace").splitlines()
    return any(all(mark in line + "\n" for mark in marks) for line in lines)


def wait_until(condition):
    deadline = time.monotonic() + harness.TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.005)


class Remote:
    """The remote protocol, with acknowledgements."""

    def __init__(self, connection):
        self.connection = connection
        connection.settimeout(harness.TIMEOUT)

    def send(self, text):
        data = text.encode("latin-1")
        self.connection.sendall(b"$%s#%02x" % (data, sum(data) % 256))
        assert self.connection.recv(1) == b"+"

    def receive(self):
        data = b""
        while data[-3:-2] != b"#":
            more = self.connection.recv(1)
            assert more, "the stub has closed the connection"
            data += more
        assert data[:1] == b"$" and int(data[-2:], 16) == sum(data[1:-3]) % 256, data
        return data[1:-3].decode("latin-1")

    def ask(self, text):
        self.send(text)
        return self.receive()


class DebugTest(harness.TestCase):
    def launch(self, *command, **options):
        process = subprocess.Popen(list(map(str, command)), cwd=self.dir, stdin=subprocess.PIPE,
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                                   **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def start(self, way, *options, program=None, emulator=harness.TBEMU):
        """Starts the subject, which then waits for gdb."""
        self.program = program or harness.guest(SOURCE)
        self.socket = self.dir / "gdb"
        self.socket.unlink(missing_ok=True)  # QEMU leaves it
        self.guest = self.launch(emulator, "-g", self.socket, *options, self.program, way)
        wait_until(lambda: is_listening(self.guest, "unix", [" 00010000 ", f" {self.socket}\n"]))

    def finish(self, status=3, input=None):
        """The rest of the guest's output."""
        output, self.messages = self.guest.communicate(input, harness.TIMEOUT)
        self.assertEqual(self.guest.returncode, status, self.messages)
        return output

    def gdb_command(self, script, *setup):
        harness.require("gdb-multiarch")
        lines = ["set print thread-events off", "set breakpoint pending on", *setup,
                 f"target remote {self.socket}", "echo ===\\n", *script.strip().splitlines()]
        return ["gdb-multiarch", "-batch", "-nx", self.program,
                *(word for line in lines for word in ("-ex", line.strip()))]

    def gdb(self, script, *setup):
        """What gdb prints for the script, errors included."""
        result = self.command("sh", "-c", 'exec "$@" 2>&1', "sh", *self.gdb_command(script, *setup),
                              status=None)
        self.assertIn("===\n", result.stdout)
        return result.stdout.partition("===\n")[2]

    def remote(self):
        connection = socket.socket(socket.AF_UNIX)
        self.addCleanup(connection.close)
        connection.connect(str(self.socket))
        return Remote(connection)

    def assert_in_order(self, text, *patterns):
        self.assertRegex(text, "(?s)" + ".*".join(patterns))
