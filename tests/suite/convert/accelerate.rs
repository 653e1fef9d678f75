//! accelerate's settings outlast a change of launcher.

use super::kept::assert_holds;
use super::launcher::{TORCHRUN, converted, job};
use crate::common::Folder;

const ACCELERATE: &str = "srun bash -c 'accelerate launch --num_machines=2 --num_processes=4 --machine_rank=$SLURM_NODEID \
    --main_process_ip=$HOSTNAME";

#[test]
fn precision_goes_to_accelerate_and_comes_from_it() {
    let exported = job(
        1,
        &format!("export ACCELERATE_MIXED_PRECISION=bf16\nsrun {TORCHRUN} --nproc_per_node=2 a.py"),
    );
    assert_holds(
        &converted(&exported, "accelerate"),
        &["--mixed_precision=\"$ACCELERATE_MIXED_PRECISION\""],
    );
    let given = job(
        1,
        &format!("{ACCELERATE} --multi_gpu --mixed_precision=fp16 --dynamo_backend=no a.py'"),
    );
    assert_holds(
        &converted(&given, "torchrun"),
        &["export ACCELERATE_MIXED_PRECISION=fp16\n"],
    );
}

#[test]
fn accelerates_default_file_is_read_or_ruled_out() {
    let folder = Folder::with(&[(
        "a.sh",
        &job(
            1,
            &format!("export HF_HOME=hf\n{ACCELERATE} --multi_gpu a.py'"),
        ),
    )]);
    let run =
        |more: &[&str]| folder.run(&[&["convert", "a.sh", "--to", "torchrun"], more].concat());
    assert_holds(
        &run(&[]).stderr,
        &["not converted: accelerate takes --mixed_precision, --dynamo_backend from"],
    );
    assert_eq!(run(&["--no-accelerate-defaults"]).code, 0);
    folder.write(
        "hf/accelerate/default_config.yaml",
        "distributed_type: MULTI_GPU\nmixed_precision: bf16\n",
    );
    let ran = run(&[]);
    assert_holds(
        &(ran.stdout + &ran.stderr),
        &[
            "ACCELERATE_MIXED_PRECISION=bf16",
            "taken from hf/accelerate/default_config.yaml",
        ],
    );
}

#[test]
fn accelerates_configuration_becomes_its_variables() {
    let script = job(1, &format!("{ACCELERATE} --config_file=c.yaml a.py'"));
    let run = |file: &str| {
        Folder::with(&[("a.sh", &script), ("c.yaml", file)])
            .run(&["convert", "a.sh", "--to", "torchrun"])
    };
    let sharded =
        run("distributed_type: FSDP\nfsdp_config:\n  fsdp_auto_wrap_policy: SIZE_BASED_WRAP\n");
    assert_holds(
        &sharded.stdout,
        &[
            "ACCELERATE_USE_FSDP=true",
            "FSDP_AUTO_WRAP_POLICY=SIZE_BASED_WRAP",
            "FSDP_USE_ORIG_PARAMS=true",
        ],
    );
    assert_holds(
        &run("distributed_type: MEGATRON_LM\n").stderr,
        &["not converted", "MEGATRON_LM"],
    );
}

#[test]
fn an_old_accelerate_is_told_the_thread_count() {
    let script = job(
        1,
        &format!("export OMP_NUM_THREADS=4\nsrun {TORCHRUN} --nproc_per_node=2 a.py"),
    );
    for (release, is_told) in [("0.29.1", true), ("1.2.0", false)] {
        let ran = Folder::with(&[
            ("a.sh", &script),
            ("requirements.txt", &format!("accelerate=={release}")),
        ])
        .run(&["convert", "a.sh", "--to", "accelerate"]);
        assert_eq!(
            ran.stdout
                .contains("--num_cpu_threads_per_process=\"$OMP_NUM_THREADS\""),
            is_told,
            "{ran:?}"
        );
    }
}

#[test]
fn a_precision_that_is_exported_below_the_launchers_string_is_not_lost() {
    let launcher = TORCHRUN.replace("$(hostname)", "$HOSTNAME");
    let body = format!(
        "RUN=\"{launcher} --nproc_per_node=2\"\nexport ACCELERATE_MIXED_PRECISION=bf16\nsrun $RUN a.py"
    );
    let result = converted(&job(1, &body), "accelerate");
    let at = |text| result.find(text).unwrap();
    assert!(at("PRECISION=bf16") < at("--mixed_precision="), "{result}");
}

#[test]
fn an_old_key_counts_under_the_releases_that_take_it() {
    let file = "distributed_type: FSDP\nnum_processes: 2\nfsdp_config:\n  fsdp_backward_prefetch_policy: BACKWARD_PRE\n";
    let script =
        job(1, "accelerate launch --config_file c.yaml a.py").replace("nodes=2", "nodes=1");
    for (release, is_exported) in [("==0.33.0", true), ("", true), (">=1.2.0", false)] {
        let needs = format!("accelerate{release}");
        let ran = Folder::with(&[
            ("a.sh", &script),
            ("c.yaml", file),
            ("requirements.txt", &needs),
        ])
        .run(&["convert", "a.sh", "--to", "torchrun"]);
        assert!(
            ran.code == 0 && ran.stdout.contains("=BACKWARD_PRE") == is_exported,
            "{ran:?}"
        );
    }
}
