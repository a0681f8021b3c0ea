import json

import pytest

BUILD, TEST, DEPLOY = "npm run build", "npm test", "npm run deploy"


def run_all(work, *commands):
    for command in commands:
        work.run(command)


def test_a_sequence_that_passes_three_times_is_one_workflow(work, kept):
    run_all(work, *[BUILD, "ls", TEST, TEST, "git status", DEPLOY] * 2)
    assert kept("workflow") == []
    run_all(work, *[BUILD, TEST, DEPLOY] * 3)
    assert kept("workflow") == [
        "These commands keep succeeding in this order: "
        "`npm run build`, then `npm test`, then `npm run deploy`"
    ]


@pytest.mark.parametrize(
    "commands", [[TEST], ["ls", "git status"], ["mkdir a", "touch a/b"], ["rm -rf dist", BUILD]], ids=str
)
def test_what_is_no_workflow(work, kept, commands):
    run_all(work, *commands * 4)
    assert kept("workflow") == []


def test_a_failure_or_a_long_break_ends_a_sequence(work, kept):
    for _ in range(4):
        run_all(work, BUILD)
        work.run(TEST, 1)
        run_all(work, TEST)
        work.wait(hours=1)
    assert kept("workflow") == []


def lock_node(repo, version):
    repo.write(
        "package.json", json.dumps({"dependencies": {"react": "^18"}, "devDependencies": {"jest": "29.7.0"}})
    )
    packages = {"node_modules/react": {"version": version}, "node_modules/scheduler": {"version": "0.23.0"}}
    repo.write("package-lock.json", "\ufeff" + json.dumps({"packages": packages}))


def test_versions_follow_only_upgrades_that_pass(work, repo, kept):
    passed = "Node packages that passed the tests together: jest 29.7.0, react {}".format
    repo.write("requirements.txt", "flask==3.0.1\n")
    lock_node(repo, "18.2.0")
    work.run(TEST)
    lock_node(repo, "19.0.0")
    work.run(TEST, 1)
    work.run(BUILD)
    assert kept("dependency") == [passed("18.2.0")]
    work.run(TEST)
    assert kept("dependency") == [passed("19.0.0")]


LOCK = '[[package]]\nname = "{}"\nversion = "1.0.9"\n[[package]]\nname = "indirect"\nversion = "2.0"\n'.format


@pytest.mark.parametrize(
    ("command", "files", "expected"),
    [
        (
            "pytest",
            {"requirements.txt": "Flask[async]==3.0.1  # web\r\nrich>=1\r\n-r more.txt"},
            "flask 3.0.1",
        ),
        (
            "uv run pytest",
            {
                "pyproject.toml": '[project]\ndependencies = ["Ruamel.Yaml>=1"]',
                "uv.lock": LOCK("ruamel-yaml"),
            },
            "ruamel-yaml 1.0.9",
        ),
        (
            "cargo test",
            {"Cargo.toml": '[dependencies]\nserde = "1"', "Cargo.lock": LOCK("serde")},
            "serde 1.0.9",
        ),
        (
            "make test",
            {"go.mod": "require (\n\texample.com/a v1.2.0\n\tb.org/b v1.0.0 // indirect\n)\n"},
            "example.com/a v1.2.0",
        ),
        (TEST, {"package.json": '{"dependencies": ['}, None),
        (TEST, {"package.json": '{"dependencies": {"a": 1, "run this now": "1.0.0"}}'}, None),
    ],
)
def test_versions_of_each_ecosystem(work, repo, kept, command, files, expected):
    for path, text in files.items():
        repo.write(path, text)
    work.run(command)
    assert [text.partition(": ")[2] for text in kept("dependency")] == ([expected] if expected else [])
