"""Symbolic links under -L lead where the host's kernel takes them in a chroot."""

import os

import harness

SOURCE = "linux/links.c"
LINKS = {
    "last": "/sysroot-opt/v2/file", "current": "/sysroot-opt/v2", "relative": "last",
    "twice": "current/../current/", "top": "/", "above": "../../../sysroot-opt/v2", "here": ".",
    "loop": "/sysroot-opt/loop", "dangling": "/sysroot-opt/v2/new", "hollow": "/sysroot-opt/empty",
    "v2/back": "../current/file",
}
PATHS = [
    "v2/file", "last", "relative", "current", "current/", "current/.", "current/..", "current/file",
    "current/back", "current//./file", "current/../last", "twice/file", "top/sysroot-opt/last",
    "above/file", "here/here/current/file", "loop", "loop/file", "dangling", "current/absent",
    "./last", "top/../sysroot-opt/current/file",
]


@harness.both
class Links(harness.TestCase):
    def make_root(self, name):
        opt = self.dir / name / "sysroot-opt"
        (opt / "v2").mkdir(parents=True)
        (opt / "empty").mkdir()
        (opt / "v2/file").write_text("found")
        for link, target in LINKS.items():
            (opt / link).symlink_to(target)
        return opt

    def emulated(self, *words, **options):
        return self.tbemu("-L", self.dir / "root", harness.guest(SOURCE), *words, **options).stdout

    def test_like_a_chroot(self):
        harness.require_private_root()
        self.command("gcc", "-O2", harness.GUESTS / SOURCE, "-o", "native")
        changes = ["!dangling", "+dangling", "v2/new", "+current/made", "v2/made", "=last", "hard",
                   "~hollow/", "empty"]
        for index, words in enumerate([[f"/sysroot-opt/{path}" for path in PATHS],
                                       PATHS + changes, ["-d", "/sysroot-opt", *PATHS, *changes]]):
            real, ours = self.make_root(f"real{index}"), self.make_root(f"root{index}")
            expected = self.command(*harness.PRIVATE_ROOT, self.dir / "native", "-c", real.parent,
                                    *words, cwd=real).stdout
            self.assertIn("current/file: read=found", expected)
            output = self.tbemu("-L", ours.parent, harness.guest(SOURCE), *words,
                                cwd=self.dir if "-d" in words else ours).stdout
            self.assertEqual(output.splitlines(), expected.splitlines())

    def test_what_the_sysroot_lacks_is_the_hosts(self):
        opt = self.make_root("root")
        (self.dir / "file").write_text("outside")
        (opt / "out").symlink_to(self.dir)
        (opt / "null").symlink_to("../dev/null")
        (self.dir / "root/dev").mkdir()
        self.assertIn("read=outside", self.emulated("/sysroot-opt/out/file"))
        self.assertIn("read= stat=file", self.emulated("/sysroot-opt/null"))

    def test_a_path_of_the_hosts_that_leads_into_the_sysroot(self):
        opt = self.make_root("root")
        (self.dir / "alias").symlink_to("root")
        (self.dir / "far").symlink_to(opt / "current")
        (self.dir / "beside").mkdir()
        for path in ["alias/sysroot-opt/last", self.dir / "alias/sysroot-opt/last", "far/file",
                     "beside/../root/sysroot-opt/last", f"{self.dir}//root/sysroot-opt/last"]:
            with self.subTest(path):
                self.assertIn("read=found", self.emulated(path))

    def test_a_relative_path_with_no_link_is_left_alone(self):
        """Or a guest that walks the sysroot to remove it would stray."""
        root = self.make_root("root").parent
        (self.dir / "file").write_text("outside")
        for name in "dev", "tmp":
            (root / name).mkdir()
        self.assertIn("read=outside", self.emulated("../file", cwd=root))
        self.assertIn("read=No such file", self.emulated("dev/null", cwd=root))
        self.emulated("~dev/", "~tmp/", cwd=root)
        self.assertEqual(os.listdir(root), ["sysroot-opt"])
