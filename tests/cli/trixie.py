"""Debian 13's QEMU 10 and binutils, which `make check-rva23` and `check-aarch64` download."""

import fcntl
import os
import shlex
import unittest
from pathlib import Path

import harness

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "tcg-stats-bench"
ROOT = CACHE / "qemu"
PACKAGES = ["qemu-user", "binutils-riscv64-linux-gnu"]


def unpacked(path: str) -> Path:
    if not os.environ.get("TCG_STATS_DOWNLOADS"):
        raise unittest.SkipTest("this is for make check-rva23")
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / "qemu.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (ROOT / "lib").exists():  # it is made last
            harness.run(harness.ROOT / "tests/bench/make-sysroot", ROOT, "amd64", *PACKAGES,
                        timeout=1800)
    return ROOT / path


def qemu() -> Path:
    return unpacked("usr/bin/qemu-riscv64")


def binutils(folder: Path, march: str) -> Path:
    """Fills `folder` with an assembler that takes `march` whatever it is told, and objdump. It then
    serves in PATH, and as gcc's COMPILER_PATH."""
    libraries = unpacked("usr/lib/x86_64-linux-gnu")
    loader = [libraries / "ld-linux-x86-64.so.2", "--library-path", libraries]
    folder.mkdir()
    for tool, last in [("as", f"-march={march}"), ("objdump", "")]:
        words = shlex.join(map(str, [*loader, ROOT / "usr/bin" / (harness.CROSS + tool)]))
        script = folder / (harness.CROSS + tool)
        script.write_text(f'#!/bin/sh\nexec {words} "$@" {last}\n')
        script.chmod(0o755)
        (folder / tool).symlink_to(script)
    return folder
