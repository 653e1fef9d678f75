//! What the names of folders and options say about a path.

/// Folders that each node has for itself.
const NODE_LOCAL: [&str; 10] = [
    "/tmp",
    "/var/tmp",
    "/dev",
    "/proc",
    "/run",
    "/local",
    "/localscratch",
    "/lscratch",
    "/raid",
    "/scratch_local",
];
const NODE_LOCAL_VARIABLES: [&str; 3] = ["TMPDIR", "SLURM_TMPDIR", "LOCAL_SCRATCH"];
/// Folders that come with a machine's system, which need not be the same on a login node.
const SYSTEM: [&str; 4] = ["/etc", "/opt", "/usr", "/var"];
/// Words in an option's name that say that the program reads its value, and words that say that it writes it.
const READ: [&str; 12] = [
    "config",
    "data",
    "dataset",
    "input",
    "inputs",
    "manifest",
    "pretrained",
    "tokenizer",
    "train",
    "val",
    "vocab",
    "weights",
];
const WRITTEN: [&str; 8] = [
    "cache", "dump", "log", "out", "output", "prefix", "result", "save",
];

fn is_below(path: &str, folders: &[&str]) -> bool {
    folders
        .iter()
        .any(|folder| std::path::Path::new(path).starts_with(folder))
}

pub fn is_node_local(path: &str) -> bool {
    let variable = path
        .strip_prefix('$')
        .map(|rest| rest.trim_start_matches('{'));
    is_below(path, &NODE_LOCAL)
        || variable.is_some_and(|rest| {
            NODE_LOCAL_VARIABLES
                .iter()
                .any(|name| rest.starts_with(name))
        })
}

pub fn is_of_system(path: &str) -> bool {
    is_below(path, &SYSTEM)
}

/// Does the name of this option say that its value is an input?
pub fn names_an_input(option: &str) -> bool {
    let words = || option.split(['-', '_', '.', '+']);
    words().any(|word| READ.contains(&word)) && !words().any(|word| WRITTEN.contains(&word))
}
