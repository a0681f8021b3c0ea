- id: backstory-review
  name: Review against memory
  description: Fails when the staged changes break a rule, or edit or remove the code of a note.
  entry: backstory review --staged --check
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
