"""What the tests of `tbstats html` share: a guest, and a page of it in headless Chromium."""

import os

import harness
from browser import Browser

SOURCE = r"""
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
struct tally { long sum, turns; } tally;
static inline long twist(long x)
{
    return x * x % 1009; /* </script><!-- @SCRIPT@ <img src="x" onerror="alert(1)"> */
}
__attribute__((noipa)) void leaf(struct tally *into, long n)
{
    for (long i = 0; i < n; i++)
        into->sum += twist(i + into->sum);
    into->turns++;
}
__attribute__((noipa)) void light(long n) { leaf(&tally, n); tally.turns++; }
__attribute__((noipa)) void heavy(long n) { leaf(&tally, 3 * n); tally.turns++; }
int main(int argc, char **argv)
{
    for (int i = 0; i < 7; i++) {
        light(atol(argv[1]));
        heavy(atol(argv[1]));
    }
    return argc > 2 ? *(volatile int *)0 : printf("%ld\n", tally.sum) < 0;
}
"""

FUNCTIONS = "#functions .panel:first-of-type"
ROWS = f"{FUNCTIONS} tr.opens"


class PageTest(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def record(self, *options, size=1000):
        self.program = self.build("app.c", SOURCE, "-O1", "-g", "-static")
        self.tbemu(*options, self.program, size)

    def open(self, *options):
        self.page = self.dir / "report.html"
        self.tbstats("html", "-o", self.page, *options, text=False)
        self.browser.open(self.page)

    def resize(self, width):
        self.browser.resize(width, 900)
        self.addCleanup(self.browser.resize, 1280, 900)

    def tearDown(self):
        self.assertEqual(self.browser.problems, [])
        self.assertEqual(self.browser.requests, [self.page.as_uri()])

    def column(self, name):
        return self.browser.texts(f"{ROWS} [data-column={name}]")

    def text(self, selector):
        return "\n".join(self.browser.texts(selector))

    def shell(self, command):
        path = f"{harness.BUILD}:{os.environ['PATH']}"
        return self.command("bash", "-c", command, env={"PATH": path}).stdout
