//! The reader of Python, with its host and the rules about programs.
#![no_main]

const HEADER: &str = "#!/bin/bash\n#SBATCH --nodes=2 --ntasks-per-node=2 --gpus-per-node=2\n";
const LAUNCHES: [&str; 3] = [
    "srun python",
    "torchrun --nproc_per_node=2",
    "mpirun -np 4 python",
];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let launch = LAUNCHES[data.len() % LAUNCHES.len()];
    // The program can import itself, as `train` and as `helper`.
    sbatchlint_fuzz::exercise_beside(
        &[("train.py", data), ("helper.py", data)],
        &format!("{HEADER}{launch} train.py data --lr 1 -v\n"),
    );
});
