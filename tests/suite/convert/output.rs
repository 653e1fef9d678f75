//! Where a conversion's result goes, and what is said about it.

use std::collections::BTreeSet;

use super::launcher::{convert, converted};
use crate::common::{Folder, faults, fixture};

#[test]
fn every_conversion_mentions_the_faults_that_it_carries_over() {
    let script = fixture("jobs/task-per-gpu.sbatch") + "export NCCL_DEBUGG=INFO\nA = 1\n";
    let said = format!(
        "carried over: {}; see",
        BTreeSet::from_iter(faults(&script))
            .into_iter()
            .collect::<Vec<_>>()
            .join(", ")
    );
    let spec = converted(&script, "yaml");
    for input in [&script, &spec] {
        for target in ["torchrun", "srun", "yaml", "sbatch"] {
            let ran = convert(input, &[target]);
            assert_eq!(ran.stderr.matches(&said).count(), 1, "to {target}: {ran:?}");
        }
    }
}

#[test]
fn the_result_goes_where_it_is_asked_to() {
    let script = fixture("jobs/task-per-gpu.sbatch");
    let (folder, expected) = (
        Folder::with(&[("a.sh", &script)]),
        converted(&script, "torchrun"),
    );
    assert!(
        folder
            .run(&["convert", "a.sh", "--to", "torchrun", "--diff"])
            .stdout
            .contains("\n+#SBATCH --cpus-per-task=8\n")
    );
    assert_eq!(
        folder
            .run(&["convert", "a.sh", "--to", "torchrun", "-o", "b.sh"])
            .stdout,
        ""
    );
    assert_eq!(
        (folder.read("a.sh"), folder.read("b.sh")),
        (script, expected.clone())
    );
    folder.run(&["convert", "a.sh", "--to", "torchrun", "--in-place"]);
    assert_eq!(folder.read("a.sh"), expected);
}

#[test]
fn a_spec_is_known_by_its_ending_in_either_case() {
    let folder = Folder::with(&[(
        "JOB.YAML",
        &converted(&fixture("jobs/pretrain.sbatch"), "yaml"),
    )]);
    assert!(
        folder
            .run(&["convert", "JOB.YAML", "--to", "sbatch"])
            .stdout
            .starts_with("#!/bin/bash\n")
    );
}
