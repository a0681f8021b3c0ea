import pytest
from support.repository import Repository

from backstory.features import forgetting, notes
from backstory.features.fixes.lookup import known_for

ERROR = "Type 'string' is not assignable to type 'number'."
BREAK = '@@ -1 +1 @@\n-let n: number;\n+let n: number = "3";'
CURE = '@@ -1 +1 @@\n-let n: number = "3";\n+let n: number = 3;'
FIX = f'{ERROR}\nFixed by:\n```diff\n@@ cart.ts:1 @@\n-let n: number = "3";\n+let n: number = 3;\n```'


def save_error(work, error=ERROR, path="cart.ts", **saving):
    work.edit(path)
    work.errors(path, error, unsaved=True)
    work.save(path, diff=BREAK, **saving)


def fix(work, error=ERROR, cure=CURE):
    save_error(work, error)
    work.errors("cart.ts", unsaved=True, diff=cure)
    work.save("cart.ts", diff=cure)


def test_an_error_that_outlasted_a_save_is_kept_with_its_cure(work, kept):
    fix(work)
    assert kept() == [FIX]


def test_a_checker_that_runs_on_save_teaches_too(work, kept):
    work.save("cart.ts", diff=BREAK)
    work.errors("cart.ts", ERROR)
    work.save("cart.ts", diff="@@ -9 +9 @@\n-unrelated\n+work")
    work.save("cart.ts", diff=CURE)
    work.errors("cart.ts")
    assert kept() == [FIX]


def test_the_errors_of_typing_the_cure_are_left_out(work, kept):
    save_error(work)
    work.errors("cart.ts", "Expression expected.", unsaved=True, diff=CURE.replace("= 3", "= "))
    assert kept() == []
    work.save("cart.ts", diff=CURE.replace("= 3", "= "))
    work.save("cart.ts", diff="@@ -1 +1 @@\n-let n: number = ;\n+let n: number = 3;")
    work.errors("cart.ts")
    assert kept() == [FIX]


def test_the_saved_cure_replaces_the_one_that_was_still_being_typed(work, kept):
    save_error(work)
    work.errors("cart.ts", unsaved=True, diff=CURE)
    assert kept() == [FIX]
    work.save("cart.ts", diff=CURE.replace("= 3", "= 30"))
    assert kept() == [FIX.replace("= 3", "= 30")]


@pytest.mark.parametrize(
    "undo", [{"errors": [], "closed": True}, {"errors": [{"message": ERROR, "line": 1}]}]
)
def test_a_cure_that_is_thrown_away_is_dropped(work, kept, undo):
    save_error(work)
    work.errors("cart.ts", unsaved=True, diff=CURE)
    work.event("diagnostics", "cart.ts", **undo)
    assert kept() == []


def test_a_cure_in_another_file(work, kept):
    save_error(work)
    work.edit("types.ts")
    work.errors("cart.ts")
    work.save("types.ts", diff="@@ -4 +4 @@\n-type Id = string;\n+type Id = number;")
    [text] = kept()
    assert "@@ types.ts:4 @@\n-type Id = string;\n+type Id = number;" in text


def test_two_errors_cured_by_one_save_each_get_their_own_lines(work, kept):
    errors = [{"message": ERROR, "line": 1}, {"message": "Cannot find name 'totl'.", "line": 20}]
    work.save("cart.ts", diff=BREAK)
    work.event("diagnostics", "cart.ts", errors=errors)
    work.save("cart.ts", diff=CURE + "\n@@ -20 +20 @@\n-totl\n+sum(prices)")
    work.errors("cart.ts")
    assert kept() == [
        FIX,
        "Cannot find name 'totl'.\nFixed by:\n```diff\n@@ cart.ts:20 @@\n-totl\n+sum(prices)\n```",
    ]


def half_typed(work, repo):
    work.save("cart.ts", diff=BREAK)
    work.errors("cart.ts", ERROR, unsaved=True)
    work.errors("cart.ts", unsaved=True, diff=CURE)
    work.save("cart.ts", diff=CURE)


def saved_before_the_checker_caught_up(work, repo):
    work.errors("cart.ts", ERROR, unsaved=True)
    work.save("cart.ts", diff=CURE)
    work.errors("cart.ts")


def auto_saved(work, repo):
    save_error(work, auto=True)
    work.errors("cart.ts", unsaved=True, diff=CURE)


def closed(work, repo):
    save_error(work)
    work.save("cart.ts", diff=CURE)
    work.errors("cart.ts", closed=True)


def vanished_without_an_edit(work, repo):
    save_error(work)
    work.errors("cart.ts")
    work.save("cart.ts", diff=CURE)


def checked_out(work, repo):
    save_error(work)
    repo.git("checkout", "-qb", "other")
    work.event("diagnostics", "cart.ts", after=1, errors=[], diff=CURE)


def deleted(work, repo):
    save_error(work)
    work.save("other.ts", diff=CURE)
    work.files("delete", "cart.ts")
    work.errors("cart.ts")


def rewritten(work, repo):
    fix(work, cure="@@ -1 +1,60 @@\n-old" + "\n+new" * 60)


def private(work, repo):
    save_error(work, path=".env")
    work.errors(".env", unsaved=True, diff=CURE)


@pytest.mark.parametrize(
    "story",
    [
        *(half_typed, saved_before_the_checker_caught_up, auto_saved, closed, vanished_without_an_edit),
        *(checked_out, deleted, rewritten, private),
    ],
)
def test_what_teaches_nothing(work, repo, kept, story):
    story(work, repo)
    assert kept() == []


def test_a_fix_is_known_in_another_project_under_other_names(work, app, tmp_path):
    fix(work, "Property 'total' does not exist on type 'Cart'.")
    other = app.open(Repository.create(tmp_path / "src" / "blog").root)
    [note] = known_for(other, "post.ts(9,2): error TS2339: Property 'slug' does not exist on type 'Post'.")
    assert "+let n: number = 3;" in note.text
    assert known_for(other, "Property 'slug' is missing in type 'Post'.") == []


def test_the_newest_three_fixes_of_an_error_stay_and_the_closest_comes_first(work, memory, kept):
    for name in "abcde":
        fix(work, f"Cannot find name '{name}'.", f"@@ -1 +1 @@\n+import {name};")
    assert len(kept()) == 3
    offered = known_for(memory, "Cannot find name 'd'.")
    assert [note.text.split("'")[1] for note in offered] == ["d", "e", "c"]


def test_a_forgotten_fix_is_not_learned_again(work, memory, kept):
    fix(work)
    forgetting.forget(memory, notes.current(memory)[0].id)
    fix(work)
    assert kept() == []
    assert known_for(memory, ERROR) == []
