"""What a report says, read from its Markdown and its HTML.

usage: report_test.py FLIPFOLD [unittest options]
"""

import html
import json
import re
import sys
import unittest
from html.parser import HTMLParser
from pathlib import Path

from samples_test import (
    FLIP,
    HOSTILE,
    RARE,
    SUM,
    InFolder,
    everything,
    judged,
    results,
    speeds,
    timed,
)

ROOT = Path(__file__).resolve().parents[2]
OURS = {"cpu": {"library": "flipfold"}}
CLAUSES = [
    clause
    for chapter in sorted((ROOT / "spec").glob("*.md"))
    for clause in re.findall(r"(?m)^### (\S+) ", chapter.read_text())
]


def rows(page, start):
    """The cells of each row of Markdown whose first cell starts so."""
    lines = [line.split("|")[1:-1] for line in page.splitlines() if line.startswith("|")]
    table = [[html.unescape(cell).strip() for cell in line] for line in lines]
    return [cells for cells in table if cells[0].strip("`*").startswith(start)]


def passing(target, clauses=CLAUSES):
    return [judged(target, clause, "pass") for clause in clauses]


class Skeleton(HTMLParser):
    """A page's tags and attribute names, without its text."""

    def __init__(self, page):
        super().__init__()
        self.tags = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, [name for name, _ in attributes]))


class Speed(InFolder):
    def test_the_overview_has_the_means_and_the_worst_case(self):
        _, verdict, rival, share, worst = rows(
            self.report([results(passing("cpu"), speeds(), devices=OURS)]), "flipfold cpu"
        )[0]
        self.assertIn("✓ conforms", verdict)
        self.assertIn("1.42× faster", rival)  # The square root of 2 x 16.2 / 16.
        self.assertIn("1 faster, 1 tied", rival)
        self.assertIn("58%", share)  # The cube root of 0.8 x 1 x 0.25.
        self.assertRegex(worst, re.escape(RARE) + ".*25% of the ceiling")

    def test_a_row_has_the_best_right_peer_and_says_if_there_is_none(self):
        page = self.report([results(parity=speeds())])
        _, time, rate, peer, theirs, ratio, share = rows(page, SUM)[0]
        self.assertEqual((time, rate, theirs), ("10.0 ms ±1%", "26.8", "20.0 ms ±1%"))
        self.assertEqual((ratio, share), ("▲ 2.00× faster", "80%"))
        self.assertRegex(peer, "^numpy.*✗ wrong: std")
        self.assertEqual(rows(page, FLIP)[0][5], "≈ tie")
        self.assertIn("no peer", rows(page, RARE)[0][3])
        self.assertIn("got 1, expected 2", page)

    def test_a_wrong_result_is_never_the_best_whatever_time_it_has(self):
        cheat = timed(SUM, "torch", 1, correct=False)
        self.assertRegex(
            rows(self.report([results(parity=speeds() + [cheat])]), SUM)[0][3], "^numpy"
        )

    def test_a_wide_spread_makes_a_tie_unless_no_sample_came_close(self):
        faster = "▲ 1.20× faster"
        for spread, least, said in ((0.02, 9, faster), (0.4, 9, "≈ tie"), (0.4, 11.9, faster)):
            rival = timed(SUM, "numpy", 12, spread=spread, min_seconds=least / 1000)
            pair = [timed(SUM, "cpu", 10), rival]
            self.assertEqual(rows(self.report([results(parity=pair)]), SUM)[0][5], said)

    def test_a_time_under_the_ceiling_is_flagged(self):
        pair = [timed(SUM, "cpu", 10), timed(SUM, "ceiling", 12)]
        self.assertIn("above the ceiling", self.report([results(parity=pair)]))

    def test_versus_is_one_table_of_any_two_and_can_be_column_major(self):
        ranged = "reverse f32[9] range=2:5"
        more = [timed(ranged, "eigen", 1), timed(ranged, "numpy", 0)]
        words = ("--subject", "eigen", "--versus", "numpy", "--column-major")
        page = self.report([results(parity=speeds() + more)], *words)
        self.assertEqual(page.count("|---|"), 1)
        self.assertNotIn("flipfold", page)
        self.assertIn("2.00× slower", rows(page, "sum f32[4096,8192] dims=2")[0][3])
        self.assertEqual(rows(page, "reverse f32[9] range=3:5")[0][2:4], ["**✗ wrong**", ""])

    def test_versus_across_runs_says_so_and_needs_a_case_in_common(self):
        old, new = results(parity=[timed(SUM, "a", 2)]), results(parity=[timed(SUM, "b", 1)])
        words = ("--subject", "b", "--versus", "a")
        self.assertIn("different runs", self.report([old, new], *words))
        self.write("1.json", results(parity=[timed(FLIP, "b", 1)]))
        words = ("0.json", "1.json", "-o", "r.md", *words)
        self.assertIn("no timed case in common", self.run_report(2, *words))
        self.assertIn("have only 'a', 'b'", self.run_report(2, *words[:-1], "c"))

    def test_the_sweep_marks_its_best(self):
        (row,) = rows(self.report([everything("mine")]), "64")
        self.assertEqual(["★ best" in cell for cell in row[1:]], [False, False, True])
        self.assertIn("4.00× the best's time", row[1])


