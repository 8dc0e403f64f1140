"""tbemu -g: sessions of gdb beside QEMU's, what QEMU's stub cannot do, and the protocol itself."""

import errno
import os
import re
import signal
import socket
import stat
from pathlib import Path

import harness
from debugged import SOURCE, DebugTest, Remote, is_listening, wait_until

SUMS = "399980000 4.5\n"
FLOAT, RESULT, VECTOR = harness.pick(riscv64=("$fa0.double", "$a0", "$v1.b"),
                                     aarch64=("$d0.f", "$x0", "$v1.b.u"))


@harness.both
class BesideQemu(DebugTest):
    def session(self, way, script, status=3, *options, program=None):
        """gdb's transcript and the guest's output, which must be as under QEMU. Its watchpoints are
        gdb's own, and its threads have no names."""
        results = []
        for emulator, more, setup in ((harness.TBEMU, ("-jit", "hot=20"), ()),
                                      (harness.QEMU, harness.ARCH.qemu_options,
                                       ("set can-use-hw-watchpoints 0",))):
            self.start(way, *options, *more, program=program, emulator=emulator)
            text = self.gdb(script, "set print address off", f"set sysroot {harness.SYSROOT}",
                            *setup)
            text = re.sub(r'(?<=Thread )\d+\.\d+|(?<=process )\d+| "subject"|(?<= at )0x\w+',
                          "", text)
            results.append((text.replace("Hardware watch", "Watch"), self.finish(status)))
        self.assertMultiLineEqual(results[0][0], results[1][0])
        self.assertEqual(results[0][1], results[1][1])
        return results[0]

    def test_stop_step_print_and_change_in_hot_code(self):
        text, output = self.session("sums", f"""
            break warm
            continue
            break add
            continue
            bt
            step
            step
            finish
            p {RESULT} = 5
            next
            next
            p total
            stepi
            x/i $pc
            continue
            p twice(50) + scale(2, 4)
            set var total = 0
            delete
            watch total
            continue
            continue
            delete
            tbreak scale
            continue
            p {FLOAT}
            p {FLOAT} = 2.5
            continue""")
        self.assert_in_order(text, r"add \(amount=amount@entry=15000\)", r"returned is \$1 = 30000",
                             r"\$3 = 224985005\n", r"\$4 = 108\n",
                             "Old value = 0\nNew value = 30002", "New value = 60006",
                             r"\$5 = 1.5\n", "exited with code 03")
        self.assertEqual(output, f"{399980000 - 15000 * 15001} 7.5\n")

    def test_threads(self):
        text, output = self.session("threads", """
            break warm
            continue
            thread apply 2 -q frame apply all -s -q p (long)number
            break add
            continue
            p $_thread
            p amount
            thread apply 1 -q p $_thread
            delete
            continue""")
        self.assert_in_order(text, "Thread 1 hit Breakpoint 1, warm", "= 21\n",
                             "Thread 2 hit Breakpoint 2, add", "= 2\n", "= 21\n", "= 1\n")
        self.assertEqual(output, "42\n")

    def test_signals_are_passed_dropped_and_changed(self):
        text, output = self.session("signalled", """
            set print frame-info short-location
            set print frame-arguments none
            continue
            tbreak count_signal
            continue
            continue
            signal 0
            signal SIGUSR2
            continue""", -signal.SIGSEGV)
        self.assertEqual(text.count("received signal SIGUSR1"), 3)
        self.assert_in_order(text, "received signal SIGSEGV", "terminated with signal SIGSEGV")
        self.assertEqual(output, f"{signal.SIGUSR1 + signal.SIGUSR2}\n")

    def test_shared_libraries(self):
        text, _ = self.session("vectors", """
            break puts
            continue
            bt 2
            detach""", 3, "-L", harness.SYSROOT, *harness.pick(riscv64=["-cpu", "rv64,v=true"],
                                                               aarch64=[]),
                               program=harness.guest(SOURCE, "-O1", "-g", "-pthread"))
        self.assert_in_order(text, r"puts \(\) from .*libc\.so\.6", r"#1  vectors \(\)", "detached")


