"""The benchmark's programs: Debian 13 sysroots, fetched once into a cache, and their inputs."""

import functools
import hashlib
import json
import math
import os
import random
import struct
import subprocess
import sys
import wave
from pathlib import Path

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "tcg-stats-bench"
DEBIAN_NAMES = {"riscv64": "riscv64", "aarch64": "arm64"}
# QEMU's default AArch64 processor signs pointers, which is slow, and tbemu's does not.
QEMU_OPTIONS: dict[str, list[str]] = {"riscv64": [], "aarch64": ["-cpu", "neoverse-n1"]}


def c_unit(rng: random.Random) -> str:
    def expr(depth: int) -> str:
        if depth == 0:
            return rng.choice(["a", "b", "s", "i", "p[i]", "p[s & 63]", str(rng.randrange(1, 99))])
        return f"({expr(depth - 1)} {rng.choice('+-*^&|')} {expr(depth - 1)})"

    return "".join(
        f"unsigned f{n}(unsigned *p, unsigned a, unsigned b) {{ unsigned s = 0;"
        f" for (unsigned i = 0; i < a; i++) {{ if ({expr(2)} > b) s += {expr(3)};"
        f" else p[i] = {expr(2)}; switch (s & 3) {{ case 0: b ^= {expr(2)}; break;"
        f" case 1: s = {expr(2)}; }} }} return s; }}\n"
        for n in range(120))


def write_sound(path: Path, rng: random.Random) -> None:
    tone = (9000 * math.sin(t * 0.06 + 3 * math.sin(t * 0.0007)) + rng.gauss(0, 1500)
            for t in range(44100 * 40))
    with wave.open(str(path), "wb") as out:
        out.setparams((1, 2, 44100, 0, "NONE", ""))
        out.writeframes(b"".join(struct.pack("<h", int(sample)) for sample in tone))


def program(root: Path, name: str) -> str:
    path = root / "usr/bin" / name
    return str(path if path.exists() else next((root / "usr/libexec").rglob(name)))


def environment(root: Path) -> dict[str, str]:
    return {"PATH": os.environ["PATH"], "LC_ALL": "C", "PYTHONHOME": f"{root}/usr",
            "PYTHONHASHSEED": "0", "PERL_HASH_SEED": "0"}


class Suite:
    """What a file like workloads.json describes, for one guest processor."""

    def __init__(self, description: Path, arch: str = "riscv64") -> None:
        self.arch = arch
        self.qemu = [f"qemu-{arch}", *QEMU_OPTIONS[arch]]
        fields = json.loads(description.read_text())
        self.packages: list[str] = fields["packages"]
        self.workloads: dict[str, list[str]] = fields["workloads"]

    def sysroot(self, arch: str) -> Path:
        root = CACHE / f"{arch}-{hashlib.sha256(' '.join(self.packages).encode()).hexdigest()[:8]}"
        if not (root / "ready").exists():
            print(f"fetching Debian's {arch} programs into {root}", file=sys.stderr)
            subprocess.run([HERE / "make-sysroot", root, arch, *self.packages], check=True,
                           stdout=sys.stderr)
            (root / "ready").touch()
        return root

    @functools.cached_property
    def guest(self) -> Path:
        """The guest's sysroot. Its data/ holds the inputs: its own Python sources as text, a
        generated C file and a generated sound."""
        root = self.sysroot(DEBIAN_NAMES[self.arch])
        data = root / "data"
        if not (data / "sound.wav").exists():
            data.mkdir(exist_ok=True)
            rng = random.Random(1)
            sources = sorted(path for path in (root / "usr/lib").glob("python3.*/**/*.py")
                             if not path.is_symlink())
            (data / "text").write_bytes(b"".join(path.read_bytes() for path in sources)[:6_000_000])
            (data / "unit.c").write_text(c_unit(rng))
            write_sound(data / "partial.wav", rng)
            (data / "partial.wav").rename(data / "sound.wav")
        return root

    def command(self, root: Path, workload: str) -> list[str]:
        name, *args = self.workloads[workload]
        return [program(root, name), *(word.replace("{data}", str(self.guest / "data"))
                                       .replace("{inputs}", str(HERE / "inputs")) for word in args)]

    def emulated(self, workload: str) -> list[str]:
        """What follows an emulator's own options."""
        return ["-L", str(self.guest), *self.command(self.guest, workload)]

    def host_program(self, name: str) -> list[str]:
        """The words that run one of the same programs natively."""
        host = self.sysroot("amd64")
        libs = host / "usr/lib/x86_64-linux-gnu"
        return [str(libs / "ld-linux-x86-64.so.2"), "--library-path", str(libs),
                program(host, name)]

    def native(self, workload: str) -> list[str]:
        return [*self.host_program(self.workloads[workload][0]),
                *self.command(self.sysroot("amd64"), workload)[1:]]
