"""The first inputs of each fuzz target. Each function prepares the target's scratch folder too."""

import contextlib
import ctypes
import json
import random
import re
import sqlite3
import struct
import subprocess
import time
from pathlib import Path
from typing import Callable, Iterator

import harness

Seeds = Iterator[bytes]

RECORDING_FILES = ["log", "trace", "trace.1.buffer", "trace.1.log", "trace.2.buffer", "trace.2.log"]
RECORD_ALL = ["-repeatable", "-sample", "0", "-calls", "-bbv", "40", "-jit", "hot=3"]
VALUES = ["-vartrace", "args,returns,reads,writes"]
PSB = b"\x02\x82" * 8


def guest(*flags: str, arch: harness.Arch = harness.RISCV64) -> Path:
    return harness.guest("fuzz_seed.c", *flags, arch=arch)


def linked_guests() -> Seeds:
    yield guest().read_bytes()
    small = ["-O1", "-nostdlib", "-ffreestanding", "-fasynchronous-unwind-tables",
             "-Wl,-z,norelro"]
    yield guest(*small, "-pie", "-Wl,--dynamic-linker=program").read_bytes()
    yield guest(*small, "-shared", "-fPIC", "-s").read_bytes()
    yield guest(*small, "-shared", "-fPIC", "-Wl,-z,max-page-size=4096",
                arch=harness.AARCH64).read_bytes()


def loader(folder: Path) -> Seeds:
    yield b"#! /bin/sh -e \nexit\n"
    yield from linked_guests()
    yield guest("-O1", "-static", "-nostdlib", "-ffreestanding", "-s").read_bytes()


def symbols(folder: Path) -> Seeds:
    yield from linked_guests()


def jit_names(folder: Path) -> Seeds:
    yield b"1000 40 first\n0x1020 0x40 JS:*second a.js:1:2\n1030 8 third\n"
    yield (struct.pack("<6I2Q", 0x4a695444, 1, 40, 243, 0, 1, 0, 0) +
           struct.pack("<2IQ2I4Q", 0, 66, 0, 1, 1, 0x1000, 0x1000, 4, 7) + b"first\0code" +
           struct.pack("<2IQ2I5Q", 1, 64, 0, 1, 1, 0x2000, 0x1000, 0x2000, 4, 7))


def gdb(folder: Path) -> Seeds:
    requests = [b"qSupported:multiprocess+;swbreak+", b"qXfer:features:read:target.xml:0,ffb",
                b"Hgp1f.20", b"Hc-1", b"P20=0004010000000000", b"m10400,40", b"X7f000,2:}]a",
                b"M7f000,2:00ff", b"Z2,7f000,8", b"QPassSignals:e;10;", b"qRcmd,746f70", b"C0b",
                b"vCont;S1e:p1f.20;c:p1f.-1", b"vFile:open:2f6c6962,0,1c0", b"vFile:pread:5,100,0",
                b"qSymbol:7f000:6162", b"qGetTLSAddr:p1f.20,10,7f000", b"D;1f"]
    yield from requests
    yield b"+\x03-".join(b"$%s#%02x" % (text, sum(text) % 256) for text in requests)


def dwarf(folder: Path) -> Seeds:
    yield guest().read_bytes()
    yield guest("-O2", "-gdwarf-4", "-static", "-nostdlib", "-ffreestanding", "-Wl,-n").read_bytes()


def insns(folder: Path) -> Seeds:
    for choice, arch in enumerate([harness.RISCV64, harness.AARCH64, harness.AARCH64]):
        harness.run(arch.cross + "objcopy", "-Obinary", "-j.text", guest(arch=arch),
                    folder / "text")
        yield bytes([0, choice]) + (folder / "text").read_bytes()
    chance = random.Random(1)
    for _ in range(64):
        yield chance.randbytes(66)


def options(folder: Path) -> Seeds:
    for line in ["-L /a -E A=1,B=2 -U C -0 x -s 16MiB -r 6.1 -seed 0x10 -strace --", "-h",
                 "-d in_asm,tb-stats:exec:5 -D log -o a.db -label a -sample 100 -calls -bbv 9",
                 "-dfilter 0x10..0x20,0x30+16,100-4 -one-insn-per-tb", "-d help", "-cpu help",
                 "-cpu rv64,zba=false,zicond=on", "-jit opt=off,hot=3,cache=64K", "-jit help",
                 "-cpu cortex-a53,aes=off,lse,sve256=off -L /usr/%M-linux-gnu",
                 "-pt soft,ring=1M,max=2G,only=f*", "-pt auto,cyc", "-pt external",
                 "-vartrace args,regs,located,only=main"]:
        yield line.replace(" ", "\n").encode()


