"""Programs with JITs of their own, or much hand-written NEON. Each must print what Debian's amd64
build of it does."""

import functools
from pathlib import Path
from typing import Callable

import harness
import suite
from vector_programs import INPUTS, PROGRAMS as SMALL, TIMEOUT, output

LARGE = suite.Suite(Path(__file__).with_name("large_programs.json"))


def command(programs: suite.Suite, root: Path, name: str) -> list[harness.Arg]:
    program, *args = (word.replace("{inputs}", str(INPUTS)) for word in programs.workloads[name])
    return [next(root.glob(program)) if "/" in program else suite.program(root, program), *args]


def run_natively(programs: suite.Suite, folder: Path, name: str) -> str:
    """Their files are found by absolute paths, so the sysroot must be the root."""
    root = programs.sysroot("amd64")
    inside = [str(word).removeprefix(str(root)) for word in command(programs, root, name)]
    for place in "proc", "dev", "work", str(INPUTS.relative_to("/")):
        (root / place).mkdir(parents=True, exist_ok=True)
    script = ('root=$1; mount --rbind /proc "$root/proc"; mount --rbind /dev "$root/dev";'
              'mount --bind . "$root/work"; mount --bind "$2" "$root$2"; shift 2;'
              'exec unshare --root="$root" --wd=/work "$@"')
    if not (root / "lib64").is_symlink():
        (root / "lib64").symlink_to("usr/lib64")
    return output(folder, "env", libraries(Path("/"), root), "unshare", "--map-root-user",
                  "--mount", "sh", "-ec", script, "sh", root, INPUTS, *inside)


def libraries(top: Path, root: Path) -> str:
    """Debian's alternatives, which lead to these, are set up only when a package is installed."""
    found = (path for name in ("blas", "lapack") for path in root.glob(f"usr/lib/*/{name}"))
    return "LD_LIBRARY_PATH=" + ":".join(str(top / path.relative_to(root)) for path in found)


def compare(programs: suite.Suite, name: str, folder: Path) -> str:
    (folder / "plain").write_bytes(bytes(range(251)) * 4000)
    wanted = run_natively(programs, folder, name)
    root = programs.sysroot("arm64")
    got = output(folder, harness.TBEMU, "-d", "tb-stats", "-L", root, "-E", libraries(root, root),
                 *command(programs, root, name))
    assert got == wanted, "the output differs from the native program's"
    harness.run(harness.TBSTATS, "runs", cwd=folder, timeout=TIMEOUT)
    [(state, retired, vector)] = harness.sql(
        folder / harness.STORE,
        "SELECT state, retired, (SELECT sum(executions) FROM vector_insns) FROM runs")
    assert state == "complete" and vector, f"the run is {state}, with {vector} vector instructions"
    return f"{retired:,} instructions, of which {vector:,} are vector ones"


CHECKS: dict[str, Callable[[Path], str]] = {
    name: functools.partial(compare, programs, name)
    for programs in (SMALL, LARGE) for name in programs.workloads}
