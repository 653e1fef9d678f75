//! Mistakes in a spec, its limits and its files.

use super::{convert, plan, script_of, succeeded};
use crate::common::{Folder, assert_generated, fixture};
use serde_json::json;

#[test]
fn a_broken_spec_gets_an_error_at_its_line() {
    let launch = |rest: &str| {
        format!("steps:\n  - launch:\n      launcher: srun\n      program: ./solve\n      {rest}")
    };
    let cases = [
        (
            "stepz:\n  - shell: date".into(),
            "line 4: unknown key `stepz`; did you mean `steps`?",
        ),
        (
            "  node: 2\nsteps: []".into(),
            "line 4: resources: unknown key `node`; did you mean `nodes`?",
        ),
        (
            "  tasks: many\nsteps: []".into(),
            "line 4: `tasks` takes a whole number of 1 or more, not `many`",
        ),
        (
            "  tasks: [1]\nsteps: []".into(),
            "line 4: resources.tasks: found a list",
        ),
        (
            "  tasks: ${{ nodes + 1 }}\nsteps: []".into(),
            "line 4: a formula is",
        ),
        (
            "slurm: [nodes=3]\nsteps: []".into(),
            "line 4: `nodes` is already set on line 3",
        ),
        (
            "slurm: [comment, hold]\nsteps: []".into(),
            "line 4: `comment` needs a value",
        ),
        (
            "slurm: [--hold]\nsteps: []".into(),
            "line 4: write an option as `name` or `name=value`",
        ),
        (
            "name: \"a\\n#SBATCH -N 9\"\nsteps: []".into(),
            "line 4: this goes on one line of the header",
        ),
        (
            "verbatim: [date]\nsteps: []".into(),
            "line 4: a line of `verbatim` must start with",
        ),
        (
            "steps:\n  - shell: date\n    modules: [a]".into(),
            "line 5: a step is exactly one of",
        ),
        (
            "steps:\n  - shell: cat <<END\n  - shell: date".into(),
            "line 5: a `shell` step must be whole commands",
        ),
        (
            "steps:\n  - export: [A=two words]".into(),
            "line 5: write `NAME=value`",
        ),
        (
            "steps:\n  - modules: ['a; date']".into(),
            "line 5: this must be shell words only",
        ),
        (
            "steps:\n  - {for: 'x;', in: a, steps: []}".into(),
            "line 5: `x;` cannot be the name of a variable",
        ),
        (
            "steps:\n  - {for: x, in: a, steps: [shell: '# later']}".into(),
            "line 5: bash needs at least one command",
        ),
        (
            "steps:\n  - {if: 'true # no', steps: [shell: date]}".into(),
            "line 5: `if` takes a whole shell command",
        ),
        (
            launch("args: ['a | date']"),
            "line 8: this must be shell words only",
        ),
        (
            launch("args: ['a #', b]"),
            "line 8: this must be shell words only",
        ),
        (
            launch("args: ['a \\', b]"),
            "line 8: this must be shell words only",
        ),
        (
            launch("args: [\"it's\", \"it's\"]"),
            "line 8: this must be shell words only",
        ),
        (
            launch("args: [\"a\\ndate\"]"),
            "line 8: this must be shell words only",
        ),
        (launch("via: [env A=1]"), "line 6: `via` holds no srun"),
        (launch("tail: '; date'"), "line 8: `tail` must be"),
        (
            launch("program_reads: torh"),
            "unknown value `torh`; did you mean `torch`?",
        ),
    ];
    for (rest, complaint) in cases {
        let folder = Folder::with(&[(
            "job.yaml",
            &format!("version: 1\nresources:\n  nodes: 2\n{rest}\n"),
        )]);
        for command in [
            &["check", "job.yaml"][..],
            &["convert", "job.yaml", "--to", "sbatch"],
        ] {
            let ran = folder.run(command);
            assert!(
                ran.code == 2 && ran.stdout.is_empty() && ran.stderr.contains(complaint),
                "{rest}: {ran:?}"
            );
        }
    }
    let ran = convert(
        "job.yaml",
        "# From the future.\nversion: 2\nstages: []\n",
        "sbatch",
    );
    assert_eq!(
        ran.stderr,
        "sbatchlint: job.yaml: line 2: version: this sbatchlint reads version 1, not `2`\n"
    );
}

#[test]
fn text_stays_inside_its_directive() {
    let spec = "version: 1\n#SBATCH --nodes=7\nname: 'a\" --nodes=8 #\\'\nresources: {nodes: 2}\n\
                steps:\n  - shell: |\n      #SBATCH --nodes=9\n      date\n";
    let script = script_of(spec);
    assert!(
        script.contains("#SBATCH --job-name=\"a\\\" --nodes=8 #\\\\\"\n"),
        "{script}"
    );
    assert_eq!(plan("job.sh", &script)["allocation"]["nodes"], 2);
}