# Intel PT


def tsc(time: int) -> bytes:
    return b"\x19" + time.to_bytes(7, "little")


def marker(payload: int) -> bytes:
    return b"\x02\x12" + struct.pack("<I", payload)


def note(kind: int, value: int) -> bytes:
    return b"\x02\xc3\x88" + struct.pack("<Q", 0x74 << 56 | kind << 52 | value)


def hardware_packets(time: int) -> bytes:
    tma, cbr, psbend, ovf = b"\x02\x73\x10\0\0\x02\0", b"\x02\x03\x14\0", b"\x02\x23", b"\x02\xf3"
    return (PSB + tsc(time) + tma + cbr + psbend + marker(0xc0000005) + marker(0xd0000001) +
            marker(1) + b"\x59\x03" + marker(2) + b"\x23\0\0" + marker(3) +
            b"\x02\xb2" + bytes(range(8)) + b"\x59\x04\x7d" + bytes(range(6)) + ovf + marker(4))


def software_packets() -> bytes:
    return (PSB + tsc(100) + b"\x99\x01\x02\x23" + note(0, 0x511) + note(1, 8 << 24 | 8) +
            note(2, 1) + note(3, 1) + marker(1) + marker(2) + marker(0xf0000003) + tsc(200) +
            note(5, 2) + note(4, 100) + marker(3) + note(6, 3) + tsc(300) + marker(1))


def packets(folder: Path) -> Seeds:
    yield b"\x06" + hardware_packets(1000) + hardware_packets(9000)
    yield b"\x10" + software_packets()


def record(kind: int, body: bytes, misc: int = 0) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def zstd_frame(data: bytes) -> bytes:
    """One block, which is not compressed."""
    return b"\x28\xb5\x2f\xfd\0\x38" + (len(data) << 3 | 1).to_bytes(3, "little") + data


def perf(folder: Path) -> Seeds:
    tid_time_cpu, aux, identifier = 0x86, 1 << 20, 1 << 16
    attr = struct.pack("<IIQQQQQ", 8, 128, 0xd603, 1, tid_time_cpu | aux | identifier, 0,
                       1 << 18).ljust(128, b"\0")
    trailer = struct.pack("<iiQQQ", 7, 8, 500, 0, 1)
    trace = hardware_packets(1000)
    side = (record(12, struct.pack("<ii", 7, 8) + trailer) + record(14, trailer) +
            record(11, struct.pack("<QQQ", 0, 50, 1) + trailer) +
            record(9, struct.pack("<QiiQQQ", 1, 7, 8, 500, 0, len(trace)) + trace))
    for snapshot, per_cpu in (0, 0), (0, 1), (1, 1):
        data = record(70, struct.pack("<18Q", 1, 8, 1, 3, 0, 1, 1 << 10, 1 << 11, 2, snapshot,
                                      per_cpu, 1 << 9, 15 << 14, 88, 2, 2, 20, 0))
        for index, piece in enumerate([trace, trace + hardware_packets(9000)]):
            data += record(71, struct.pack("<QQQIiiI", len(piece), index * len(trace), 1000, 0, 8,
                                           0, 0)) + piece
        yield (b"PERFILE2" + struct.pack("<Q", 16) + record(64, attr + struct.pack("<Q", 1)) +
               data + record(81, zstd_frame(side)))
        yield (b"PERFILE2" + struct.pack("<13Q", 104, 144, 112, 144, 256, len(data + side),
                                         *[0] * 6, 1) + attr + struct.pack("<QQ", 104, 8) +
               data + side)


