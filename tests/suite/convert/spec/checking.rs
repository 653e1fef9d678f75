//! `check` and `plan` on a spec.

use super::{first_launch, line_of, plan, spec_of};
use crate::common::{Folder, fixture};
use serde_json::json;

#[test]
fn plan_gives_the_lines_of_the_spec() {
    let spec = fixture("spec/sweep.yaml");
    let plan = plan("job.yaml", &spec);
    assert_eq!(plan["allocation"]["gpus"], 8);
    assert_eq!(plan["commands"][0]["line"], line_of(&spec, "modules:"));
    assert_eq!(
        first_launch(&plan)["line"],
        line_of(&spec, "- srun --label")
    );
    assert_eq!(
        first_launch(&plan)["launch"]["program"].as_array().unwrap()[..3],
        ["train.py", "--batch_size", "64"]
    );
}

#[test]
fn lines_are_found_in_any_kind_of_scalar() {
    let spec = "version: 1\nsteps:\n  - shell: \"echo \\\"caf\\xE9\\\"\\n\\\n      date\\n\\\n      pwd; sync\"\n  \
                - shell: >\n      id\n      -u\n\n      uname\n";
    let plan = plan("job.yaml", spec);
    let lines: Vec<_> = plan["commands"]
        .as_array()
        .unwrap()
        .iter()
        .map(|c| json!([c["argv"][0], c["line"]]))
        .collect();
    assert_eq!(
        json!(lines),
        json!([["date", 4], ["sync", 5], ["id", 7], ["uname", 10]])
    );
}

#[test]
fn check_points_into_the_spec_and_never_edits_it() {
    let spec = fixture("spec/sweep.yaml")
        .replace("tasks: ${{ nodes }}", "tasks: 8")
        .replace("per_node: 1", "per_node: 4");
    let spec = spec.replace("- exclusive", "- exclusve");
    let folder = Folder::with(&[("job.yaml", &spec)]);
    let found = folder
        .run(&[
            "check",
            "job.yaml",
            "--format",
            "json",
            "--fix",
            "--unsafe-fixes",
        ])
        .json();
    let places: Vec<_> = found
        .as_array()
        .unwrap()
        .iter()
        .map(|f| json!([f["rule"], f["line"], f["column"]]))
        .collect();
    let expected = json!([
        ["launcher-per-task", line_of(&spec, "per_node: 4"), 3],
        ["unknown-option", line_of(&spec, "exclusve"), 5]
    ]);
    assert_eq!(json!(places), expected);
    assert_eq!(folder.read("job.yaml"), spec);
    let ran = folder.run(&["convert", "job.yaml", "--to", "sbatch"]);
    assert!(
        ran.code == 0
            && ran
                .stderr
                .contains("2 faults carried over: launcher-per-task, unknown-option"),
        "{ran:?}"
    );

    folder.write(
        "job.yaml",
        spec.replace(
            "- exclusve",
            "- exclusve  # sbatchlint: ignore[unknown-option]",
        ),
    );
    assert_eq!(folder.rules(&["job.yaml"]), ["launcher-per-task"]);
}

#[test]
fn a_broken_continuation_is_still_found() {
    let spec = spec_of("#!/bin/bash\n#SBATCH -N 2\nsrun ./solve \\ \nexport A=1\n");
    assert_eq!(
        Folder::with(&[("job.yaml", &spec)]).rules(&["job.yaml"]),
        ["space-after-backslash"]
    );
}

#[test]
fn an_error_shows_no_secret() {
    let token = format!("hf_{}", "aB3dE5gH7".repeat(4));
    let folder = Folder::with(&[(
        "job.yaml",
        &format!("version: 1\nsteps:\n  - export: HF_TOKEN={token}\n"),
    )]);
    for command in [
        &["check", "job.yaml"][..],
        &["plan", "job.yaml"],
        &["convert", "job.yaml", "--to", "sbatch"],
    ] {
        let ran = folder.run(command);
        assert!(
            ran.stderr
                .contains("line 3: steps[0].export: found the text")
                && !ran.stderr.contains(&token),
            "{ran:?}"
        );
    }
}

#[test]
fn check_skips_other_yaml() {
    let pipeline = "resources:\n  repositories: []\nsteps:\n  - script: make\n";
    let ran = Folder::with(&[("ci.yaml", pipeline), ("bad.yml", "a: [")])
        .run(&["check", "ci.yaml", "bad.yml"]);
    assert!(ran.code == 0 && ran.stderr.contains("skipped"), "{ran:?}");
}
