"""Running configure and make in a test's own folder."""

import shutil

import harness

CONFIGURE = harness.ROOT / "configure"
OUTSIDE_MAKE = {"MAKEFLAGS": "", "MAKELEVEL": "0"}


class MakeTest(harness.TestCase):
    borrowed: list[str] = []

    def configure(self, *args, **options):
        return self.command(CONFIGURE, *args, **options)

    def make(self, *args, **options):
        return self.command("make", *self.borrowed, *args, env=OUTSIDE_MAKE, **options)

    def borrow_programs(self, *args):
        """Configures, and takes the programs under test, which saves building them again."""
        self.configure(*args)
        self.borrowed = []
        for name in "tbemu", "tbstats", "tbemu-static":
            if (harness.BUILD / name).exists():
                shutil.copy(harness.BUILD / name, self.dir / "build")
                self.borrowed += ["-o", f"build/{name}"]
        if "build/tbemu-static" not in self.borrowed:
            self.borrowed.append("STATIC_LIBS=")
