"""The page, as headless Chromium lays it out.

usage: page_test.py FLIPFOLD [unittest options]
"""

import json
import os
import shutil
import subprocess
import sys
import unittest

from samples_test import HOSTILE, InFolder, everything

BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
BROWSER = next(filter(shutil.which, BROWSERS), None)

# The least ratio of luminance between any text and what is behind it, as WCAG defines that.
LEAST_CONTRAST = """(() => {
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const linear = (c) => ((c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
  const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
  const ground = (node) => {
    const colour = channels(getComputedStyle(node).backgroundColor);
    return colour[3] === 0 ? ground(node.parentElement) : colour;
  };
  const ink = (node) => getComputedStyle(node)[node instanceof SVGElement ? "fill" : "color"];
  const ratios = [...document.body.querySelectorAll("*")]
    .filter((node) => [...node.childNodes].some((one) => one.nodeType === 3 && one.data.trim()))
    .map((node) => light(channels(ink(node))) / light(ground(node)));
  return [Math.min(...ratios.map((r) => Math.max(r, 1 / r))), light(ground(document.body))];
})()"""


class Tab:
    """Chromium's DevTools protocol, over a pair of pipes."""

    def __init__(self, profile):
        (theirs_in, self.requests), (self.replies, theirs_out) = os.pipe(), os.pipe()
        flags = "--headless --no-sandbox --disable-gpu --disable-background-networking"
        words = [BROWSER, *flags.split(), "--remote-debugging-pipe", f"--user-data-dir={profile}"]
        self.browser = subprocess.Popen(
            ["bash", "-c", 'exec "$@" 3<&0 4>&1 <&- >&2', "-", *words],
            stdin=theirs_in,
            stdout=theirs_out,
        )
        os.close(theirs_in)
        os.close(theirs_out)
        self.received, self.events, self.session = b"", [], {}
        target = self.ask("Target.createTarget", url="about:blank")
        self.session = self.ask("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Log"):
            self.ask(f"{domain}.enable")

    def close(self):
        os.close(self.requests)
        self.browser.wait()
        os.close(self.replies)

    def receive(self):
        while b"\0" not in self.received:
            piece = os.read(self.replies, 1 << 20)
            assert piece, "Chromium has gone"
            self.received += piece
        text, _, self.received = self.received.partition(b"\0")
        self.events.append(json.loads(text))
        return self.events[-1]

    def ask(self, method, **params):
        request = {"id": 1, "method": method, "params": params, **self.session}
        os.write(self.requests, json.dumps(request).encode() + b"\0")
        while "id" not in (reply := self.receive()):
            pass
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path, width=1280, height=800, scheme="light"):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.ask("Emulation.setDeviceMetricsOverride", **size)
        preference = {"name": "prefers-color-scheme", "value": scheme}
        self.ask("Emulation.setEmulatedMedia", features=[preference])
        self.events.clear()
        self.ask("Page.navigate", url=path.as_uri())
        while self.value("document.readyState + location.protocol") != "completefile:":
            pass

    def value(self, expression):
        reply = self.ask("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def each(self, selector, expression):
        return self.value(f"[...document.querySelectorAll('{selector}')].map((e) => {expression})")


class Page(InFolder):
    def setUp(self):
        super().setUp()
        self.tab = Tab(self.folder / "profile")
        self.addCleanup(self.tab.close)

    def page(self, name="mine"):
        self.report([everything(name)], to="r.html")
        return self.folder / "r.html"

    def test_it_asks_for_nothing_else_and_outside_text_is_only_text(self):
        page = self.page(HOSTILE)
        self.tab.open(page)
        requests = [one["request"]["url"] for one in self.tab.seen("Network.requestWillBeSent")]
        self.assertEqual(requests, [page.as_uri()])
        self.assertEqual(self.tab.seen("Log.entryAdded"), [])
        self.assertEqual(self.tab.each("script, img, link, iframe", "e.outerHTML"), [])
        self.assertIn("<script>alert(1)</script>", self.tab.value("document.body.innerText"))

    def test_it_fits_wide_and_narrow_and_reads_light_and_dark(self):
        page = self.page("exec:" + "a-very-long-command/" * 6)
        for width, scheme in [(1280, "light"), (768, "dark"), (360, "light"), (360, "dark")]:
            self.tab.open(page, width, scheme=scheme)
            self.tab.each("details", "e.open = true")
            self.assertLessEqual(self.tab.value("document.documentElement.scrollWidth"), width)
            self.assertLessEqual(self.tab.each(".cards", "e.offsetWidth")[0], width)
            contrast, ground = self.tab.value(LEAST_CONTRAST)
            self.assertGreaterEqual(contrast, 4.5)
            self.assertEqual(ground < 0.2, scheme == "dark")

    def test_the_first_screen_has_every_target(self):
        self.tab.open(self.page())
        bottoms = self.tab.each(".cards tbody tr", "e.getBoundingClientRect().bottom")
        self.assertGreaterEqual(len(bottoms), 5)
        self.assertLess(max(bottoms), 800)

    def test_no_meaning_rests_on_colour(self):
        self.tab.open(self.page())
        kinds = ("good", "bad", "even", "caution", "absent")
        signs = [set(self.tab.each(f".{kind}", "e.textContent[0]")) for kind in kinds]
        self.assertTrue(all(signs))
        self.assertEqual(len(set.union(*signs)), sum(map(len, signs)), signs)
        self.assertFalse(any(sign.isalnum() for sign in set.union(*signs)))

    def test_a_failing_cell_leads_to_its_clause_its_case_and_its_replay_line(self):
        self.tab.open(self.page())
        self.assertEqual(
            set(self.tab.each("a", "!!document.getElementById(e.hash.slice(1))")), {True}
        )
        self.tab.each(".matrix a .bad", "e.click()")
        (text,) = self.tab.each(":target", "e.innerText")
        for part in (
            "float.sum.bound",
            "MUST",
            "Why.",
            "replay 'sum f32[3] data=1,2,3' --target 'mine'",
        ):
            self.assertIn(part, text)
        self.assertLess(abs(self.tab.each(":target", "e.getBoundingClientRect().top")[0]), 50)

    def test_the_charts_are_drawn_to_scale(self):
        self.tab.open(self.page())
        ceiling, flipfold, numpy = self.tab.each(".bar", "e.getBoundingClientRect().width")[:3]
        self.assertAlmostEqual(flipfold / ceiling, 8 / 10, delta=0.01)
        self.assertAlmostEqual(numpy / ceiling, 8 / 20, delta=0.01)
        lines = self.tab.each(".sizes > svg polyline", "[e.points.length, e.points[0].y]")
        self.assertEqual([count for count, _ in lines], [3, 3, 3])
        ceiling, slow, flipfold = (top for _, top in lines)
        self.assertTrue(ceiling < flipfold < slow)


if __name__ == "__main__":
    if BROWSER is None:
        print("Chromium is not installed")
        sys.exit(77)
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
