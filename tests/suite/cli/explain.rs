//! `explain`: pages, the list, and the way from an error to its rules.

use crate::common::{Folder, Ran};
use sbatchlint::lint::{rules, rules_leading_to};

fn explain(words: &[&str]) -> Ran {
    Folder::with(&[]).run(&[&["explain"], words].concat())
}

fn explain_log(log: &str) -> Ran {
    Folder::with(&[]).run_with_input(&["explain", "-"], log)
}

fn found(text: &str) -> Vec<&'static str> {
    rules_leading_to(text)
        .iter()
        .map(|found| found.rule.name)
        .collect()
}

#[test]
fn a_name_gives_a_page_a_list_or_a_suggestion() {
    assert!(
        explain(&["master-addr-sed"])
            .stdout
            .starts_with("# master-addr-sed\n")
    );
    assert!(explain(&[]).stdout.contains("\n  missing-master-port "));
    assert!(
        explain(&["rendezvous"])
            .stdout
            .starts_with("rendezvous\n  ")
    );
    assert!(explain(&["--help"]).stdout.contains("Usage:"));
    // `resource` is also a word of an error.
    for (slip, name) in [
        ("master-adr-sed", "master-addr-sed"),
        ("resource", "resources"),
        ("idle cpus", "idle-cpus"),
    ] {
        let ran = explain(&[slip]);
        assert!(
            ran.code == 2 && ran.stderr.contains(&format!("did you mean `{name}`?")),
            "{ran:?}"
        );
    }
}

#[test]
fn a_piece_of_an_error_is_enough() {
    let ran = explain(&["DistStoreError"]);
    assert_eq!(ran.code, 0);
    assert!(
        ran.stdout
            .contains("launcher-without-srun: A launcher that expects"),
        "{ran:?}"
    );
    assert!(
        ran.stdout
            .contains("\n  gives: torch.distributed.DistStoreError: Timed out"),
        "{ran:?}"
    );

    let quoted = explain(&["invalid device ordinal"]);
    assert!(
        quoted.stdout.contains("workers-gpus-mismatch: "),
        "{quoted:?}"
    );
    assert_eq!(
        explain(&["Invalid", "device", "ordinal"]).stdout,
        quoted.stdout
    );
    let option = explain(&["--seed:", "command", "not", "found"]).stdout;
    assert!(
        option.find("broken-continuation: ").unwrap() < option.find("spaced-assignment: ").unwrap(),
        "{option}"
    );
    assert!(
        explain(&["syntax", "error"])
            .stdout
            .contains("inline-syntax-error: ")
    );
}

#[test]
fn a_pasted_line_leads_to_its_rule() {
    for case in include_str!("pasted.txt").lines() {
        let (wanted, line) = case.split_once(" <- ").unwrap();
        let rules = found(line);
        // Where several faults give the same error, no one of them is the best.
        match wanted.strip_prefix("among ") {
            Some(wanted) => assert!(rules.contains(&wanted), "{case}\n{rules:?}"),
            None => assert_eq!(rules.first(), Some(&wanted), "{case}\n{rules:?}"),
        }
    }
}

#[test]
fn hosts_numbers_paths_and_colours_do_not_matter() {
    let plain = found("RuntimeError: CUDA error: invalid device ordinal");
    assert!(!plain.is_empty());
    for line in [
        "12: [rank12]:RuntimeError: CUDA error: invalid device ordinal",
        "2026-03-09T11:52:07Z gpu-b-17 /home/ada/port/main.py:88 RuntimeError: CUDA error: invalid device ordinal\r",
        "\x1b[1;31mRuntimeError\x1b[0m: CUDA error: \x1b[31minvalid device ordinal\x1b[0m",
    ] {
        assert_eq!(found(line), plain, "{line}");
    }
}

#[test]
fn other_text_matches_nothing() {
    for text in [
        "nonsense",
        " ",
        "4711 /var/spool/slurmd",
        "Submitted batch job 88213",
        "Epoch 3: 100% 250/250 loss=0.231, time limit not reached",
        "Traceback (most recent call last):",
        "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB",
        "RuntimeError: CUDA error: device-side assert triggered",
        "RuntimeError: mat1 and mat2 shapes cannot be multiplied (32x10 and 64x8)",
        "KeyError: 'input_ids'",
        "srun: error: cn-12: task 3: Segmentation fault (core dumped)",
        "srun: error: cn-12: task 3: Exited with exit code 1",
        "sbatch: error: Batch job submission failed: Socket timed out on send/recv operation",
        "WARNING: checkpoint not found, so this is the first epoch",
        "RuntimeWarning: invalid value encountered in divide",
        "OSError: [Errno 122] Disk quota exceeded",
        // In a log, a short line is not a piece of an error.
        "starting\nerror\ndevice\n",
    ] {
        assert_eq!(found(text), [""; 0], "{text}");
    }
    for ran in [explain(&["nonsense"]), explain(&[""]), explain_log("")] {
        assert!(
            ran.code == 2 && ran.stdout.is_empty() && ran.stderr.contains("no rule has this name"),
            "{ran:?}"
        );
    }
}

#[test]
fn a_log_is_searched_and_its_line_is_shown_as_text() {
    let key = "hf_Qm3xT8vLp2RkZ7wYb5NcJ9dHs4GfA6uEo1";
    let error = format!(
        "\x1b]0;x\x07 ##[error] HF_TOKEN={key} KeyError: 'LOCAL_RANK' {}",
        "é".repeat(1000)
    );
    let ran = explain_log(&format!(
        "loading data\nTraceback (most recent call last):\n{error}\n{error}\ndone\n"
    ));
    assert!(
        ran.stdout.starts_with("missing-worker-variable: "),
        "{ran:?}"
    );
    assert!(
        ran.stdout.contains("\n  line 3: ") && ran.stdout.contains("é…\n"),
        "{ran:?}"
    );
    for unwanted in ["\x1b", "\x07", "##[", key, "line 4"] {
        assert!(!ran.stdout.contains(unwanted), "{unwanted:?} in {ran:?}");
    }
}

#[test]
fn a_log_past_the_limit_is_refused() {
    let ran = explain_log(&"\n".repeat((64 << 20) + 1));
    assert!(
        ran.code == 2 && ran.stderr.contains("over 64 MiB"),
        "{ran:?}"
    );
}

#[test]
fn each_message_in_a_log_leads_back_to_its_page() {
    for rule in rules() {
        for message in rule.messages() {
            assert!(
                found(&format!("started\n3: {message}")).contains(&rule.name),
                "{}: {message}",
                rule.name
            );
        }
    }
}

#[test]
fn a_program_that_is_not_found_leads_to_its_module() {
    let suggests = |text: &str| explain(&[text]).stdout.contains("`module load NAME`");
    assert!(suggests("command not found"));
    assert!(suggests("slurm_script: line 4: gmx: command not found"));
    assert!(suggests(
        "slurmstepd: error: execve(): gmx: No such file or directory"
    ));
    assert!(!suggests("slurm_script: line 5: --lr: command not found"));
    assert!(!suggests(
        "slurmstepd: error: execve(): ./solver: No such file or directory"
    ));
}
