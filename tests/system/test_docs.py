"""The manual keeps up with the product."""

import re

import pytest
from support import reference

from backstory.rules.triggers import register_triggers

ROOT = reference.PAGE.parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def test_every_command_and_setting_is_in_the_reference():
    assert text_of(reference.PAGE).partition(reference.MARK)[2] == reference.generated()


def test_every_notification_and_trigger_is_documented():
    sources = "".join(text_of(file) for file in (ROOT / "server/backstory/lsp").glob("*.py"))
    notifications = set(re.findall(r'"(backstory/\w+)"', sources))
    assert notifications == set(re.findall(r"`(backstory/\w+)`", text_of(reference.PAGE)))
    assert [t.name for t in register_triggers() if f"`{t.name}`" not in text_of("docs/work.md")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_is_listed_and_its_links_lead_somewhere(page):
    assert page.name == "README.md" or f"docs/{page.name}" in text_of("README.md")
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text_of(page))
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
