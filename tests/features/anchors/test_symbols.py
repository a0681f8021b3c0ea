"""A definition's lines. In each sample `»` marks the lines that are expected."""

import pytest

from backstory.errors import Refusal
from backstory.features.anchors.symbols import lines_of

SAMPLES = [
    (
        "a.py",
        "Cart.total",
        'class Cart:\n»    @cache\n»    def total(self):\n»        return """\n»x"""\n\ndef total(): ...',
    ),
    ("a.py", "LIMIT", "use(LIMIT)\n»# Found by trial.\n»LIMIT = (\n»    3\n»)\nother = 1"),
    ("a.py", "total", "»def total(\n»    cart,\n»):\n»    return half typed\n\nx = 1"),
    (
        "a.ts",
        "total",
        "total(cart)\n»/** Sums. */\n»export const total = (cart) => {\n»  return 1\n»}\nlet x",
    ),
    (
        "a.ts",
        "Cart.total",
        "class Cart {\n  a() {\n    total(1)\n  }\n»  async total(n: number): Sum {\n»    x\n»  }\n}",
    ),
    (
        "a.go",
        "Cart.Total",
        "func (b *Bag) Total() int {\n}\n\n»func (c *Cart) Total() int {\n»loop:\n»\tx()\n»}",
    ),
    ("a.rs", "Cart::total", "impl Cart {\n»    #[inline]\n»    pub(crate) fn total(&self) {\n»    }\n}"),
    ("A.java", "total", "class A {\n  int x = total();\n»  public List<Sum> total()\n»  {\n»    x;\n»  }\n}"),
    ("a.rb", "Cart#total", "class Cart\n»  def total\n»    1\n»  end\n  def other\n  end\nend"),
    ("a.md", "Known limits", "# A\n»## Known limits\n»### One\n»text\n## Next"),
]


@pytest.mark.parametrize(("path", "symbol", "sample"), SAMPLES)
def test_a_definition_is_found_whole(path, symbol, sample):
    marked = [number for number, line in enumerate(sample.split("\n"), 1) if line.startswith("»")]
    assert lines_of(path, sample.replace("»", "").split("\n"), symbol) == (marked[0], marked[-1])


def test_a_missing_or_ambiguous_name_is_refused():
    lines = ["class A:", "    def run(self): ...", "class B:", "    def run(self): ..."]
    with pytest.raises(Refusal, match=r"2 times \(2-2, 4-4\)"):
        lines_of("a.py", lines, "run")
    with pytest.raises(Refusal, match="defines no walk"):
        lines_of("a.py", lines, "walk")