class BeyondQemu(DebugTest):
    @harness.both
    def test_a_watchpoint_finds_who_overran_a_buffer(self):
        self.start("overrun")
        self.guest.stdin.write("B" * 32)
        self.guest.stdin.flush()
        text = self.gdb("""
            watch conf.table
            continue
            continue
            bt
            p *(long *)&conf.table = 0
            delete
            tbreak reload
            continue
            watch conf.table
            continue
            bt
            continue""")
        self.assert_in_order(text, r"New value = .* <history>\n", r"New value = .*41\b",
                             r"#0 [^\n]*(cpy|copy)", r" in rename_conf [^\n]*\n#\d [^\n]* overrun",
                             "New value = .* 0x4242424242424242\n", r"#0 [^\n]*read \(",
                             r"#1 [^\n]* reload", "exited with code 03")
        self.finish()

    @harness.both
    def test_vector_registers_and_accesses(self):
        self.start("vectors", "-cpu", "max")
        text = self.gdb(f"""
            break *loaded
            continue
            p/c {VECTOR}[2]
            set var {VECTOR}[2] = '!'
            watch conf.name[5]
            continue
            rwatch conf.name[0]
            continue
            bt
            delete
            continue""")
        self.assert_in_order(text, "= 99 'c'", "New value = 102 'f'\n[^\n]*copy_vector",
                             "Value = 97 'a'", " vectors ")
        self.assertEqual(self.finish(), "ab!defghijklmno\n")

    @harness.only(harness.AARCH64)
    def test_a_watchpoint_sees_atomics_of_every_size(self):
        insns = ["staddb w1, [x0]", "swph w1, w2, [x0]", "stadd w1, [x0]",
                 "ldxrb w2, [x0]; stxrb w3, w1, [x0]",
                 "ldp x2, x3, [x0]; casp x2, x3, x4, x5, [x0]"]
        program = self.build("atomics.s", f"""
            .arch armv8.1-a; .globl _start
            _start: adr x0, cell; mov x1, 7; mov x4, 9; strb w1, [x0]
            {"; nop; ".join(insns)}; nop; mov x0, 3; mov x8, 93; svc 0
            .data; .balign 16; cell: .zero 16\n""", "-static", "-nostdlib")
        self.start("", program=program)
        text = self.gdb("stepi 4\nwatch *(char *)&cell\n" + "continue\n" * (len(insns) + 1))
        self.assertEqual(re.findall(r"New value = (\d+)", text), ["14", "7", "14", "7", "9"])
        self.assertIn("exited with code 03", text)
        self.finish()

    def test_no_stop_of_racing_threads_is_lost(self):
        for point in "break twice", "watch total":
            self.start("race", "-jit", "hot=5")
            text = self.gdb(f"{point}\nignore 1 1000\ncontinue\ninfo breakpoints")
            self.assertIn("already hit 100 times", text)
            self.assertEqual(self.finish(), "500\n")

    def test_a_thread_that_runs_alone_can_exit(self):
        self.start("threads")
        text = self.gdb("break add\ncontinue\nset scheduler-locking on\ncontinue\nthread 1\n"
                        "set scheduler-locking off\ncontinue")
        self.assert_in_order(text, "No unwaited-for children left", "exited with code 03")
        self.assertEqual(self.finish(), "42\n")

    @harness.both
    def test_thread_local_variables(self):
        for linking in "-static", "-pie":
            self.start("threads", "-L", harness.SYSROOT,
                       program=harness.guest(SOURCE, "-O1", "-g", "-pthread", linking))
            text = self.gdb("break add\ncontinue\np own\np (int)errno\nthread 1\np own\ncontinue")
            self.assertEqual(re.findall(r"\$\d = (.*)", text), ["-1", str(errno.EBADF), "5"], text)
            self.finish()

    @harness.both
    def test_next_does_not_stop_in_the_handler_of_a_signal_that_is_passed(self):
        self.start("signalled")
        text = self.gdb(f"handle SIGUSR1 noprint\ntbreak raise\ncontinue\nfinish\n"
                        f"shell kill -USR1 {self.guest.pid}\nnext\nbt 1\ncontinue\ncontinue")
        self.assertRegex(text, r"#0  signalled ")
        self.assertEqual(self.finish(-signal.SIGSEGV), f"{4 * signal.SIGUSR1}\n")

    def test_an_exec_leaves_the_debugger_behind(self):
        self.start("again")
        self.assertIn("Remote connection closed", self.gdb("break add\ncontinue"))
        self.assertEqual(self.finish(), SUMS)

    def test_children_pass_the_breakpoints(self):
        self.start("children")
        text = self.gdb("break twice\ncontinue\ncontinue")
        self.assert_in_order(text, r"twice \(value=value@entry=3\)", "exited with code 03")
        self.assertEqual(self.finish(), "2 4 6\n")

    def test_the_guest_cannot_see_the_stub_or_close_its_connection(self):
        self.start("descriptors")
        self.assertIn("Breakpoint 1, warm", self.gdb("break warm\ncontinue\ncontinue"))
        self.assertEqual(self.finish(), "3 1\n")

    def test_libraries_and_mappings_are_read_through_the_stub(self):
        self.start("sums", "-L", harness.SYSROOT,
                   program=harness.guest(SOURCE, "-O1", "-g", "-pthread"))
        text = self.gdb("break printf\ncontinue\ninfo proc mappings\nkill")
        self.assert_in_order(text, r"from target:[^\n]*libc\.so\.6", r"/subject\n", r"\[stack\]")
        self.assertNotIn(str(harness.TBEMU), text)
        self.finish(-signal.SIGKILL)

    def test_code_can_be_changed(self):
        self.start("sums", "-jit", "hot=20")
        returns = harness.pick(riscv64="{short}twice = 0x8082", aarch64="{int}twice = 0xd65f03c0")
        self.gdb(f"break warm\ncontinue\nset var {returns}\ncontinue")
        self.assertEqual(self.finish(), f"{399980000 - sum(range(15000, 20000))} 4.5\n")

    def interrupted(self, way, script):
        self.start(way, "-d", "tb-stats")
        gdb = self.launch(*self.gdb_command("continue\n" + script))
        self.assertEqual(self.guest.stdout.readline(), "ready\n")
        gdb.send_signal(signal.SIGINT)
        return gdb

    def test_control_c_stops_a_loop(self):
        gdb = self.interrupted("spin", "set var go_on = 0\ncontinue")
        self.assert_in_order(gdb.communicate(timeout=harness.TIMEOUT)[0], "received signal SIGINT",
                             "exited with code 03")
        self.assertEqual(self.finish(), "left\n")

    def test_a_thread_that_waits_can_call_a_function_and_wait_on(self):
        gdb = self.interrupted("blocked", "thread apply all p twice(4)\ndetach")
        self.assertEqual(gdb.communicate(timeout=harness.TIMEOUT)[0].count(" = 8\n"), 2)
        self.assertEqual(self.finish(input="hello"), "5 hello\n")

    def test_monitor(self):
        self.start("sums", "-pt", "soft,ring=64K")
        text = self.gdb("""
            break warm
            continue
            break *twice
            continue
            monitor top 3
            monitor last 4
            monitor last 0
            monitor help
            kill""")
        self.finish(-signal.SIGKILL)
        self.assertEqual(self.sql("SELECT state, signal FROM runs"), [("complete", 9)])
        (retired,), = self.sql("SELECT retired FROM runs")
        self.assertIn(f"{retired:,} instructions so far", text)
        self.assertEqual(re.findall(r"([\d,]+) +[\d.]+%  (\w+) \(subject\)", text),
                         [(f"{count:,}", name) for count, name in self.sql(
                             "SELECT retired, function FROM functions ORDER BY 1 DESC LIMIT 3")])
        self.assertEqual(re.findall(r"subject:0x\w+  (\w+)\+0x\w+ at subject.c:\d+\n", text)[-4:],
                         ["warm", "warm", "sums", "add"])
        self.assert_in_order(text, "tbemu: [^\n]*'0'", r"monitor last \[N")

    def test_monitor_says_what_it_needs(self):
        for options, needs in ([], "-d tb-stats"), (["-d", "tb-stats"], "-pt soft"):
            self.start("sums", *options)
            self.assertIn(f"start tbemu with {needs}",
                          self.gdb("monitor top\nmonitor last\ndetach"))
            self.assertEqual(self.finish(), SUMS)


