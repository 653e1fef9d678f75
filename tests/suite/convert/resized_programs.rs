//! A program has to follow its job's new size.

use super::resize::{LAUNCHER, job, resize};

const GROUP: &str = "import os, torch\ntorch.distributed.init_process_group('nccl')\n";

fn launched(arguments: &str) -> String {
    job(
        "-N 2 --gres=gpu:4",
        &format!("srun {LAUNCHER} --nnodes=2 --nproc_per_node=4 a.py{arguments}"),
    )
}

#[test]
fn one_that_keeps_to_the_old_size_is_declined_with_its_line() {
    let alone = job("--gres=gpu:4", "python a.py");
    let spawning =
        "import torch\ndef work(index): pass\ntorch.multiprocessing.spawn(work, nprocs=4)\n";
    let unseen = "import engine\nN_GPUS = 4\nengine.launch(N_GPUS)\n";
    for (script, program, configuration, line) in [
        (&alone, spawning, "", "a.py:3"),
        (
            &alone,
            "import lightning\nlightning.Trainer(devices=4)\n",
            "",
            "a.py:2",
        ),
        (
            &launched(""),
            &format!("{GROUP}assert torch.distributed.get_world_size() == 8\n"),
            "",
            "a.py:3",
        ),
        (&launched(""), unseen, "", "a.py:2 to 8"),
        (
            &launched(""),
            "import engine\nengine.launch(engine.world_size // 4)\n",
            "",
            "a.py:2 to 8",
        ),
        (
            &launched(" --yaml_file $1"),
            "import lightning, engine\nengine.launch()\n",
            "",
            "which configuration",
        ),
        (
            &launched(" --config c.yaml"),
            "import engine\nengine.launch()\n",
            "lr: 4\nsystem:\n  gpu_count: 4\n",
            "c.yaml:3 to 8",
        ),
        (
            &launched(""),
            "import engine\nengine.launch(open(f'{engine.HERE}/c.yaml'))\n",
            "lr: 4\ndevices: 4  # on each node\n",
            "c.yaml:2 to 8",
        ),
    ] {
        let ran = resize(
            script,
            &[("a.py", program), ("c.yaml", configuration)],
            "--gpus-per-node=8",
        );
        assert!(
            ran.code == 1 && ran.stderr.contains(line),
            "{program}: {ran:?}"
        );
    }
}

#[test]
fn what_the_result_rests_on_is_named() {
    for (files, assumption) in [
        (
            &[][..],
            Some("`a.py`, which could not be read in full, takes its size"),
        ),
        (
            &[("a.py", &format!("{GROUP}num_gpus = 4\n")[..])],
            Some("`num_gpus` in a.py:3 has no effect"),
        ),
        (&[("a.py", GROUP)], None),
    ] {
        let ran = resize(&launched(""), files, "--gpus-per-node=8");
        assert_eq!(
            (ran.code, ran.stderr.contains("assumes")),
            (0, assumption.is_some()),
            "{ran:?}"
        );
        assert!(ran.stderr.contains(assumption.unwrap_or("")), "{ran:?}");
    }
}

#[test]
fn a_script_that_was_not_read_may_count_the_gpus() {
    let script = job(
        "-N 2 --ntasks-per-node=1 --gres=gpu:4",
        "srun /opt/site/run.sh",
    );
    let script = script.replace("\nsrun", "\nexport MASTER_ADDR=$(hostname)\nsrun");
    let gpus = resize(&script, &[], "--gpus-per-node=8");
    assert!(
        gpus.code == 1 && gpus.stderr.contains("`run.sh` was not read"),
        "{gpus:?}"
    );
    let nodes = resize(&script, &[], "--nodes=4");
    assert!(
        nodes
            .stderr
            .contains("assumes that `run.sh`, which was not read"),
        "{nodes:?}"
    );
}

