"""Every command in docs/guide.md runs, in order, and the reference lists every command."""

import os
import re

import harness

DOCS = harness.ROOT / "docs"


class Guide(harness.TestCase):
    def test_its_commands_run(self):
        (self.dir / "examples").symlink_to(harness.ROOT / "examples")
        blocks = re.findall(r"^```sh\n(.*?)^```", (DOCS / "guide.md").read_text(), re.M | re.S)
        self.assertGreater(len(blocks), 5)
        for line in "".join(blocks).splitlines():
            self.command("bash", "-o", "pipefail", "-c", line,
                         env={"PATH": f"{harness.BUILD}:{os.environ['PATH']}"})

    def test_the_reference_has_every_command(self):
        names = re.findall(r"^  (\w+(?: \w+)?)  ", self.tbstats("--help").stdout, re.M)
        listed = re.findall(r"^\| \[`([a-z]+(?: [a-z]+)?)", (DOCS / "tbstats.md").read_text(), re.M)
        self.assertIn("pt report", names)
        self.assertEqual(sorted(listed), sorted(names))