class Counts(DebugTest):
    def counts(self, run):
        return (self.sql("SELECT retired, state FROM runs WHERE run = ?", run),
                self.sql("SELECT function, retired, calls FROM functions"
                         " WHERE run = ? AND retired ORDER BY addr", run),
                self.sql("SELECT addr, executions FROM insns"
                         " WHERE run = ? AND executions ORDER BY addr", run))

    def test_are_those_of_a_run_with_no_debugger(self):
        script = """
            break *add
            ignore 1 30
            continue
            stepi 40
            delete
            tbreak warm
            continue
            next 12
            watch total
            rwatch total
            watch history[3]
            continue 10
            step 9
            delete
            break twice
            continue
            finish
            detach"""
        for run, options in enumerate([["-d", "tb-stats"], ["-calls", "-jit", "hot=0"],
                                       ["-pt", "soft", "-count", "in=add"]]):
            with self.subTest(options):
                self.tbemu("-repeatable", *options, harness.guest(SOURCE), "sums", status=3,
                           input="")
                self.start("sums", "-repeatable", *options)
                self.assert_in_order(self.gdb(script), "Old value", "Value returned", "detached")
                self.assertEqual(self.finish(), SUMS)
                self.assertEqual(self.counts(2 * run + 2), self.counts(2 * run + 1))
        self.assertEqual(*(self.tbstats("export", "folded", "--run", run, "-o", "-").stdout
                           for run in (3, 4)))

    def test_follow_a_changed_pc(self):
        self.start("sums", "-d", "tb-stats", "-jit", "hot=20")
        self.gdb("tbreak warm\ncontinue\np twice(1)\np twice(2)\ntbreak *add\ncontinue\n"
                 "return\ncontinue", "set confirm off")
        self.assertEqual(self.finish(), f"{399980000 - 30000} 4.5\n")
        self.assertEqual(self.sql("SELECT function, min(executions), max(executions) FROM insns"
                                  " WHERE function IN ('add', 'twice') GROUP BY 1"),
                         [("add", 19999, 19999), ("twice", 20001, 20001)])

    def test_code_without_a_breakpoint_is_translated_as_ever(self):
        query = ("SELECT addr, b.executions, b.ops_opt, b.host_bytes, translations FROM blocks b"
                 " WHERE run = ? AND function IN ('add', 'twice') ORDER BY addr")
        self.tbemu("-d", "tb-stats", harness.guest(SOURCE), "sums", status=3)
        self.start("sums", "-d", "tb-stats")
        self.assertIn("Breakpoint 1, ", self.gdb("break scale\ncontinue\ncontinue"))
        self.finish()
        self.assertEqual(self.sql(query, 2), self.sql(query, 1))
        self.assertGreater(min(row[-1] for row in self.sql(query, 2)), 1)


