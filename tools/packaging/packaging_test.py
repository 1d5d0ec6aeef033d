"""Installs flipfold and links it from outside, with the commands of docs/linking.md.

usage: packaging_test.py BUILD_FOLDER (Installed | Subproject | Archive)
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv[1]).resolve()
PAGE = (ROOT / "docs/linking.md").read_text()


class Outside(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.environment = dict(os.environ)
        shutil.copytree(ROOT / "docs/examples/consumer", self.folder, dirs_exist_ok=True)
        shutil.copy(ROOT / "docs/examples/quick_start.cpp", self.folder / "app.cpp")

    def shell(self, line):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(line, shell=True, cwd=self.folder, env=self.environment, **options)
        self.assertEqual(done.returncode, 0, f"{line}\n{done.stdout}")
        return done.stdout

    def sample(self, start):
        (line,) = re.findall(rf"(?m)^{re.escape(start)}.*$", PAGE)
        return line

    def make_repository(self):
        """Of the working tree, which need not be one, or be committed."""
        leave = shutil.ignore_patterns("build", "build-*", ".git", "__pycache__")
        shutil.copytree(ROOT, self.folder / "source", ignore=leave)
        author = "-c user.name=test -c user.email=test@localhost -c commit.gpgsign=false"
        self.shell(f"cd source && git init -q && git add . && git {author} commit -qm all")

    def use_installation(self, root):
        (config,) = root.rglob("flipfold.pc")
        self.libdir = config.parent.parent
        prefix = next(root.rglob("flipfold.hpp")).parents[2]
        config.write_text(re.sub(r"(?m)^prefix=.*", f"prefix={prefix}", config.read_text()))
        self.environment.update(
            PKG_CONFIG_PATH=str(config.parent),
            CMAKE_PREFIX_PATH=str(prefix),
            PATH=f"{prefix}/bin:{os.environ['PATH']}",
        )

    def expect_both_consumers(self):
        self.shell(self.sample("g++ "))
        self.assertEqual(self.shell(f"LD_LIBRARY_PATH={self.libdir} ./app cpu"), "4 22 2.5\n")
        self.shell(self.sample("cmake "))
        self.assertEqual(self.shell("by-cmake/app cpu"), "4 22 2.5\n")

    def expect_the_command(self):
        self.assertIn(str(self.folder), self.shell("command -v flipfold"))
        self.shell("flipfold conform --target cpu --target numpy --filter reverse.dims --json r")
        self.shell("flipfold report r -o report.html")
        page = (self.folder / "report.html").read_text()
        self.assertTrue("numpy" in page and "float.sum.bound" in page)


class Installed(Outside):
    def setUp(self):
        super().setUp()
        self.shell(f"meson install -C '{BUILD}' --no-rebuild --destdir \"$PWD/root\"")
        self.use_installation(self.folder / "root")

    def test_pkg_config_and_cmake_find_it(self):
        self.expect_both_consumers()

    def test_a_program_in_c_links_it(self):
        shutil.copy(ROOT / "docs/examples/from_c.c", self.folder / "app.c")
        (line,) = re.findall(r"(?m)^gcc .*$", (ROOT / "docs/c.md").read_text())
        printed = re.findall(r"// prints: (.*)", (self.folder / "app.c").read_text())
        # The second is as a compiler would see it that finds no header of DLPack's.
        for options in ("-pedantic -Wall -Wextra -Werror", "-U__has_include"):
            self.shell(f"{line} {options}")
            self.assertEqual(
                self.shell(f"LD_LIBRARY_PATH={self.libdir} ./app").splitlines(), printed
            )

    def test_the_command_finds_its_adapters(self):
        self.expect_the_command()

    def test_the_library_exports_only_its_api_and_needs_little(self):
        library = self.libdir / "libflipfold.so.0"
        headers = "".join(path.read_text() for path in ROOT.glob("lib/include/flipfold/*.hpp"))
        declared = {"flipfold", "detail", *re.findall(r"\w+", re.sub(r"//.*", "", headers))}
        symbols = self.shell(f"nm -DC --defined-only -j {library}").splitlines()
        self.assertGreater(len(symbols), 50)
        c_header = (ROOT / "lib/include/flipfold/flipfold.h").read_text()
        in_c = set(re.findall(r"(flipfold_\w+)\(", c_header))
        self.assertLessEqual({"flipfold_reduce", *in_c}, set(symbols))
        for symbol in set(symbols) - in_c:
            name = re.sub(r"^\w+( name)? for |\[abi:\w+\]|\(.*", "", symbol)
            self.assertRegex(name, r"^flipfold::(?!detail::(Backend|Buffer|Job|device)::)")
            self.assertLessEqual(set(re.findall(r"\w+", name)), declared, symbol)
        dynamic = self.shell(f"objdump -p {library}")
        self.assertRegex(dynamic, r"SONAME +libflipfold\.so\.0\n")
        allowed = {"hwy", "OpenCL", "stdc++", "gcc_s", "m", "c", "dl", "pthread"}
        self.assertLessEqual(set(re.findall(r"NEEDED +lib([^.]+)", dynamic)), allowed)


class Subproject(Outside):
    def test_a_static_build_by_clang_with_no_device(self):
        self.make_repository()
        wrap = self.folder / "subprojects/flipfold.wrap"
        wrap.write_text(wrap.read_text().replace("/path/to/flipfold", str(self.folder / "source")))
        if shutil.which("clang++-19") is None:
            self.skipTest("there is no clang++-19")
        self.environment["CXX"] = "clang++-19"
        options = "--force-fallback-for=flipfold --default-library=static --werror --warnlevel=3"
        options += " -Dflipfold:opencl=disabled -Dflipfold:cuda=disabled -Ddebug=false"
        self.shell(self.sample("meson setup by-meson").replace("&&", options + " &&"))
        self.assertEqual(self.shell("by-meson/app cpu"), "4 22 2.5\n")
        self.assertIn("built without OpenCL", self.shell("! by-meson/app opencl"))
        self.assertFalse((self.folder / "by-meson/subprojects/flipfold/conformance").exists())

        self.shell('meson install -C by-meson --destdir "$PWD/root"')
        self.use_installation(self.folder / "root")
        self.environment["PATH"] = os.environ["PATH"]
        self.shell("clang++-19 -std=c++20 app.cpp $(pkg-config --cflags --libs flipfold) -o app")
        self.shell(self.sample("cmake "))
        self.assertEqual(self.shell("./app cpu && by-cmake/app cpu"), "4 22 2.5\n" * 2)


class Archive(Outside):
    def test_it_works_with_its_source_and_build_folders_gone(self):
        self.make_repository()
        self.shell("meson setup source/build source && meson dist -C source/build --no-tests")
        self.shell(
            "tar -xf source/build/meson-dist/*.tar.xz && rm -r source && mv flipfold-* source"
        )
        self.environment["HOME"] = str(self.folder / "home")
        self.shell("cd source && " + self.sample("meson setup build"))
        self.shell("cd source && " + self.sample("meson install"))
        shutil.rmtree(self.folder / "source")
        self.use_installation(self.folder / "home")
        self.expect_the_command()
        self.shell("flipfold conform --target cpu --quick")
        self.expect_both_consumers()


if __name__ == "__main__":
    result = unittest.main(argv=[sys.argv[0], *sys.argv[2:]], exit=False).result
    sys.exit(1 if not result.wasSuccessful() else 77 if result.skipped else 0)
