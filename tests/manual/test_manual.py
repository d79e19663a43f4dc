"""The manual's links lead somewhere, and a broken example would be noticed."""
import os
import re
import tempfile
import unittest

from pages import FENCE, TOP, Block, all_pages
from run_page import Broken, prepared, run_blocks
from support import skip


def prose(page):
    return FENCE.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


class Manual(unittest.TestCase):
    def test_links(self):
        for page in all_pages():
            for target, anchor in links(page):
                with self.subTest(page=page.name, target=target.name, anchor=anchor):
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors(target))

    def test_the_readme_leads_to_every_page(self):
        reached = {target for target, _ in links(TOP / "README.md")} | {TOP / "README.md"}
        self.assertEqual(set(all_pages()) - reached, set())

    def test_broken_examples_fail(self):
        if os.environ["HAS_ENGINE"] != "1":
            skip("broken examples", "this build has no engine")
        broken = [("c", "int main(void) { return 1; }\n"), ("c", "int main(void) { oops; }\n"),
                  ("python", "oops\n"), ("sh", "false\ntrue\n"), ("sh", "false && true\ntrue\n"),
                  ("sh", "LD_PRELOAD=oops.so program\n"), ("json", "{\n"), ("cobol", ""),
                  ("ini", "[mine]\nRatio = PAPI_TOT_INS /\n"),
                  ("console", "$ echo 7 misses\n7 hits\n"), ("console", "$ echo 0 hits\n7 hits\n")]
        with tempfile.TemporaryDirectory() as scratch:
            folder = prepared(scratch)
            run_blocks([Block(1, "", "console", "$ echo 1,200 hits\n7  hits\n")], folder)
            for language, text in broken:
                with self.subTest(text), self.assertRaises(Broken):
                    run_blocks([Block(1, "", language, text)], folder)


if __name__ == "__main__":
    unittest.main()
