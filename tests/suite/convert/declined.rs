//! What cannot stay the same job under another launcher.

use crate::common::Folder;

#[test]
fn what_cannot_stay_the_same_job_is_declined_at_its_line() {
    let header = "#!/bin/bash\n#SBATCH --nodes=2 --gres=gpu:2\n#SBATCH --ntasks-per-node=";
    let torchrun =
        "srun torchrun --nproc_per_node=2 --rdzv_backend=c10d --rdzv_endpoint=$(hostname)";
    for (rest, style, line, reason) in [
        (
            &format!("1\n{torchrun} --nnodes=1:2 a.py")[..],
            "srun",
            4,
            "elastic",
        ),
        (
            &format!("1\n{torchrun} --nnodes=2 \\\n --max_restarts=3 a.py"),
            "srun",
            5,
            "no equivalent of torchrun's --max_restarts",
        ),
        (
            &format!("2\n{torchrun} --nnodes=2 a.py"),
            "srun",
            4,
            "2 times on each node",
        ),
        (
            "2\nsrun --cpu-bind=mask_cpu:0x1*2 python a.py",
            "torchrun",
            4,
            "--cpu-bind",
        ),
        (
            &format!("2\n{}", "srun python a.py\n".repeat(2001)),
            "torchrun",
            1,
            "too many commands",
        ),
        (
            "2\nsrun --multi-prog ranks.conf",
            "torchrun",
            4,
            "different programs",
        ),
        (
            &format!(
                "1\n{} --nnodes=2 a.py",
                torchrun.replace("torchrun", "$(which torchrun)")
            ),
            "srun",
            4,
            "by its name",
        ),
        ("3\nsrun python a.py", "torchrun", 4, "3 tasks for 2 GPUs"),
        (
            "2\nsrun python a.py\nunused() {\n srun python b.py\n}",
            "torchrun",
            6,
            "does not run",
        ),
        (
            "2\nexport RANK=7\nsrun python a.py",
            "torchrun",
            4,
            "another RANK",
        ),
        (
            &format!(
                "1\nsrun bash -c 'tar xf a.tar; {} --nnodes=2 a.py'",
                &torchrun[5..]
            ),
            "srun",
            4,
            "`tar xf a.tar`",
        ),
        (
            &format!("1\nsrun bash -c '{} --nnodes=2 a.py >log'", &torchrun[5..]),
            "mpirun",
            4,
            "`>log`",
        ),
        (
            &format!("1\nsrun nsys profile {} --nnodes=2 a.py", &torchrun[5..]),
            "srun",
            4,
            "`nsys`",
        ),
        (
            &format!("1\nG=${{1:-2}}\n{torchrun} --nproc_per_node=$G --nnodes=2 a.py"),
            "srun",
            5,
            "overridden",
        ),
        (
            "2\nsrun --container-image=./a.sqsh python a.py",
            "deepspeed",
            4,
            "hostfile",
        ),
        (
            "2\nsrun --container-image=./a.sqsh python a.py",
            "mpirun",
            4,
            "--container-image",
        ),
        (
            "2\nsrun apptainer exec --contain a.sif python a.py",
            "deepspeed",
            4,
            "hostfile",
        ),
        (
            "2\nsrun apptainer exec --no-mount tmp,cwd a.sif python a.py",
            "deepspeed",
            4,
            "hostfile",
        ),
        (
            &format!("1\n[ -e x ] && G=1\n{torchrun} --nnodes=2 --nproc_per_node=${{G:=2}} a.py"),
            "srun",
            5,
            "`--nproc_per_node=${G:=2}` gives the number of workers, and its value depends on a branch",
        ),
        (
            &format!(
                "1\nif [ -e x ]; then S='--tee=3 a.py'; fi\n{torchrun} --nnodes=2 ${{S:=b.py}}"
            ),
            "accelerate",
            5,
            "`${S:=b.py}` may hold the launcher's options",
        ),
        (
            "2\nif [ -e x ]; then S=-n2; fi\nsrun ${S:=-l} python a.py",
            "torchrun",
            5,
            "`${S:=-l}` may hold srun's counts",
        ),
        (
            "2\nif [ -e x ]; then S='srun -l'; fi\n${S:=srun} python a.py",
            "torchrun",
            5,
            "depends on a branch",
        ),
        (
            "2\nexport CUDA_VISIBLE_DEVICES=1,0\nsrun python a.py",
            "mpirun",
            4,
            "srun replaces this CUDA_VISIBLE_DEVICES",
        ),
        (
            &format!("1\nexport PET_MAX_RESTARTS=3\n{torchrun} --nnodes=2 a.py"),
            "srun",
            4,
            "torchrun's --max_restarts",
        ),
        (
            &format!(
                "1 --exclusive --gpus-per-node=4 --gres=gpu:4\nG=$SLURM_GPUS_ON_NODE\n{torchrun} --nnodes=2 --nproc_per_node=$G a.py"
            ),
            "srun",
            5,
            "under --exclusive",
        ),
        (
            &format!(
                "1\nsrun bash -c '[[ -e x ]] && cd x && {} --nnodes=2 a.py'",
                &torchrun[5..]
            ),
            "srun",
            4,
            "a test in the task",
        ),
        ("2\nsrun python mpi_pi.py", "torchrun", 4, "seem to use MPI"),
        ("2\nmpirun python a.py", "srun", 4, "seem to use MPI"),
        (
            "2\n${SLURM_JOB_ID:+srun} python a.py",
            "torchrun",
            4,
            "without srun too",
        ),
        (
            "1\nsrun torchrun --nnodes=2 --nproc_per_node=2 \\  # two\n  --rdzv_id 1 a.py",
            "accelerate",
            4,
            "cut short",
        ),
        (
            "1\nsrun torchrun --nnodes=2 --nproc_per_node=2 \\  # two\n  --rdzv_id 1 a.py",
            "accelerate",
            4,
            "cut short",
        ),
        (
            "2 --signal=USR1@60\nsrun python a.py",
            "mpirun",
            3,
            "would no longer reach",
        ),
        (
            "2 --signal=TERM@60\nsrun python a.py",
            "torchrun",
            3,
            "would also reach torchrun",
        ),
        (
            "2 --signal=SIGUSR1@90\nsrun python a.py",
            "torchrun",
            3,
            "Lightning saves a checkpoint",
        ),
        (
            "2\ntrap 'kill -USR1 $!' USR1\nsrun python a.py &\nwait",
            "torchrun",
            4,
            "sends a signal on",
        ),
        (
            "2\nsrun python a.py\ncode=$?\n[ $code = 75 ] && touch again",
            "torchrun",
            6,
            "one failure from another",
        ),
        (
            "2\nsrun python a.py | tee log\ncase ${PIPESTATUS[0]} in 3) date ;; esac",
            "torchrun",
            5,
            "one failure",
        ),
        (
            "2\nsrun python a.py --world $(printenv SLURM_NTASKS)",
            "torchrun",
            4,
            "not simply read",
        ),
        (
            "2\nN=$(env | grep NTASKS= | cut -d= -f2)\nsrun python a.py $N",
            "torchrun",
            4,
            "`grep` may read",
        ),
        (
            "2\ntrap 'srun python b.py' EXIT\nsrun python a.py",
            "torchrun",
            4,
            "this trap",
        ),
        ("2\nls | xargs -n1 srun python a.py", "torchrun", 4, "xargs"),
        (
            "2\nsrun python a.py\nfind . -exec srun cat {} +",
            "torchrun",
            5,
            "`find` may start tasks",
        ),
        ("2\nsrun uv run a.py", "torchrun", 4, "uv chooses"),
        (
            "2\nexport PYTHON_EXEC=/opt/python\nsrun python a.py",
            "torchrun",
            4,
            "PYTHON_EXEC",
        ),
        (
            "2\nexport SLURM_MPI_TYPE=pmix\nsrun python a.py",
            "torchrun",
            4,
            "MPI",
        ),
        (
            "2\nsrun --distribution=cyclic python a.py",
            "torchrun",
            4,
            "--distribution",
        ),
        (
            "2\nsrun --output=%2t.log python a.py",
            "torchrun",
            4,
            "--output",
        ),
        (
            &format!("1\n{torchrun} --nnodes=2 --redirects=3 a.py"),
            "srun",
            4,
            "a log for each rank",
        ),
        (
            &format!("1\n{torchrun} --nnodes=2 --rdzv_backend=etcd a.py"),
            "accelerate",
            4,
            "server outside the job",
        ),
        (
            &format!("1\n{torchrun} --nnodes=2 --rdzv_endpoint=[fe80::1]:29400 a.py"),
            "accelerate",
            4,
            "IPv6",
        ),
        (
            &format!("1\n{torchrun} --nnodes=3 a.py"),
            "srun",
            4,
            "told of 3 nodes, and the job gives it 2",
        ),
        ("1\nsrun composer -n 2 a.py", "torchrun", 4, "composer"),
        (
            "1\ncolossalai run --nproc_per_node 2 a.py",
            "torchrun",
            4,
            "`colossalai run` is not",
        ),
        (
            "1\npython -m torchtune._cli.tune run --nproc_per_node 2 a.py",
            "srun",
            4,
            "`torchtune._cli.tune` is not",
        ),
    ] {
        let folder = Folder::with(&[("a.sh", &format!("{header}{rest}\n"))]);
        let ran = folder.run(&["convert", "a.sh", "--to", style, "--in-place"]);
        assert!(
            ran.code == 1
                && ran
                    .stderr
                    .starts_with(&format!("a.sh:{line}: not converted: "))
                && ran.stderr.contains(reason),
            "{rest}: {ran:?}"
        );
        assert_eq!(folder.read("a.sh"), format!("{header}{rest}\n"));
    }
}

#[test]
fn a_script_that_runs_in_a_container_gets_no_first_srun() {
    let script = "#!/bin/bash\n#SBATCH --nodes=1 --gres=gpu:2\n#SBATCH --container-image=/images/a.sqsh\n\
        torchrun --standalone --nproc_per_node=2 a.py\n";
    for change in [["--to", "srun"], ["--nodes", "2"]] {
        let ran =
            Folder::with(&[("a.sh", script)]).run(&[&["convert", "a.sh"], &change[..]].concat());
        assert!(
            ran.code == 1
                && ran
                    .stderr
                    .contains("a.sh:3: not converted: the script runs in this container"),
            "{ran:?}"
        );
    }
}
