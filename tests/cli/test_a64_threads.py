"""AArch64's atomic accesses and changes of code, between threads."""

import harness


@harness.only(harness.AARCH64)
class Contention(harness.TestCase):
    def check(self, *options):
        output = self.tbemu(*options, harness.guest("aarch64/contention.c"), status=None)
        self.assertTrue(output.stdout.endswith("through a tag: 0x2\nPASS\n"), output.stdout)

    def test_no_update_is_lost(self):
        self.check()

    def test_nor_in_first_translations_with_statistics(self):
        self.check("-d", "tb-stats", "-jit", "regions=off")