class Merging(InFolder):
    def verdicts(self, *files):
        return [
            row[1] for row in rows(self.report(files), "mine") if len(row) == 5 and "·" in row[2]
        ]

    def test_only_a_whole_run_on_real_hardware_conforms(self):
        emulated = {"mine": {"emulated": True}}
        unsupported = [judged("mine", clause, "unsupported") for clause in CLAUSES]
        for file, said in [
            (results(passing("mine")), "✓ conforms"),
            (results(passing("mine", CLAUSES[1:]) + unsupported[:1]), "✓ where supported"),
            (results(passing("mine", CLAUSES[1:])), "… partly checked"),
            (results(passing("mine"), filters=" --op sum"), "… partly checked"),
            (results(passing("mine"), complete=False), "… incomplete"),
            (results(passing("mine"), shard="1/2"), "… incomplete"),
            (results(passing("mine"), devices=emulated), "◌ emulated only"),
            (results(unsupported), "– nothing checked"),
            (results([judged("mine", "reverse.dims", "timeout")]), "**✗ fails 1 clause**"),
        ]:
            self.assertEqual(self.verdicts(file)[0].partition("<br>")[0], said)

    def test_nothing_emulated_or_unsupported_has_a_tick_or_a_time(self):
        clauses = [
            judged("cpu", "reverse.dims", "pass"),
            judged("b", "reverse.dims", "unsupported"),
        ]
        file = results(clauses, speeds(), devices={"cpu": {"emulated": True}})
        page = self.report([file], to="r.html").partition('id="specification"')[0]
        self.assertNotRegex(page, '✓|class="good"| ms')
        self.assertIn("◌ emulated", page)

    def test_shards_become_one_run(self):
        halves = [results(passing("mine", CLAUSES[i::2]), shard=f"{i + 1}/2") for i in (0, 1)]
        self.assertEqual(self.verdicts(*halves), [f"✓ conforms<br><sub>{len(CLAUSES)} pass</sub>"])
        parts = [results(parity=speeds()[:5]), results(parity=speeds()[5:])]
        self.assertEqual(self.report(parts), self.report([results(parity=speeds())]))

    def test_machines_and_repeated_runs_stay_apart(self):
        ours = results(parity=[timed(SUM, "cpu", 10)])
        for cpu, title in (("Slide Rule", "flipfold cpu, Slide Rule"), ("Abacus 9", "1.json")):
            page = self.report(
                [ours, results(parity=[timed(SUM, "cpu", 5), timed(SUM, "a", 1)], cpu=cpu)]
            )
            self.assertIn(title, page)
            self.assertEqual([row[5] for row in rows(page, SUM)[:2]], ["", "**▼ 5.00× slower**"])

    def test_the_setup_is_recorded(self):
        page = self.report([everything("mine")])
        for fact in (
            "c0ffee",
            "seed 77",
            "2 cores",
            "Plan 10",
            "numpy 1.2",
            "**mine2** was not run",
        ):
            self.assertIn(fact, page)


class Baseline(InFolder):
    def changes(self, old, new, *words, status=0):
        words = ("--baseline", self.write("old.json", old), *words)
        page = self.report([new], *words, status=status).partition("Since the baseline")[2]
        return [(row[0].strip("*"), row[1]) for row in rows(page.partition("<details>")[0], "")[2:]]

    def test_clauses(self):
        moves = {"a": ("pass", "fail"), "b": ("crash", "pass"), "c": ("pass", "unsupported")}
        moves.update(d=("fail", "unsupported"), e=("fail", "fail"))
        old, new = (
            results([judged(t, "reverse.dims", move[i]) for t, move in moves.items()])
            for i in (0, 1)
        )
        self.assertEqual(
            self.changes(old, new),
            [("✗ broke", "a"), ("✗ broke", "c"), ("✓ fixed", "b"), ("≠ changed", "d")],
        )
        self.changes(old, new, "--fail-on", "broke", status=1)
        self.changes(old, new, "--fail-on", "slower")
        self.changes(old, new, "--fail-on", "broke,slower", "--subject", "b")

    def test_times(self):
        def run(ms, ceiling=8, **more):
            return results(parity=[timed(SUM, "a", ms), timed(SUM, "ceiling", ceiling)], **more)

        for new, said, status in [
            (run(10.8), [], 0),
            (run(15), ["▼ slower"], 1),
            (run(15, 12), ["≈ slower, as was the ceiling"], 0),
            (run(5), ["▲ faster"], 0),
            (run(0), ["✗ broke"], 1),
        ]:
            found = self.changes(run(10), new, "--fail-on", "broke,slower", status=status)
            self.assertEqual([kind for kind, _ in found], said)
        self.assertEqual(self.changes(run(10), run(30, cpu="Slide Rule")), [])

    def test_a_gate_that_compared_nothing_does_not_pass(self):
        self.write("old.json", results(passing("a")))
        self.write("new.json", results(passing("b")))
        words = ("new.json", "-o", "r.md", "--baseline", "old.json", "--fail-on", "broke")
        self.assertIn("nothing in common", self.run_report(2, *words))


