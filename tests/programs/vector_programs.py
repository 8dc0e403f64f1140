"""Real programs with vectors on. Each must print what its native build does."""

import hashlib
import random
from pathlib import Path
from typing import Callable, Sequence

import harness
import suite

CPUS = ["rva23u64", "rva23u64,vlen=256", "rva23u64,vlen=1024,rvv_ta_all_1s=on,rvv_ma_all_1s=on"]
PROGRAMS = suite.Suite(Path(__file__).with_name("vector_programs.json"))
INPUTS = suite.HERE / "inputs"
TIMEOUT = 600


def output(folder: Path, *command: harness.Arg) -> str:
    printed = harness.run(*command, cwd=folder, text=False, timeout=TIMEOUT).stdout
    assert printed, f"{command} printed nothing"
    return hashlib.sha256(printed).hexdigest()


def compare(folder: Path, native: Sequence[harness.Arg], emulated: Sequence[harness.Arg]) -> str:
    wanted = output(folder, *native)
    counts = []
    for cpu in CPUS:
        store = folder / harness.STORE
        store.unlink(missing_ok=True)
        got = output(folder, harness.TBEMU, "-d", "tb-stats", "-cpu", cpu, *emulated)
        assert got == wanted, f"the output differs with -cpu {cpu}"
        [(count,)] = harness.sql(store, "SELECT sum(executions) FROM insns WHERE class = 'vector'")
        assert count, f"no vector instruction ran with -cpu {cpu}"
        counts.append(f"{count:,}")
    return f"{', '.join(counts)} vector instructions"


def compare_packaged(folder: Path, name: str) -> str:
    root = PROGRAMS.sysroot("riscv64")
    program, *args = (word.replace("{inputs}", str(INPUTS)) for word in PROGRAMS.workloads[name])
    host = PROGRAMS.sysroot("amd64")
    libraries = host / "usr/lib/x86_64-linux-gnu"
    loader: list[harness.Arg] = [libraries / "ld-linux-x86-64.so.2", "--library-path", libraries]
    return compare(folder, [*loader, suite.program(host, program), *args],
                   ["-L", root, suite.program(root, program), *args])


def check_openssl(folder: Path) -> str:
    (folder / "plain").write_bytes(random.Random(1).randbytes(1_000_003))
    return compare_packaged(folder, "openssl")


def check_lua(folder: Path) -> str:
    root = suite.CACHE / "lua-source"
    if not list(root.glob("lua5.4-*/src")):
        harness.run(suite.HERE / "make-sysroot", root, "source", "lua5.4", timeout=TIMEOUT)
    (folder / "lua5.4-deb-multiarch.h").write_text('#define DEB_HOST_MULTIARCH "any"\n')
    sources = [path for path in max(root.glob("lua5.4-*/src")).glob("*.c") if path.stem != "luac"]
    for name, flags in [("native", ["-O0"]),
                        ("lua", ["-O2", "--target=riscv64-linux-gnu", "-march=rva23u64",
                                 "-fuse-ld=lld", "-static"])]:
        harness.run("clang-22", *flags, "-DLUA_USE_POSIX", "-I.", "-o", name, *sources, "-lm",
                    cwd=folder, timeout=TIMEOUT)
    return "; ".join(compare(folder, ["./native", INPUTS / script], ["./lua", INPUTS / script])
                     for script in ("tour.lua", "mixed.lua"))


CHECKS: dict[str, Callable[[Path], str]] = {
    "rvv_dav1d": lambda folder: compare_packaged(folder, "dav1d"),
    "rvv_openssl": check_openssl,
    "rvv_lua": check_lua,
}
