"""What the compiler and the linker say to a program that misuses the library.

usage: misuse_test.py LIBRARY COMPILER...
"""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

LIBRARY, *COMPILER = sys.argv[1:]
INCLUDE = Path(__file__).resolve().parents[1] / "include"

START = """\
#include <flipfold/flipfold.hpp>
#include <span>
namespace ff = flipfold;
std::vector<float> made();
void calls(std::vector<float>& out, const std::vector<float>& fixed, ff::View<float> a, int dim) {
  const auto plus = ff::reduction(std::plus<>());
  const ff::Op op = ff::Op::sum;
"""

QUIET = [
    "ff::sum(a, {{0}, true})",
    "ff::sum(a, {0, true})",
    "ff::sum(a, {1})",
    "ff::sum(a, {})",
    "ff::sum(a, {.dims = dim, .threads = 1})",
    "ff::sum(out, a, ff::ReduceOptions())",
    "ff::sum(made())",
    "ff::reduce(plus, out, fixed, {})",
    "ff::view(std::span(out), {2, 3})",
    "ff::zip(a.slice(0, 0, 1), std::span(fixed))",
    "ff::prepare_reduce(op, ff::view(out), ff::view(fixed))",
]

WARNED = {
    "write {.dims = {0, 1}}": [
        "ff::sum(a, {0, 1})",
        "ff::max(out, a, {dim, 0})",
        "ff::sum.as<double>(a, {0, 1})",
        "ff::reduce(op, a, {0, 1})",
        "ff::reduce(op, out, a, {0, 1})",
        "ff::explain_reduce(op, out, a, {0, 1})",
        "ff::prepare_reduce(op, out, a, {0, 1})",
        "ff::reduce(plus, a, {0, 1})",
        "ff::reduce(plus, out, a, {0, 1})",
        "ff::prepare_reduce(plus, out, a, {0, 1})",
    ],
    "give the array a name": [
        "ff::view(made())",
        "ff::view(std::array{1, 2}, {2})",
        "ff::view(ff::sum(a))",
        "ff::zip(fixed, made())",
        "ff::prepare_reduce(op, out, made())",
        "ff::prepare_reduce(op, made(), fixed)",
        "ff::prepare_reduce(plus, out, made())",
        "ff::prepare_reverse(out, ff::reversed(a))",
    ],
}

REFUSED = {
    "write {.dims = {1}}": ["ff::sum(a, 1)", "ff::sum(out, a, dim)", "ff::reverse(a, 1)"],
    "must not be const": ["ff::sum(fixed, a)", "ff::reverse(fixed, a)", "ff::copy(fixed, a)"],
    "write reversed(array)": ["ff::reverse(fixed)"],
    "write_dot_dims": ["ff::sum(a, {0, 2})"],
}


def compile_text(text, *flags):
    command = [*COMPILER, "-std=c++20", f"-I{INCLUDE}", "-xc++", "-", "-xnone", *flags]
    return subprocess.run(command, input=text, capture_output=True, text=True)


def check_calls(calls):
    body = "".join(f"  static_cast<void>({call});\n" for call in calls)
    return compile_text(START + body + "}\n", "-fsyntax-only")


class Misuse(unittest.TestCase):
    def test_only_the_mistakes_draw_a_warning_and_they_still_compile(self):
        advised = [(call, advice) for advice, calls in WARNED.items() for call in calls]
        done = check_calls([call for call, _ in advised] + QUIET)
        self.assertEqual(done.returncode, 0, done.stderr)
        warnings = dict(re.findall(r"(?m)^\S+?:(\d+):\d+: warning: (.*)", done.stderr))
        for line, (call, advice) in enumerate(advised, START.count("\n") + 1):
            self.assertIn(advice, warnings.pop(str(line), ""), call)
        self.assertEqual(warnings, {})

    def test_an_error_is_short_and_says_what_to_write(self):
        for advice, calls in REFUSED.items():
            done = check_calls(calls)
            self.assertNotEqual(done.returncode, 0)
            self.assertGreaterEqual(done.stderr.count(advice), len(calls), done.stderr)
            self.assertLess(done.stderr.count("\n"), 25 * len(calls), done.stderr)

    def test_a_program_for_another_abi_works_or_does_not_link(self):
        summing = "flipfold::sum(std::vector(3, 1)).item() != 3"
        listing = 'flipfold::Device::list().devices[0].id != "cpu"'
        asking = 'flipfold::Device::cpu().info().id != "cpu"'
        for flag, body, missing in [
            ("-D_GLIBCXX_DEBUG", f"{summing} || {asking}", None),
            ("-D_GLIBCXX_DEBUG", listing, "glibcxx_debug"),
            ("-D_GLIBCXX_USE_CXX11_ABI=0", summing, None),
            ("-D_GLIBCXX_USE_CXX11_ABI=0", asking, "old_string"),
        ]:
            with self.subTest(flag=flag, body=body), tempfile.TemporaryDirectory() as folder:
                text = f"#include <flipfold/flipfold.hpp>\nint main() {{ return {body}; }}"
                linking = [LIBRARY, f"-Wl,-rpath,{Path(LIBRARY).resolve().parent}"]
                done = compile_text(text, flag, *linking, "-o", f"{folder}/a")
                if missing:
                    self.assertRegex(done.stderr, f"undefined.*{missing}")
                else:
                    self.assertEqual(done.returncode, 0, done.stderr)
                    self.assertEqual(subprocess.run([f"{folder}/a"]).returncode, 0)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