class Recipes(DebugTest):
    """Those of docs/guide.md."""

    def server(self):
        return harness.guest(harness.ROOT / "examples/server.c", "-O2", "-g", "-static", "-pthread")

    def test_the_writer_of_an_overrun_is_listed_with_its_callers(self):
        for fault, culprit in (1, "rename_conf"), (2, "reload"):
            self.assertIn(" in lookup at ", self.tbemu("-vartrace", "writes", self.server(), fault,
                                                       status=-signal.SIGSEGV).stderr)
            place, = self.tbstats_json("vars", "--variable", "conf->table")
            writes = self.tbstats_json("vars", "--address", place["data_addr"], "--callers")
            self.assertRegex(writes[-1]["callers"],
                             rf"{culprit} at server.c:\d+; handle at server.c:\d+; work at ")

    def test_a_watchpoint_stops_at_it(self):
        self.start(1, "-pt", "soft,ring=1M", program=self.server())
        text = self.gdb("tbreak pthread_create\ncontinue\n"
                        "watch -l conf->table\ncontinue\nbacktrace\nmonitor last 30\nkill")
        self.assert_in_order(text, '"worker-2" hit Hardware watchpoint', " in handle ",
                             r"rename_conf\+0x0 at server.c")
        self.finish(-signal.SIGKILL)


