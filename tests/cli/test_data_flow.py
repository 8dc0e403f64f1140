"""tbstats data, on pointers that have no variable of their own."""

import harness
from test_data import GUESTS, Compilers


class Fresh(Compilers):
    def names(self, function):
        return {row["name"] for row in self.data("--by", "site", "--function", function)}

    def check(self, program):
        self.record(program)
        self.assertIn("conf->table", self.names("from_libc"))
        self.assertIn("conf->limit", self.names("from_own"))
        self.assertTrue({"head->weight", "tail->weight"} & self.names("from_argument"))
        self.assertIn("last->next->weight", self.names("into_field"))
        fields = self.counts("field")
        self.assertEqual(fields["link.weight"], [0, 2])
        for field in "apple.pips", "pear.stalk":  # unknown is allowed, but not the other's name
            self.assertIn(fields.get(field), (None, [0, 1]))

    def test_gcc(self):
        self.gcc("fresh.c", "-O0 -g", "-O2 -g", "-O2 -g -static -fno-pie")

    def test_clang(self):
        self.clang("fresh.c", "-O2 -g -fPIE")

    def test_why(self):
        self.record(harness.guest(GUESTS / "fresh.c", "-O2", "-g"))
        site, = (row for row in self.data("--by", "site") if row["name"] == "conf->table")
        self.assertIn("stores a value in conf, so that is a pointer to struct conf",
                      self.tbstats("data", "--why", f"fresh:{site['addr']}").stdout)
