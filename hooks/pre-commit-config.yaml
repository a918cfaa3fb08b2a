# For the .pre-commit-config.yaml of a repository that holds Slurm's configuration or job scripts.
# gresly must be on PATH. See hooks.md in gresly's manual.
repos:
  - repo: local
    hooks:
      - id: gresly
        name: gresly
        # The whole tree, since a change to one file breaks a line of another.
        entry: gresly check --format gcc .
        language: system
        pass_filenames: false
        files: '\.(conf|sh|sbatch|slurm)$|(^|/)hardware\.json$'