#[test]
fn an_installed_commands_configuration_keeps_no_old_count() {
    let script = |options: &str| {
        format!("#!/bin/bash\n#SBATCH -N2 --ntasks-per-node=4 --gres=gpu:4\nsrun learn {options}\n")
    };
    let files = [("c.yaml", "fit:\n  trainer:\n    num_nodes: 2\n")];
    for options in ["--config c.yaml fit", "--config=$HOME/work/c.yaml"] {
        let ran = resize(&script(options), &files, "--nodes=4");
        assert!(
            ran.code == 1 && ran.stderr.contains("c.yaml:3 to 4"),
            "{ran:?}"
        );
    }
    let ran = resize(
        &script("-c c.yaml --trainer.num_nodes=2"),
        &files,
        "--nodes=4",
    );
    assert!(ran.stdout.contains("--trainer.num_nodes=4"), "{ran:?}");
    assert!(
        ran.stderr.contains("`learn`, which could not be read"),
        "{ran:?}"
    );
}

#[test]
fn a_job_that_grows_uses_its_own_address() {
    let script = "#!/bin/bash\n#SBATCH -N1 --gres=gpu:4\nexport MASTER_ADDR=$(scontrol show hostnames | head -n1)\n\
        export NCCL_IB_DISABLE=1\n\
        torchrun --standalone --nproc_per_node=4 a.py\n";
    let ran = resize(script, &[], "--nodes=2");
    assert!(
        ran.stdout.contains("--master_addr=\"$MASTER_ADDR\""),
        "{ran:?}"
    );
    assert!(!ran.stdout.contains("head_node"), "{ran:?}");
    assert!(ran.stderr.contains("line 4: with InfiniBand"), "{ran:?}");
}

#[test]
fn an_option_that_may_hold_a_count_is_rewritten_or_declined() {
    let script = "#!/bin/bash\n#SBATCH -N2 --ntasks-per-node=4 --gres=gpu:4\n\
        srun python a.py --ndevice 4 --node 2 --node_dim 2 --per_gpu_batch 4\n";
    let ran = resize(script, &[], "--gpus-per-node=8");
    assert!(
        ran.stdout
            .contains("--ndevice 8 --node 2 --node_dim 2 --per_gpu_batch 4"),
        "{ran:?}"
    );
    let ran = resize(script, &[], "--nodes=3");
    assert!(
        ran.code == 1 && ran.stderr.contains("`node` in "),
        "{ran:?}"
    );
}

#[test]
fn a_banner_keeps_its_rules_and_its_title() {
    let script = "#!/bin/bash\n#SBATCH -N1 --gres=gpu:4\n# =====\n# tuning (4x H100)\n# =====\n\
        # On 4 GPUs, for a batch of 64\n# =====\ntorchrun --standalone --nproc_per_node=4 a.py\n";
    let ran = resize(script, &[], "--nodes=2");
    assert!(
        ran.stdout
            .contains("# =====\n# tuning (4x H100 per node)\n# =====\n# =====\n"),
        "{ran:?}"
    );
}

