# pre-commit knows neither Slurm's extensions nor a script that is not executable, so files are chosen by
# name: the usual extensions, or none at all. sbatchlint then skips those that are not jobs.
- id: sbatchlint
  name: sbatchlint
  description: Find the faults in Slurm job scripts. Built from source, with Rust.
  entry: sbatchlint check
  language: rust
  files: &jobs '(\.(sh|bash|sbatch|slurm|sub|job|sb)|(^|/)[^./]+)$'
  types: [text]
  require_serial: true

- id: sbatchlint-system
  name: sbatchlint
  description: Find the faults in Slurm job scripts, with the sbatchlint that is on PATH.
  entry: sbatchlint check
  language: system
  files: *jobs
  types: [text]
  require_serial: true
