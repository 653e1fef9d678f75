//! The names under which scripts and programs keep a job's counts.

use super::{Scale, Shape};

/// The names of variables and of programs' settings, in small letters. Each counts only if its value fits too.
const NODE_NAMES: &str = "nnodes num_nodes n_nodes nodes num_machines node_count nb_nodes count_node pet_nnodes \
    trainer.num_nodes trainer.nnodes fabric.num_nodes";
const PER_NODE_NAMES: &str = "gpus_per_node ngpus_per_node n_gpus_per_node num_gpus_per_node gpu_per_node nproc_per_node \
    procs_per_node tasks_per_node local_world_size pet_nproc_per_node devices num_devices trainer.devices trainer.gpus \
    trainer.n_gpus_per_node fabric.devices";
const TOTAL_NAMES: &str = "world_size num_processes total_gpus distributed_world_size distributed_training.distributed_world_size";
/// These count a node's GPUs in one program, and the job's in another.
const GPU_NAMES: &str =
    "gpus num_gpus ngpus n_gpus n_gpu ngpu num_gpu gpu_num nproc nprocs num_procs";

/// Words that a count's name may hold besides what it counts.
const FILLERS: &str = "num n nb number count total of train training slurm dist ddp job";

/// The names that are looked for in a program's files as well as in its options.
pub fn listed() -> impl Iterator<Item = &'static str> {
    [NODE_NAMES, PER_NODE_NAMES, TOTAL_NAMES, GPU_NAMES]
        .into_iter()
        .flat_map(str::split_whitespace)
}

/// What a variable or a setting of this name and value counts.
pub fn scale_by_name(name: &str, count: u64, shape: Shape) -> Option<Scale> {
    let name = name.to_ascii_lowercase().replace('-', "_");
    let kinds: [(_, &[Scale]); 4] = [
        (NODE_NAMES, &[Scale::NODES]),
        (PER_NODE_NAMES, &[Scale::GPUS]),
        (TOTAL_NAMES, &[Scale::BOTH]),
        (GPU_NAMES, &[Scale::GPUS, Scale::BOTH]),
    ];
    let listed = kinds.into_iter().find(|kind| is_among(&name, kind.0));
    let scales = listed.map_or_else(|| by_words(&name), |kind| kind.1);
    let fits =
        |scale: &Scale| scale.of(shape) == count && (shape.gpus > 0 || *scale != Scale::GPUS);
    scales.iter().copied().find(fits)
}

/// Is this a name such as `GPUS_PER_NODE`, which only a script and its own program go by?
pub fn counts_gpus(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.contains("gpu") && !name.contains("slurm") && !by_words(&name).is_empty()
}

/// What an option may count, whose name only hints at it, as `--node` or `--slurm-ranks` does.
pub fn scale_by_hint(name: &str, count: u64, shape: Shape) -> Option<Scale> {
    const OTHER_THINGS: &str = "batch bs id ids idx index rank dim dims hidden feat feats features layers \
        mem memory cpu cpus threads workers samples steps embed embedding emb seed local";
    let name = name.to_ascii_lowercase();
    let words: Vec<&str> = name.split(['_', '-', '.']).collect();
    let has = |stems: &[&str]| stems.iter().any(|stem| name.contains(stem));
    if has(&["batch"]) || words.iter().any(|word| is_among(word, OTHER_THINGS)) {
        return None;
    }
    let scales: &[Scale] = match has(&["gpu", "device", "ranks", "world", "replicas"]) {
        // A 1 is as likely a switch, or a device's number.
        true if count > 1 => &[Scale::GPUS, Scale::BOTH],
        false if has(&["node", "machine", "hosts"]) => &[Scale::NODES],
        _ => &[],
    };
    scales
        .iter()
        .copied()
        .find(|scale| scale.of(shape) == count)
}

/// The same for a short option. A 1 is any default.
pub fn scale_by_letter(option: &str, count: u64, shape: Shape) -> Option<Scale> {
    let scales: &[Scale] = match option {
        "-g" | "-G" => &[Scale::GPUS, Scale::BOTH],
        "-n" | "-N" => &[Scale::NODES, Scale::BOTH],
        _ => &[],
    };
    let fits = |scale: &Scale| count > 1 && scale.of(shape) == count;
    scales.iter().copied().find(fits)
}

/// The same for a word in capitals whose value is the next, as yacs takes its overrides: `NUM_GPUS 8`.
pub fn scale_by_key(word: &str, count: u64, shape: Shape) -> Option<Scale> {
    let is_key = word.starts_with(char::is_uppercase) && !word.contains(char::is_lowercase);
    scale_by_name(word, count, shape).filter(|_| is_key)
}

fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|own| own == word)
}

/// Reads a name that no list has, such as `GPU_COUNT` or `--ngpu_per_node`. A `node` or a `gpu` alone is an index.
fn by_words(name: &str) -> &'static [Scale] {
    let own = name.rsplit('.').next().unwrap_or(name);
    let has_filler = own.split('_').any(|word| is_among(word, FILLERS));
    let words: Vec<&str> = own
        .split('_')
        .filter(|word| !is_among(word, FILLERS))
        .collect();
    let is_gpus = |word| is_among(word, "gpus ngpu ngpus") || word == "gpu" && has_filler;
    match words[..] {
        [workers, "per", "node" | "machine"]
            if is_among(
                workers,
                "gpu gpus ngpu ngpus devices proc procs nproc nprocs processes ranks",
            ) =>
        {
            &[Scale::GPUS]
        }
        ["ndevice" | "ndevices"] => &[Scale::GPUS],
        ["device" | "devices"] if has_filler => &[Scale::GPUS, Scale::BOTH],
        ["world", "size"] => &[Scale::BOTH],
        [gpus] if is_gpus(gpus) && own.contains("total") => &[Scale::BOTH],
        [gpus] if is_gpus(gpus) => &[Scale::GPUS, Scale::BOTH],
        ["nodes" | "nnode" | "nnodes" | "machines"] => &[Scale::NODES],
        ["node" | "machine"] if has_filler => &[Scale::NODES],
        _ => &[],
    }
}