#[test]
fn aliases_work_within_a_bound() {
    let spec = "version: 1\nsteps:\n  - &greet {shell: date}\n  # Again.\n  - *greet\n";
    assert_eq!(script_of(spec), "#!/bin/bash\n\ndate\n\n# Again.\ndate\n");
    let level = |n| {
        format!(
            "  - &s{n} {{for: x, in: a, steps: [{}]}}\n",
            format!("*s{},", n - 1).repeat(9)
        )
    };
    let bomb = format!(
        "version: 1\nsteps:\n  - &s0 {{shell: date}}\n{}",
        (1..12).map(level).collect::<String>()
    );
    let ran = convert("job.yaml", &bomb, "sbatch");
    assert!(
        ran.code == 2 && ran.stderr.contains("line 8: aliases expand"),
        "{ran:?}"
    );
}

#[test]
fn one_form_never_replaces_the_other() {
    let (script, spec) = (fixture("spec/sweep.sh"), fixture("spec/sweep.yaml"));
    let folder = Folder::with(&[("job.sh", &script), ("job.yaml", &spec)]);
    std::fs::hard_link(folder.path("job.sh"), folder.path("link.sh")).unwrap();
    for command in [
        "job.sh --to yaml --in-place",
        "job.sh --to yaml -o link.sh",
        "job.yaml --to srun -o ./job.yaml",
    ] {
        let ran = folder.run(
            &["convert"]
                .into_iter()
                .chain(command.split(' '))
                .collect::<Vec<_>>(),
        );
        assert!(
            ran.code == 2 && ran.stderr.contains("this would replace the"),
            "{ran:?}"
        );
    }
    assert_eq!(
        (folder.read("job.sh"), folder.read("job.yaml")),
        (script, spec)
    );
}

#[test]
fn a_spec_comes_through_standard_input() {
    let ran = Folder::with(&[]).run_with_input(
        &["convert", "-", "--to", "sbatch"],
        &fixture("spec/sweep.yaml"),
    );
    assert_eq!(succeeded(ran), fixture("spec/sweep.rendered.sh"));
}

#[test]
fn the_schema_is_current_and_true() {
    let schema = sbatchlint::convert::spec::schema();
    assert_generated("schemas/spec.schema.json", &format!("{schema:#}\n"));
    let validator = jsonschema::validator_for(&schema).unwrap();
    for name in ["spec/sweep.yaml", "spec/scratch.yaml"] {
        validator
            .validate(&serde_yaml::from_str(&fixture(name)).unwrap())
            .unwrap();
    }
    let wrong = [
        json!({"version": 2, "steps": []}),
        json!({"version": 1, "resources": {"node": 2}, "steps": []}),
        json!({"version": 1, "steps": [{"shell": "date", "modules": ["a"]}]}),
        json!({"version": 1, "steps": [{"for": "x"}]}),
        json!({"version": 1, "steps": [{"launch": {"launcher": "ssh", "program": "a"}}]}),
    ];
    wrong
        .iter()
        .for_each(|spec| assert!(!validator.is_valid(spec), "{spec}"));
}

#[test]
fn no_output_file_changes_from_a_script_to_a_spec_or_back() {
    let (script, spec) = (
        fixture("jobs/pretrain.sbatch"),
        fixture("spec/scratch.yaml"),
    );
    let files = [
        ("a.sbatch", &script[..]),
        ("other.sh", &script),
        ("job.yaml", &spec),
        ("job.txt", &spec),
    ];
    let folder = Folder::with(&files);
    for [from, to, output] in [
        ["a.sbatch", "yaml", "other.sh"],
        ["job.yaml", "yaml", "other.sh"],
        ["a.sbatch", "srun", "job.yaml"],
        ["a.sbatch", "srun", "job.txt"],
    ] {
        let ran = folder.run(&["convert", from, "--to", to, "-o", output]);
        assert!(
            ran.code == 2
                && ran
                    .stderr
                    .contains(&format!("{output}: this would replace")),
            "{ran:?}"
        );
    }
    files
        .iter()
        .for_each(|(name, text)| assert_eq!(folder.read(name), *text));
    assert!(
        folder
            .run(&["convert", "job.txt", "--to", "sbatch"])
            .stderr
            .contains("looks like a spec")
    );
    assert!(
        folder
            .run(&["convert", "job.yaml", "--to", "sbatch", "-o", "-"])
            .stdout
            .starts_with("#!/bin/bash")
    );
}

#[test]
fn an_option_that_sbatch_lacks_is_named_unless_the_site_adds_it() {
    let spec = "version: 1\nresources: {nodes: 2, gpus_per_node: 4}\nslurm: [partiton=gpu]\nsteps:\n  - launch: {launcher: torchrun, program: t.py}\n";
    let folder = Folder::with(&[("job.yaml", spec)]);
    let ran = folder.run(&["check", "job.yaml"]);
    assert!(
        ran.stderr
            .contains("line 3: sbatch has no `--partiton`; write `--partition`"),
        "{ran:?}"
    );
    folder.write(".sbatchlint.yaml", "site: {options: [partiton]}\n");
    assert!(
        folder
            .run(&["convert", "job.yaml", "--to", "sbatch"])
            .stdout
            .contains("torchrun")
    );
}
