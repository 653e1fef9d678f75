use std::process::Command;

use super::{JOB, PROGRAM, project};
use crate::common::{BINARY, Folder};

fn verdict(variables: &[(&str, &str)], words: &str) -> String {
    project().preflight(variables, words).json()["verdict"]
        .as_str()
        .unwrap()
        .into()
}

#[test]
fn the_command_line_wins_over_variables_and_those_over_the_header() {
    assert_eq!(
        verdict(&[], "sbatch -N8 job.sbatch"),
        "32 workers on 8 nodes, verified"
    );
    let fewer = [("SBATCH_GPUS_PER_NODE", "2")];
    assert_eq!(
        verdict(&fewer, "sbatch -N8 job.sbatch"),
        "32 workers on 8 nodes, with 1 error"
    );
    assert_eq!(
        verdict(&fewer, "sbatch -N8 --gpus-per-node 4 job.sbatch"),
        "32 workers on 8 nodes, verified"
    );
    // After the script's name, everything is the script's.
    assert_eq!(
        verdict(&fewer, "sbatch -N3 job.sbatch 2 -N5"),
        "6 workers on 3 nodes, verified"
    );
}

#[test]
fn export_decides_which_variables_the_job_gets() {
    for (export, workers) in [
        ("ALL", 16),
        ("NONE", 8),
        ("EACH", 16),
        ("OTHER", 8),
        ("EACH=1", 2),
        ("ALL,EACH=1", 2),
    ] {
        let said = verdict(
            &[("EACH", "8")],
            &format!("sbatch -N2 --export={export} job.sbatch"),
        );
        assert!(
            said.starts_with(&format!("{workers} workers")),
            "{export}: {said}"
        );
    }
}

#[test]
fn what_is_a_doubt_in_check_is_settled() {
    let folder = project();
    folder.write("job.sbatch", JOB.replace("EACH:-4", "EACH:-8"));
    assert_eq!(
        folder
            .run(&["check", "--fail-on", "error", "job.sbatch"])
            .code,
        0
    );
    assert_eq!(
        folder
            .preflight(&[], "--fail-on error sbatch -N2 job.sbatch")
            .code,
        1
    );
    assert_eq!(
        folder
            .preflight(&[("EACH", "4")], "sbatch -N2 job.sbatch")
            .code,
        0
    );
}

#[test]
fn paths_lead_from_the_working_folder_and_nowhere_else() {
    let folder = Folder::with(&[("code/job.sbatch", JOB), ("code/fit.py", PROGRAM)]);
    assert_eq!(
        folder.preflight(&[], "sbatch -N2 code/job.sbatch").rules(),
        ["missing-input"]
    );
    assert_eq!(
        folder
            .preflight(&[], "sbatch -N2 --chdir=code code/job.sbatch")
            .rules(),
        [""; 0]
    );
}

#[test]
fn a_log_folder_is_looked_for() {
    let folder = Folder::with(&[("there/keep", "")]);
    let found = |log| {
        folder.preflight(
            &[],
            &format!("--fail-on error --slurm 22.05 sbatch -o {log}/%j.out --wrap hostname"),
        )
    };
    assert_eq!(
        (found("there").rules(), found("absent").rules()),
        (vec![], vec!["log-directory".into()])
    );
    assert_eq!(found("absent").code, 1);
}

#[test]
fn what_was_not_checked_is_not_called_verified() {
    let folder = Folder::with(&[
        (
            "job.sbatch",
            &JOB.replace("${1:-${EACH:-4}}", "$(count-devices)"),
        ),
        ("fit.py", PROGRAM),
    ]);
    let said = folder
        .run(&["preflight", "sbatch", "-N2", "job.sbatch"])
        .stdout;
    assert!(
        said.contains("not checked in full")
            && said.contains("line 4")
            && !said.contains("verified"),
        "{said}"
    );
}

#[test]
fn a_program_that_was_not_read_is_not_called_verified() {
    assert!(
        verdict(&[], "sbatch --wrap python\t-m\tinstalled.fit")
            .contains("`installed.fit` is not in this repository")
    );
}