def bundle(folder: Path) -> Seeds:
    (folder / "a.pt").write_bytes(hardware_packets(1000) + hardware_packets(9000))
    (folder / "b.pt").write_bytes(software_packets())
    root = {"type": "intel-pt",
            "cpuInfo": {"vendor": "GenuineIntel", "family": 6, "model": "0x97", "stepping": 2.0},
            "processes": [{"pid": 7, "threads": [{"tid": 7, "iptTrace": "b.pt"}, {"tid": "8"}]}]}
    yield json.dumps(root).encode("utf-8-sig")
    root["cpus"] = [{"id": 0, "iptTrace": "a.pt", "contextSwitchTrace": "switches"}]
    root["tscPerfZeroConversion"] = {"timeMult": 3, "timeShift": 1, "timeZero": "5"}
    yield json.dumps(root).encode() + b"\0" + b"".join(
        record(15, struct.pack("<iiiiQ", 0, 0, 7, tid, time), out << 13)
        for tid, time, out in [(7, 2000, 1), (8, 3000, 0), (8, 20000, 1)])


# What tbemu writes


def patches(files: dict[int, bytes]) -> bytes:
    """What is not zero in each file, and its last byte, in the form of recording_fuzz.c."""
    return b"".join(bytes([index]) + found.start().to_bytes(3, "little") +
                    struct.pack("<H", len(found[0])) + found[0]
                    for index, data in files.items()
                    for found in re.finditer(rb"[^\0](?:\0{0,32}[^\0]){0,1900}|\0\Z", data))


def steady_tbemu(*args: harness.Arg) -> list[str]:
    """A command that records the same bytes each time: see steady.c."""
    preload = f"LD_PRELOAD={harness.BUILD}/fuzz/steady.so"
    return ["env", "-i", preload, *map(str, [harness.TBEMU, *RECORD_ALL, *args, guest()])]


def wait_until_asleep(pid: int) -> None:
    while Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] in "RD":
        time.sleep(0.001)


def recording(folder: Path) -> Seeds:
    """Each run while it waits, and after it has ended. The limit keeps the sparse log small."""
    for more in [["-label", "plain"], VALUES, ["-pt", "soft,ring=1K"]]:
        (folder / harness.STORE).unlink(missing_ok=True)  # every run has the same UUID
        command = ["prlimit", f"--fsize={4 << 20}", *steady_tbemu(*more)]
        with contextlib.ExitStack() as stack:
            run = stack.enter_context(subprocess.Popen(
                command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL))
            assert run.stdout and run.stdout.read(1), "the seed guest did not run"
            wait_until_asleep(run.pid)
            files = {index: stack.enter_context(path.open("rb"))
                     for index, name in enumerate(RECORDING_FILES)
                     for path in folder.glob(f"{harness.STORE}.rec/*/{name}")}
            assert 0 in files, "the run has no log"
            yield patches({index: file.read() for index, file in files.items()})
            run.communicate()
            for file in files.values():
                file.seek(0)
            yield patches({index: file.read() for index, file in files.items()})


def expand(frame: bytes) -> bytes:
    room = ctypes.create_string_buffer(1 << 16)
    size = ctypes.CDLL("libzstd.so.1").ZSTD_decompress(room, ctypes.c_size_t(len(room)), frame,
                                                       ctypes.c_size_t(len(frame)))
    assert size > 0, "a chunk is damaged"
    return room.raw[:size]


def blobs(folder: Path) -> Seeds:
    store = folder / "seed.db"
    harness.run(*steady_tbemu("-o", store, *VALUES))
    with contextlib.closing(sqlite3.connect(store)) as db:
        for table, column in db.execute("""
                SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c
                WHERE t.type = 'table' AND (c.type = 'BLOB' OR c.name = 'dialect')""").fetchall():
            rows = db.execute(f"SELECT CAST({column} AS BLOB) FROM {table} LIMIT 3")
            for index, (blob,) in enumerate(rows):
                content = expand(blob) if table == "pt_chunk" else blob or b""
                yield f"{table} {column} {index}\n".encode() + content


# For each target: its seeds, and how many inputs a short run tries.
TARGETS: dict[str, tuple[Callable[[Path], Seeds], int]] = {
    "blobs": (blobs, 1000),
    "bundle": (bundle, 5000),
    "dwarf": (dwarf, 5000),
    "gdb": (gdb, 30000),
    "insns": (insns, 20000),
    "jit_names": (jit_names, 20000),
    "loader": (loader, 10000),
    "options": (options, 30000),
    "packets": (packets, 5000),
    "perf": (perf, 2000),
    "recording": (recording, 500),
    "symbols": (symbols, 10000),
}
