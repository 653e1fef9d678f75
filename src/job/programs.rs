//! What can be told about a program from its name and arguments.

use crate::shell::Arg;
use crate::shell::eval::Call;

pub fn is_python(name: &str) -> bool {
    name.strip_prefix("python").is_some_and(|version| version.bytes().all(|b| b.is_ascii_digit() || b == b'.'))
}

/// Is this a Python program, with or without its interpreter?
pub fn runs_python(program: &[Arg]) -> bool {
    program.first().and_then(Arg::program).is_some_and(is_python)
        || program.iter().take(3).any(|arg| arg.text().ends_with(".py"))
}

/// Commands that prepare or report, and are never the work that a job exists for.
pub fn is_housekeeping(name: &str) -> bool {
    matches!(
        name,
        "activate"
            | "awk"
            | "basename"
            | "cat"
            | "chgrp"
            | "chmod"
            | "chown"
            | "clear"
            | "conda"
            | "cp"
            | "cut"
            | "date"
            | "deactivate"
            | "df"
            | "dirname"
            | "du"
            | "echo"
            | "env"
            | "find"
            | "free"
            | "getent"
            | "git"
            | "grep"
            | "head"
            | "hostname"
            | "id"
            | "ifconfig"
            | "ip"
            | "ldd"
            | "ln"
            | "ls"
            | "lscpu"
            | "mamba"
            | "micromamba"
            | "mkdir"
            | "mktemp"
            | "ml"
            | "module"
            | "mv"
            | "nproc"
            | "nslookup"
            | "nvidia-smi"
            | "pgrep"
            | "pip"
            | "pip3"
            | "pkill"
            | "printenv"
            | "ps"
            | "pwd"
            | "readlink"
            | "realpath"
            | "rm"
            | "rmdir"
            | "rocm-smi"
            | "rsync"
            | "sacct"
            | "sbatch"
            | "sbcast"
            | "scancel"
            | "scontrol"
            | "sed"
            | "seff"
            | "shuf"
            | "sinfo"
            | "sleep"
            | "sort"
            | "spack"
            | "squeue"
            | "sstat"
            | "stat"
            | "sync"
            | "tail"
            | "tee"
            | "touch"
            | "tr"
            | "true"
            | "uname"
            | "uniq"
            | "wc"
            | "which"
            | "whoami"
    )
}

/// Does this command choose the software that later ones find?
pub fn activates(call: &Call) -> bool {
    matches!(call.name(), "source" | "." | "module" | "ml") || call.arg(1) == "activate"
}

/// Is this a step on the way to the work, whose failure is a fault?
pub fn prepares(call: &Call) -> bool {
    match call.name() {
        // Tests, and the ways to take a lock that only one task gets.
        "awk" | "getent" | "grep" | "ln" | "mv" | "pgrep" | "rmdir" | "sed" => false,
        "mkdir" => call.arg(1) == "-p",
        "rm" => call.arg(1).starts_with('-') && call.arg(1).contains('f'),
        "apt-get" | "cd" | "hf" | "huggingface-cli" | "printf" | "pushd" | "set" | "ulimit" | "unset" | "uv"
        | "wandb" => true,
        name if is_python(name) => (call.arg(1), call.arg(2)) == ("-m", "pip"),
        name => is_housekeeping(name) || activates(call) || name == "eval" && call.arg(1).contains("hook"),
    }
}

pub fn looks_up_program(call: &Call) -> bool {
    matches!((call.name(), call.arg(1)), ("which" | "type" | "hash", _) | ("command", "-v"))
}

/// Commands that do no harm when several tasks of one node run them at once.
pub fn can_run_side_by_side(name: &str) -> bool {
    let names = "activate cat conda date env grep hostname ls mamba micromamba mkdir ml module nproc nvidia-smi printenv \
        rocm-smi sleep spack uname which whoami";
    names.split(' ').any(|known| known == name)
}

/// Housekeeping commands that may rewrite, replace or remove a file that they are given.
pub fn changes_files(name: &str) -> bool {
    matches!(name, "cp" | "git" | "ln" | "mv" | "rm" | "rsync" | "sed" | "shuf" | "sort" | "tee" | "uniq")
}

/// Does a variable's name say that it holds options, and not a value or a program?
pub fn holds_options(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["arg", "opt", "flag", "extra", "param"].iter().any(|hint| name.contains(hint))
}

pub fn is_profiler(name: &str) -> bool {
    matches!(name, "nsys" | "ncu" | "nvprof" | "rocprof" | "rocprofv3")
}

/// Commands that start processes on other nodes by their own means.
pub fn reaches_other_nodes(name: &str) -> bool {
    let names = [
        "ssh",
        "pdsh",
        "clush",
        "parallel",
        "ibrun",
        "aprun",
        "jsrun",
        "horovodrun",
        "charmrun",
        "mpirun_rsh",
        "mpiexec_mpt",
        "sbatch",
        "salloc",
        "nextflow",
        "snakemake",
        "spark-submit",
        "dask-mpi",
        "dask",
        "ray",
        "colossalai",
        "gerun",
        "mpprun",
    ];
    // Sites wrap these under names such as `my_mpirun`.
    names.contains(&name) || name.as_bytes().array_windows().any(|four| matches!(four, b"mpir" | b"mpie" | b"srun"))
}

/// The value of one of a program's own options, as `--name value`, `--name=value` or Hydra's `name=value`.
pub fn argument<'a>(program: &[Arg<'a>], wanted: impl Fn(&str) -> bool, arena: &'a bumpalo::Bump) -> Option<Arg<'a>> {
    program.iter().enumerate().rev().find_map(|(at, arg)| {
        let sign = arg.value.prefix().bytes().position(|byte| byte == b'=');
        let (name, attached) = sign.map_or((arg.text(), false), |at| (&arg.text()[..at], true));
        match (wanted(name.trim_start_matches(['-', '+'])), attached) {
            (true, true) => Some(Arg { value: arg.value.from(arena, name.len() + 1), ..*arg }),
            (true, false) if name.starts_with('-') => program.get(at + 1).copied(),
            _ => None,
        }
    })
}

/// The script or module that a Python command runs.
pub fn entry_point<'a>(program: &[Arg<'a>]) -> &'a str {
    let interpreted = program.first().and_then(Arg::program).is_some_and(is_python);
    program.iter().skip(usize::from(interpreted)).map(Arg::text).find(|text| !text.starts_with('-')).unwrap_or("")
}
