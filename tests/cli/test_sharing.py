"""The processes of a run share their translations, and none can tell."""

import csv
import os
import shutil
import subprocess
from pathlib import Path

import harness

TREE = ("exec ( work 0 ) fork ( work 1 exec ( work 2 fork ( work 3 ) ) ) "
        "spawn ( work 5 thread ( work 4 ) ) work 2 fork ( work 1 ) again work 3")
# Whose threads wait for each other, and so do not repeat exactly.
STEADY_TREE = TREE.replace("thread", "fork")
NOBODY = 65534


def program(*flags, **options):
    return harness.guest("sharing.c", "-O2", "-static", "-pthread", *flags, **options)


def open_libraries(folder):
    return [fd.stat() for fd in (folder / "fd").iterdir() if "tbemu library" in os.readlink(fd)]


class Sharing(harness.TestCase):
    def steps(self, steps, *options):
        return self.tbemu(*options, program(), *steps.split()).stdout.split()

    def record(self, steps, *options):
        self.store.unlink(missing_ok=True)
        return self.steps(steps, "-d", "tb-stats", "-repeatable", *options)

    def makers(self, function):
        """The processes that made a first translation of the function's entry."""
        return [process for process, in self.sql(
            "SELECT process FROM translations JOIN blocks USING (run, block) "
            "WHERE addr = ? AND NOT promoted ORDER BY 1", harness.symbols(program())[function])]

    @harness.both
    def test_the_results_are_those_of_one_process(self):
        expected = self.steps(" ".join(f"work {n}" for n in "012354213"), "-jit", "simd=off")
        for options in ["share=on", "hot=0", "regions=off", "cache=16K,hot=50", "v3=off,regs=4"]:
            with self.subTest(options):
                self.assertEqual(self.steps(TREE, "-jit", options), expected)

    def blocks_of(self, process):
        rows = self.tbstats("top", "-n", 0, "--format", "csv", "--process", process).stdout
        return {row["addr"]: (row["executions"], row["retired"])
                for row in csv.DictReader(rows.splitlines()) if int(row["executions"])}

    def stacks_of(self, process):
        return self.tbstats("export", "folded", "-o", "-", "--process", process).stdout

    def counts(self, of_process):
        counts = {view: sorted(self.sql(query), key=repr) for view, query in {
            "processes": "SELECT process, parent, retired FROM processes",
            "insns": "SELECT addr, executions FROM insns WHERE executions",
            "edges": "SELECT a.addr, b.addr, kind, count FROM edges "
                     "JOIN blocks a ON a.block = source JOIN blocks b ON b.block = target",
            "vectors": "SELECT addr, sew, executions, elements FROM vector_insns",
            "misses": "SELECT addr, l1i_misses, l1d_misses, ll_misses, mispredicts FROM misses "
                      "WHERE l1i_misses + l1d_misses + mispredicts",
        }.items()}
        for process, _, retired in counts["processes"]:
            if of_process and retired > 1000:
                counts[f"process {process}"] = of_process(process)
        return counts

    def check_counts(self, *options, of_process=None):
        self.record(STEADY_TREE, *options, "-jit", "share=off")
        alone = self.counts(of_process)
        (made_alone,), = self.sql("SELECT count(*) FROM translations")
        self.record(STEADY_TREE, *options)
        for name, counts in self.counts(of_process).items():
            self.assertEqual(counts, alone[name], name)
        (made,), = self.sql("SELECT count(*) FROM translations")
        self.assertLess(made, made_alone * 0.6)

    @harness.both
    def test_each_process_has_the_same_counts(self):
        self.check_counts(of_process=self.blocks_of)

    def test_and_the_same_calls(self):
        self.check_counts("-calls", of_process=self.stacks_of)

    def test_and_the_same_misses(self):
        self.check_counts("-model", "default")

    def test_and_the_same_counted_part(self):
        self.check_counts("-count", "in=work")

    def test_a_shared_translation_is_recorded_once(self):
        self.record("fork ( work 0 ) fork ( work 0 ) exec ( close work 0 exec ( work 0 ) ) "
                    "spawn ( work 0 ) work 0 again again again work 0")
        self.assertEqual(self.makers("floats"), [2])
        self.assertEqual(self.sql("SELECT DISTINCT process FROM translations WHERE promoted"),
                         [(2,)])
        self.assertEqual(self.sql("SELECT executions FROM blocks WHERE addr = ?",
                                  harness.symbols(program())["floats"]), [(7 * 4200,)])

    def test_processes_that_run_at_once(self):
        steps = "beside ( work 1 long ) beside ( long work 2 ) beside ( long work 1 ) " * 2 + "wait"
        query = "SELECT addr, executions FROM insns WHERE executions ORDER BY 1"
        alone = sorted(self.record(steps, "-jit", "share=off")), self.sql(query)
        self.assertEqual((sorted(self.record(steps)), self.sql(query)), alone)

    def test_two_guests_in_one_tree(self):
        other = program(arch=harness.pick(riscv64=harness.AARCH64, aarch64=harness.RISCV64))
        steps = f"exec ( long ) run {other} ( long exec ( long ) run {program()} ( long ) ) long"
        expected = self.steps("long") * 5
        self.assertEqual(self.steps(steps), expected)
        self.assertEqual(self.record(steps), expected)
        # Each change of guest starts a run, and a run needs its own record of all that it ran.
        self.assertEqual(self.sql("SELECT run, sum(calls) FROM functions WHERE function = "
                                  "'many_blocks' GROUP BY run"), [(1, 2), (2, 2), (3, 1)])

    def test_a_chain_of_execs_shares(self):
        self.record("again again " + "answer again " * 4 + "answer")
        self.assertEqual(self.makers("answer"), [3])

    def test_a_process_that_changes_its_code(self):
        steps = ("exec ( patch answer ) exec ( answer ) fork ( answer patch answer ) "
                 "exec ( answer patch answer ) answer")
        self.assertEqual("".join(self.steps(steps)), "7117171")
        self.assertEqual("".join(self.record(steps)), "7117171")
        self.assertEqual(self.sql("SELECT executions FROM blocks WHERE addr = ? ORDER BY 1",
                                  harness.symbols(program())["answer"]), [(3,), (4,)])

    @harness.both
    def test_code_that_is_written_through_proc_before_it_is_reached(self):
        steps = "exec ( answer ) exec ( poke 1 answer ) exec ( answer )"
        self.assertEqual(self.steps(steps), ["1", "7", "1"])
        steps = "exec ( poke 0 answer ) exec ( poke 1 answer ) exec ( poke 0 answer )"
        self.assertEqual(self.record(steps), ["1", "7", "1"])

    def test_a_file_that_is_rebuilt(self):
        shutil.copy(program(), self.dir / "built")
        steps = f"run built ( answer ) copy {program('-DANSWER=2')} built run built ( answer )"
        self.assertEqual(self.record(f"{steps} exec ( answer )"), ["1", "2", "1"])
        self.assertEqual(self.sql("SELECT module, executions FROM blocks WHERE addr = ? ORDER BY 1",
                                  harness.symbols(program())["answer"]),
                         [("built", 1), ("sharing", 2)])

    def test_processes_that_are_killed_while_they_translate(self):
        expected = self.steps("long")
        kills = " ".join(f"killed {us} ( long )" for us in range(1000, 13000, 600))
        for run in [self.steps, self.record]:
            self.assertEqual(set(run(f"{kills} exec ( long ) exec ( long )")), set(expected))
        retired = self.sql("SELECT retired FROM processes ORDER BY process DESC LIMIT 3")
        self.record("exec ( long )", "-jit", "share=off")
        self.assertEqual([retired[0], retired[2]],
                         self.sql("SELECT retired FROM processes WHERE process = 3") * 2)

    def test_with_no_room_for_a_library(self):
        result = self.command("prlimit", "--fsize=1000000", harness.TBEMU, program(),
                              *"exec ( answer ) exec ( answer )".split())
        self.assertEqual((result.stdout, result.stderr), ("1\n1\n", ""))

    def test_a_host_program_gets_nothing(self):
        listing = " ".join(self.steps("exec ( answer ) run /bin/ls ( -l /proc/self/fd/ )"))
        self.assertIn("pipe:", listing)
        self.assertNotIn("library", listing)

    def at_pauses(self, look, steps, *wrapper):
        """What `look` gives for the process's folder in /proc, at each pause."""
        found = []
        copy = shutil.copy(program(), self.dir)
        self.dir.chmod(0o755)
        with subprocess.Popen([*wrapper, harness.TBEMU, copy, *steps.split()], text=True, bufsize=1,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdin and process.stdout
            for line in process.stdout:
                if line.startswith("pid "):
                    found.append(look(Path("/proc", line.split()[1])))
                    process.stdin.write("\n")
        self.assertEqual(process.returncode, 0)
        return found

    def libraries(self, steps):
        """At each pause: the inodes of those that the process maps or has open."""
        def inodes(folder):
            maps = (folder / "maps").read_text().splitlines()
            return ({int(line.split()[4]) for line in maps if "tbemu library" in line} |
                    {file.st_ino for file in open_libraries(folder)})
        return self.at_pauses(inodes, steps)

    def test_programs_that_run_once_do_not_fill_the_library(self):
        runs = [f"run {shutil.copy(program(), self.dir / str(n))} ( long )" for n in range(8)]
        steps = " ".join([*runs[:4], "pause", *runs[4:], "pause", *[runs[-1], "pause"] * 2])
        early, later, second_run, third_run = self.at_pauses(
            lambda folder: open_libraries(folder)[0].st_blocks * 512 / (1 << 20),
            steps, "prlimit", f"--fsize={32 << 20}")
        self.assertLess(later - early, 0.2)
        self.assertGreater(second_run - later, 0.5)
        self.assertLess(third_run - second_run, 0.2)

    def test_one_program_has_no_library(self):
        self.assertEqual(self.libraries("pause again pause"), [set(), set()])

    def test_another_user_shares_nothing(self):
        if os.geteuid() != 0:
            self.skipTest("only root can become another user")
        own, same, changed, its_child, after = self.libraries(
            f"exec ( pause ) exec ( setuid 0 pause setuid {NOBODY} pause fork ( pause ) ) pause")
        self.assertEqual(len(own), 1)
        self.assertEqual([same, changed, after], [own, set(), own])
        self.assertEqual(its_child & own, set())