class Protocol(DebugTest):
    def test_a_debugger_that_goes_away_leaves_the_run_whole(self):
        self.tbemu("-d", "tb-stats", "-repeatable", harness.guest(SOURCE), "sums", status=3,
                   input="")
        symbols = harness.symbols(harness.guest(SOURCE))
        for last in "", "$m10", "$vCont;c#a8":
            self.start("sums", "-d", "tb-stats", "-repeatable")
            remote = self.remote()
            self.assertEqual(remote.ask(f"Z0,{symbols['add']:x},4"), "OK")
            self.assertEqual(remote.ask(f"Z2,{symbols['total']:x},8"), "OK")
            self.assertRegex(remote.ask("c"), "^T05thread:")
            remote.connection.sendall(last.encode())
            remote.connection.close()
            self.assertEqual(self.finish(), SUMS)
        self.assertEqual(self.sql("SELECT count(*), count(DISTINCT retired), max(state) FROM runs"),
                         [(4, 1, "complete")])

    def test_a_signal_that_it_had_stopped_with_is_not_lost(self):
        self.start("signalled")
        remote = self.remote()
        self.assertRegex(remote.ask("c"), "^T1e")
        remote.connection.close()
        self.assertEqual(self.finish(-signal.SIGSEGV), f"{3 * signal.SIGUSR1}\n")

    def test_a_new_thread_waits_while_another_runs_alone(self):
        def states():
            return [path.read_text().split()[2]
                    for path in Path(f"/proc/{self.guest.pid}/task").glob("*/stat")]

        self.start("threads")
        remote = self.remote()
        waiter = harness.symbols(self.program)["waiter"]
        self.assertEqual(remote.ask(f"Z0,{waiter:x},4"), "OK")
        remote.send(f"vCont;c:{self.guest.pid:x}")
        wait_until(lambda: states() == ["S"] * 3)  # with the stub's
        remote.connection.sendall(b"\3")
        self.assertEqual(remote.receive(), f"T02thread:{self.guest.pid:x};")
        self.assertRegex(remote.ask("vCont;c"), f"^T05thread:(?!{self.guest.pid:x};)")
        self.assertEqual(remote.ask("D"), "OK")
        self.assertEqual(self.finish(), "42\n")

    @harness.both
    def test_a_step_is_one_instruction(self):
        self.start("sums", "-d", "tb-stats")
        remote = self.remote()
        for _ in range(1500):
            self.assertRegex(remote.ask("s"), "^T05")
        remote.ask("k")
        self.finish(-signal.SIGKILL)
        self.assertEqual(self.sql("SELECT retired FROM runs"), [(1500,)])

    def test_bad_requests_are_refused(self):
        self.start("sums")
        remote = self.remote()
        total = harness.symbols(self.program)["total"]
        for request in ["m0,8", "m7fffffffe000,8", "mffffffffffffffff,10", "m1" + "0" * 16 + ",1",
                        f"M{total:x},8:00", f"M{total:x},1:0", f"X{total:x},1:}}", "M0,1:00",
                        "p999", "P1=00", "G00", "Hg7ffffff", "T7ffffff", "vCont;c:7ffffff",
                        "vCont;q", "vCont", f"Z2,{total:x},0", "Z2,ffffffffffffff00,200",
                        "qXfer:features:read:other.xml:0,10", "m" + "0" * 70000]:
            self.assertEqual(remote.ask(request), "E01", request[:40])
        for request in "", "qCRC:0,1", "Z9,0,0", "vFile:unlink:6162":
            self.assertEqual(remote.ask(request), "", request)
        self.assertEqual([remote.ask(f"Z2,{total + i:x},1") for i in range(17)],
                         ["OK"] * 16 + ["E01"])
        self.assertEqual(remote.ask(f"vFile:open:{b'new'.hex()},601,1b6"), "F-1,1e")
        self.assertEqual({remote.ask(f"vFile:close:{fd:x}") for fd in range(8)}, {"F-1,9"})
        remote.connection.sendall(b"$g#00")
        self.assertEqual(remote.connection.recv(1), b"-")
        self.assertEqual(remote.ask("D"), "OK")
        self.assertEqual(self.finish(), SUMS)
        self.assertEqual(os.listdir(self.dir), [])

    def test_a_port_is_on_the_loopback_address_only(self):
        with socket.socket() as holder:  # keeps the port from others, but shares it with the stub
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            holder.bind(("127.0.0.1", 0))
            port = holder.getsockname()[1]
            self.guest = self.launch(harness.TBEMU, harness.guest(SOURCE), "sums",
                                     env={**os.environ, "QEMU_GDB": str(port)})
            wait_until(lambda: is_listening(self.guest, "tcp",
                                            [f" 0100007F:{port:04X} 00000000:0000 0A "]))
            self.assertIn(f"cannot listen on port {port}: Address already in use",
                          self.tbemu("-g", port, harness.guest(SOURCE), status=1).stderr)
            with socket.create_connection(("127.0.0.1", port)) as connection:
                self.assertEqual(Remote(connection).ask("c"), "W03")
        self.assertEqual(self.finish(), SUMS)

    def test_a_socket_is_private_and_replaces_only_a_dead_one(self):
        self.start("sums", "-d", "tb-stats")
        self.assertEqual(stat.S_IMODE(self.socket.stat().st_mode), 0o600)
        self.assertIn("Address already in use",
                      self.tbemu("-g", self.socket, self.program, status=1).stderr)
        self.guest.terminate()
        self.finish(-signal.SIGTERM)
        self.assertEqual(os.listdir(self.dir), ["gdb"])
        self.guest = self.launch(harness.TBEMU, "-g", self.socket, self.program, "sums")
        wait_until(lambda: is_listening(self.guest, "unix", [" 00010000 ", f" {self.socket}\n"]))
        self.assertEqual(self.remote().ask("c"), "W03")
        self.assertEqual(self.finish(), SUMS)

    def test_bad_places_are_refused(self):
        (self.dir / "file").write_text("kept")
        for place, message in (("file", "Address already in use"), ("0", "'0'"), ("70000", "70000"),
                               ("localhost:1234", "give only the port, 1234"),
                               ("x" * 200, "at most 107 bytes"), ("no/such", "No such file"),
                               ("1234,suspend=n", "suspend= is not supported")):
            self.assertRegex(self.tbemu("-g", place, harness.guest(SOURCE), status=1).stderr,
                             f"^tbemu: -g: .*{message}")
        self.assertEqual((self.dir / "file").read_text(), "kept")