#[test]
fn what_holds_on_one_node_only_is_declined() {
    let local = "local_rank = int(os.environ['LOCAL_RANK'])\n";
    for (before, program, reason) in [
        ("cp d.tar /tmp", "", Some("own disk")),
        ("tar xf d.tar -C $SLURM_TMPDIR", "", Some("own disk")),
        ("cp /tmp/d.tar data", "", None),
        (
            "",
            "class Loop:\n    def __init__(self):\n        self.gpu = int(os.environ[\"LOCAL_RANK\"])\n    def run(self):\n        if self.gpu == 0:\n            self.save()\n",
            Some("(a.py:8)"),
        ),
        (
            "",
            "if local_rank == 0:\n    wandb.init()\nif get_rank() == 0:\n    save()\n",
            Some("(a.py:4)"),
        ),
        (
            "",
            "for i in range(world_size):\n    torch.cuda.get_device_name(i)\n",
            Some("numbers a node's GPUs"),
        ),
        ("", "Sampler(data, rank=local_rank)\n", Some("(a.py:4)")),
        ("", "rank = local_rank\nmodel.to(rank)\n", None),
        (
            "",
            "if local_rank == 0:\n    torch.save(model)\n",
            Some("(a.py:4)"),
        ),
        (
            "",
            "if local_rank == 0:\n    print(1)\ntorch.save(model)\n",
            None,
        ),
        (
            "",
            "if local_rank == 0:\n    open(cache)\nif get_rank() == 0:\n    save()\n",
            None,
        ),
        (
            "",
            "import lightning\nfor fold in 1, 2:\n    lightning.Trainer(devices=4)\n",
            Some("`num_nodes`"),
        ),
        (
            "",
            "import lightning\ndef work():\n    lightning.Trainer(devices=4)\n",
            Some("`num_nodes`"),
        ),
    ] {
        let body = format!("{before}\ntorchrun --standalone --nproc_per_node=4 a.py");
        let text = format!("{GROUP}{local}{program}");
        let ran = resize(&job("--gres=gpu:4", &body), &[("a.py", &text)], "--nodes=2");
        assert!(
            ran.code == i32::from(reason.is_some()) && ran.stderr.contains(reason.unwrap_or("")),
            "{before} {program}: {ran:?}"
        );
    }
}

#[test]
fn a_batch_that_is_shared_out_must_still_divide() {
    let shares = "each = args.batch_size // world_size\n";
    let declares = format!("parser.add_argument('--batch-size', default=24)\n{shares}");
    for (arguments, program, code, said) in [
        (" SOLVER.IMS_PER_BATCH 8", "", 1, "batch of 8 in a.sh:4"),
        (
            " --global_batch_size=64 --batch_size=8",
            "",
            1,
            "among 16 in batches of 8",
        ),
        (" --batch-size=24", shares, 1, "batch of 24 in a.sh:4"),
        (" --config c.yaml", shares, 1, "batch of 8 in c.yaml:2"),
        ("", &declares, 1, "batch of 24 in a.py:3"),
        (" --batch-size 32", &declares, 0, "workers 8 -> 16"),
        (" --batch-size 8", "", 0, "workers 8 -> 16"),
        (
            "",
            shares,
            0,
            "assumes that the batch that a.py:3 shares out",
        ),
    ] {
        let text = format!("{GROUP}{program}");
        let files = [("a.py", &text[..]), ("c.yaml", "base:\n  batch_size: 8\n")];
        let ran = resize(&launched(arguments), &files, "--nodes=4");
        assert!(
            ran.code == code && ran.stderr.contains(said),
            "{arguments}: {ran:?}"
        );
    }
}

#[test]
fn counts_that_cannot_follow_are_declined() {
    for (script, reason) in [
        (launched(" -g 4"), "`-g` in a.sh:4"),
        (
            launched(" --samples $((4096 / SLURM_NNODES))"),
            "by the nodes alone",
        ),
        (
            launched("\ntorchrun --standalone --nproc_per_node=4 a.py"),
            "some of the job's nodes",
        ),
        (
            job("--gres=gpu:4", "mpirun --host localhost:4 -n 4 python a.py"),
            "old hosts",
        ),
        (
            launched("").replace("gpu:4", "gpu:4 --gpus-per-node=2"),
            "and --gres for 4",
        ),
    ] {
        let ran = resize(
            &script,
            &[("a.py", "import engine\nengine.launch()\n")],
            "--gpus-per-node=8",
        );
        assert!(ran.code == 1 && ran.stderr.contains(reason), "{ran:?}");
    }
    let ran = resize(
        &job("--gres=gpu:4", "torchrun a.py"),
        &[("a.py", GROUP)],
        "--gpus-per-node=8",
    );
    assert!(ran.stderr.contains("1 worker for 4 GPUs"), "{ran:?}");
}

