"""The folders are floors, in the order of their table in docs/architecture.md."""

import re
import unittest
from collections import Counter
from pathlib import PurePath

import harness

MOST_C_FILES = 20
GUEST_LISTS = {"emu/guest.c", "tools/analysis/decoder.c"}
SOURCES = sorted(str(path.relative_to(harness.ROOT)) for top in ("tools", "emu", "tcg-stats")
                 for path in (harness.ROOT / top).rglob("*.[ch]"))
C_FILES = [source for source in SOURCES if source.endswith(".c")]
FLOORS = re.findall(r"^\| `([\w/-]+)/` \|", (harness.ROOT / "docs/architecture.md").read_text(),
                    re.M)


def folder(path):
    return str(PurePath(path).parent)


def points_up(user, used):
    return FLOORS.index(folder(used)) < FLOORS.index(folder(user))


def includes():
    """Each source file with each header of ours that it includes, both named from the root."""
    for source in SOURCES:
        for name in re.findall(r'^#include "(.*)"', (harness.ROOT / source).read_text(), re.M):
            header = name if (harness.ROOT / name).exists() else f"tcg-stats/{name}"
            assert (harness.ROOT / header).exists(), f"{source}: {name} lacks its folder"
            yield source, header


def uses():
    """Each C file with each function or variable that it takes from another, and that other file.

    nm reads an object built with -flto through the compiler's plug-in."""
    listing = harness.run("nm", "--portability", "--print-file-name", "--extern-only",
                          *(source[:-1] + "o" for source in C_FILES), cwd=harness.BUILD / "obj")
    symbols = [(f"{stem}.c", name, kind in "Uvw") for stem, name, kind
               in re.findall(r"^(.*)\.o: (\S+) (\w)", listing.stdout, re.M)]
    homes = {name: source for source, name, is_use in symbols if not is_use}
    return [(source, name, homes[name]) for source, name, is_use in symbols
            if is_use and name in homes]


class Layout(unittest.TestCase):
    maxDiff = None

    def includers(self, sources, headers):
        return {source for source, header in includes()
                if re.match(sources, source) and re.match(headers, header)}

    def test_each_folder_has_one_row(self):
        self.assertCountEqual(FLOORS, set(map(folder, SOURCES)))

    def test_no_folder_is_crowded(self):
        self.assertEqual({name: count for name, count in Counter(map(folder, C_FILES)).items()
                          if count > MOST_C_FILES}, {})

    def test_includes_point_down(self):
        self.assertEqual([pair for pair in includes() if points_up(*pair)], [])

    def test_calls_and_uses_of_data_point_down(self):
        """So no cycle of calls crosses a folder."""
        found = uses()
        self.assertLessEqual({"jit_new", "guests"}, {name for _, name, _ in found},
                             "nm must show both functions and variables")
        self.assertEqual([(user, name, home) for user, name, home in found
                          if points_up(user, home)], [])

    def test_the_back_end_knows_the_recorder_only_in_its_probes(self):
        self.assertEqual(self.includers("tcg-stats/x86/(?!probes/)",
                                        "tcg-stats/(pt/|record/(?!code/))"), set())

    def test_the_translator_and_the_store_meet_only_in_the_recording(self):
        translator, store = "tcg-stats/(jit|opt|x86)/", "tcg-stats/store/"
        self.assertEqual(self.includers(translator, store) | self.includers(store, translator),
                         set())

    def test_each_program_names_the_guests_in_one_file(self):
        for guest in "emu/riscv/", "emu/aarch64/":
            self.assertEqual(self.includers(f"(?!{guest})", guest), GUEST_LISTS)
        self.assertEqual(self.includers("tools/", "emu/"), {"tools/analysis/decoder.c"})

    def test_no_other_code_knows_a_guest(self):
        """Comments and messages may name one, and so may the table of ELF machines' names."""
        naming = set()
        for source in SOURCES:
            code = re.sub(r'/\*.*?\*/|"(\\.|[^"\\\n])*[ ](\\.|[^"\\\n])*"', "",
                          (harness.ROOT / source).read_text(), flags=re.S)
            for guest, words in [("emu/riscv/", r"riscv|\brvv?_"),
                                 ("emu/aarch64/", r"aarch64|\ba64v?_")]:
                if re.search(words, code, re.I) and not source.startswith(guest):
                    naming.add(source)
        self.assertEqual(naming, {*GUEST_LISTS, "emu/linux/files/elf_headers.c"})