#[test]
fn a_command_line_that_sbatch_refuses_is_named() {
    let folder = project();
    assert_eq!(
        folder.preflight(&[], "sbatch --nodez=2 job.sbatch").rules(),
        ["unknown-option"]
    );
    assert_eq!(
        folder.preflight(&[], "sbatch -N two job.sbatch").rules(),
        ["invalid-value"]
    );
    for (words, cause) in [
        ("srun job.sbatch", "starts with `sbatch`"),
        ("sbatch --wrap true job.sbatch", "--wrap"),
        ("sbatch gone.sh", "gone.sh"),
    ] {
        let ran = folder.preflight(&[], words);
        assert!(ran.code == 2 && ran.stderr.contains(cause), "{ran:?}");
    }
}

#[test]
fn no_secret_of_the_shell_is_shown() {
    let script = "#!/bin/bash\n#SBATCH -N1\nsrun ./send \"$DB_PASSWORD\" \"$HANDLE\" \"$SERVICE_TOKEN\" \"$COLOUR\"\n";
    let token = ["hf_", "Zk3qP8vLx2Rw9NcT5yHb7JdM4sGf6AeUoQ"].concat();
    let variables = [
        ("DB_PASSWORD", "marmalade"),
        ("HANDLE", &token),
        ("COLOUR", "teal"),
    ];
    for format in ["human", "json"] {
        let mut command = Command::new(BINARY);
        command
            .args([
                "preflight",
                "--format",
                format,
                "sbatch",
                "--export=ALL,SERVICE_TOKEN=Qm7Xc2Lp9Vt4Hz8Kd3Rw",
                "job.sh",
            ])
            .envs(variables);
        let said = Folder::with(&[("job.sh", script)])
            .execute(&mut command, "")
            .stdout;
        assert!(
            said.contains("teal")
                && !["marmalade", &token, "Qm7Xc2"]
                    .iter()
                    .any(|secret| said.contains(secret)),
            "{said}"
        );
    }
}

#[test]
fn a_secret_that_is_taken_for_the_script_is_not_shown() {
    let said = project()
        .preflight(
            &[],
            "sbatch --export=ALL, DB_PASSWORD=Qm7Xc2Lp9Vt4 job.sbatch",
        )
        .stderr;
    assert!(
        said.contains("DB_PASSWORD") && !said.contains("Qm7Xc2"),
        "{said}"
    );
}

#[test]
fn assumptions_give_arguments_and_variables_too() {
    let folder = project();
    let found = |assumed: &str| folder.rules(&["--sbatch-args", assumed, "job.sbatch"]);
    for wrong in [
        "-N2 -- 8",
        "-N2 job.sbatch 8",
        "EACH=8 -N2",
        "-N2 --export=ALL,EACH=8",
        "EACH=8 sbatch -N2 job.sbatch",
    ] {
        assert_eq!(found(wrong), ["workers-gpus-mismatch"], "{wrong}");
    }
    assert_eq!(found("EACH=8 -N2 -- 4"), [""; 0]);
    folder.write(
        "job.sbatch",
        format!("{JOB}# sbatchlint: assume -N2 -- 8\n"),
    );
    assert_eq!(
        (found("-N4"), found("-- 4")),
        (vec!["workers-gpus-mismatch".into()], vec![])
    );
}

#[test]
fn a_program_that_needs_a_gpu_is_not_verified_without_one() {
    let folder = Folder::with(&[
        ("job.sh", "#!/bin/bash\n#SBATCH --time=10\npython fit.py\n"),
        ("fit.py", "import torch\ntorch.zeros(1).cuda()\n"),
    ]);
    let found = |words: &str| folder.preflight(&[], words).rules();
    assert_eq!(
        found("sbatch --gpus-per-node=0 job.sh"),
        ["gpus-not-requested"]
    );
    assert_eq!(found("sbatch job.sh"), ["gpus-not-requested"]);
    assert_eq!(found("sbatch --gpus-per-node=1 job.sh"), [""; 0]);
    assert_eq!(folder.rules(&["job.sh"]), [""; 0]);
}

#[test]
fn a_folder_is_needed_if_the_script_stops_without_it() {
    for (line, is_needed) in [
        ("cd runs || exit 1", true),
        ("cd runs || {\n  echo no runs\n  exit 1\n}", true),
        ("cd runs || echo 'no need to exit'", false),
        ("cd runs || true # never exit", false),
    ] {
        let job = format!("#!/bin/bash\n#SBATCH --time=10\n{line}\nsrun hostname\n");
        let folder = Folder::with(&[("job.sh", &job)]);
        let found = folder.preflight(&[], "sbatch job.sh").rules();
        assert_eq!(found == ["missing-input"], is_needed, "{line}: {found:?}");
    }
}
