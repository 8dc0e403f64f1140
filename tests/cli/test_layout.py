"""Includes point down the table of folders in docs/architecture.md."""

import re
import unittest
from pathlib import PurePath

import harness


def includes():
    """Each source file with each header of ours that it includes, both named from the root."""
    for folder in "tools", "emu", "tcg-stats":
        for path in (harness.ROOT / folder).rglob("*.[ch]"):
            for name in re.findall(r'^#include "(.*)"', path.read_text(), re.M):
                header = name if (harness.ROOT / name).exists() else f"tcg-stats/{name}"
                assert (harness.ROOT / header).exists(), f"{path}: {name} lacks its folder"
                yield str(path.relative_to(harness.ROOT)), header


class Layout(unittest.TestCase):
    def includers(self, sources, headers):
        return {source for source, header in includes()
                if re.match(sources, source) and re.match(headers, header)}

    def test_includes_point_down(self):
        page = (harness.ROOT / "docs/architecture.md").read_text()
        floors = re.findall(r"^\| `([\w/-]+)/` \|", page, re.M)

        def floor(path):
            return next(floors.index(str(folder)) for folder in PurePath(path).parents
                        if str(folder) in floors)

        self.assertEqual([(source, header) for source, header in includes()
                          if floor(header) < floor(source)], [])

    def test_the_translator_and_the_store_meet_only_in_the_recording(self):
        translator, store = "tcg-stats/(jit|opt|x86)/", "tcg-stats/store/"
        self.assertEqual(self.includers(translator, store) | self.includers(store, translator),
                         set())

    def test_each_program_names_the_guests_in_one_file(self):
        self.assertEqual(self.includers("(?!emu/riscv/)", "emu/riscv/"),
                         {"emu/guest.c", "tools/analysis/decoder.c"})
        self.assertEqual(self.includers("tools/", "emu/"), {"tools/analysis/decoder.c"})