#[test]
fn a_workers_threads_do_not_grow_with_its_node() {
    let script = launched("").replace("gpu:4\n", "gpu:4 -c 8\nexport OMP_NUM_THREADS=8\n");
    let ran = resize(&script, &[], "--gpus-per-node=8");
    assert!(
        ran.stdout.contains("-c 16\nexport OMP_NUM_THREADS=8\n"),
        "{ran:?}"
    );
}

#[test]
fn deepspeed_reaches_new_nodes_without_ssh() {
    let body =
        "scontrol show hostnames | sed 's/$/ slots=4/' >hosts\ndeepspeed --hostfile=hosts a.py";
    for (release, code, said) in [
        ("0.14.5", 0, "srun now starts"),
        ("0.14.4", 1, "before 0.14.5"),
    ] {
        let files = [("requirements.txt", &format!("deepspeed=={release}")[..])];
        let ran = resize(&job("-N 1 --gres=gpu:4", body), &files, "--nodes=2");
        assert!(ran.code == code && ran.stderr.contains(said), "{ran:?}");
    }
}

#[test]
fn offloaded_state_is_named_when_the_memory_shrinks() {
    let zero = r#"{"zero_optimization": {"offload_optimizer": {"device": "cpu"}}}"#;
    for (size, is_named) in [("--nodes=1", true), ("--nodes=4", false)] {
        let ran = resize(&launched(" --deepspeed z.json"), &[("z.json", zero)], size);
        assert_eq!(ran.stderr.contains("z.json offloads"), is_named, "{ran:?}");
    }
}

#[test]
fn a_program_that_fixes_its_own_size_is_declined() {
    let spawning = "import torch\ndef work(index):\n    torch.distributed.init_process_group('nccl', 'tcp://localhost:2345', rank=index, world_size=4)\n\
        torch.multiprocessing.spawn(work, nprocs=4)\n";
    let listing = format!("import os\nos.environ['CUDA_VISIBLE_DEVICES'] = options.ids\n{GROUP}");
    let profiled = job(
        "--gres=gpu:4",
        "nsys profile -o report torchrun --standalone --nproc_per_node=4 a.py",
    );
    for (script, program, size, reason) in [
        (
            job("-N 1 --gres=gpu:4", "srun python a.py"),
            spawning,
            "--nodes=2",
            "group",
        ),
        (
            launched(""),
            &listing,
            "--gpus-per-node=8",
            "lists its own GPUs (a.py:2)",
        ),
        (profiled, GROUP, "--nodes=2", "the same report"),
    ] {
        let ran = resize(&script, &[("a.py", program)], size);
        assert!(ran.code == 1 && ran.stderr.contains(reason), "{ran:?}");
    }
}

#[test]
fn a_list_of_gpus_may_end_in_a_comma() {
    let ran = resize(&launched(" --gpus '0,1,2,3',"), &[], "--gpus-per-node=2");
    assert!(ran.stdout.contains("--gpus '0,1',"), "{ran:?}");
}

#[test]
fn only_a_variable_that_is_meant_for_it_gives_the_first_node() {
    for (start, option) in [
        ("HEAD=$(hostname)\n", "$HEAD"),
        ("NO_PROXY=$(hostname)\n", "$head_node"),
        ("MASTER_ADDR=$(hostname) ", "$head_node"),
    ] {
        let body = format!("{start}torchrun --standalone --nproc_per_node=4 a.py");
        let ran = resize(&job("--gres=gpu:4", &body), &[], "--nodes=2");
        assert!(
            ran.stdout.contains(&format!("--master_addr=\"{option}\"")),
            "{ran:?}"
        );
    }
}

#[test]
fn a_count_after_a_key_in_capitals_follows() {
    let ran = resize(
        &launched(" NUM_GPUS 4 MODEL.DEPTH 4"),
        &[],
        "--gpus-per-node=2",
    );
    assert!(ran.stdout.contains("NUM_GPUS 2 MODEL.DEPTH 4"), "{ran:?}");
}