class Text(InFolder):
    def test_outside_text_makes_no_html(self):
        pages = []
        for name in ("mine", HOSTILE):
            words = ("--subject", name, "--versus", "cpu", "--baseline", "old.json")
            self.write("old.json", results([judged(name, "float.sum.bound", "pass")], cpu=name))
            pages.append(self.report([everything(name)], *words, to="r.html"))
        self.assertEqual(*(Skeleton(page).tags for page in pages))
        self.assertIn(HOSTILE[:-1], html.unescape(pages[1]))

    def test_outside_text_makes_no_markdown(self):
        plain, page = self.report([everything("mine")]), self.report([everything(HOSTILE)])
        self.assertEqual(page.count("\n"), plain.count("\n") - 2)  # A fence becomes <pre>.
        outside_pre = re.sub("<pre>.*</pre>", "", page)
        self.assertEqual(outside_pre.count("|"), plain.count("|"))
        self.assertNotRegex(page, "<script|<img|\x01")
        self.assertNotRegex(outside_pre, r"`a`|\[b\]|\*d\*|# e|@f")
        self.assertIn("<script>alert(1)</script>", html.unescape(page))


class Files(InFolder):
    def test_a_damaged_or_later_file_is_named_and_the_old_report_is_kept(self):
        good = self.write("good.json", results(parity=speeds()))
        (self.folder / "r.html").write_text("old")
        row = timed(SUM, "a", 1)
        for text, cause in [
            ("", "parse error"),
            (json.dumps(results(parity=speeds()))[:300], "parse error"),
            ("[" * 100_000, "too deeply"),
            ("[]", "what format"),
            ('{"format": 2}', "format is 2.*later flipfold"),
            ('{"format": 1}', "neither"),
            ('{"format": 1, "parity": 3}', "not a list"),
            (results(probes=[{"target": "a", "case": SUM, "first_batch": "2"}]), "row 1 of probes"),
            (results(parity=[row, {**row, "seconds": "fast"}]), "row 2 of parity"),
            (results(parity=[{**row, "seconds": -1}]), "seconds is -1"),
            (results(parity=[{**row, "seconds": 0}]), "no seconds"),
            (results(parity=[{**row, "role": "judge"}]), "role"),
            (results([judged("a", "reverse.dims", "fine")]), "verdict"),
            (results([judged("a", "no.such", "pass")]), "no.such"),
            (results([{"target": "a", "clause": "reverse.dims", "verdict": "fail"}]), "'case'"),
        ]:
            (self.folder / "bad.json").write_text(
                text if isinstance(text, str) else json.dumps(text)
            )
            for words in ((good, "bad.json"), (good, "--baseline", "bad.json")):
                said = self.run_report(2, *words, "-o", "r.html")
                self.assertRegex(said, f"^flipfold: 'bad.json' .*{cause}.*\n$")
        self.assertEqual((self.folder / "r.html").read_text(), "old")
        self.assertIn("must end in", self.run_report(2, good, "-o", good))

    def test_a_file_with_only_the_required_fields_opens(self):
        required = ("case", "device", "target", "role", "seconds", "correct")
        parity = [{key: row[key] for key in required} for row in speeds()]
        file = {"format": 1, "conformance": [judged("a", "reverse.dims", "fail")], "parity": parity}
        self.assertEqual(rows(self.report([file]), SUM)[0][5], "▲ 2.00× faster")
        self.assertNotRegex(
            self.report([file], to="r.html").partition('<h2 id="conformance')[0], r"\b(nan|inf)\b"
        )

    def test_stored_results_keep_opening(self):
        stored = sorted(str(path) for path in (ROOT / "conformance/report/format_1").glob("*.json"))
        self.assertEqual(len(stored), 2)
        self.run_report(0, *stored, "-o", "r.md")
        page = (self.folder / "r.md").read_text()
        self.assertRegex(rows(page, "numpy")[0][1], "fails 2 clauses")
        self.assertIn("flipfold replay 'sum f32[10724,2] dims=0 data=0.1' --target 'numpy'", page)
        self.assertIn("★ best", page)


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
