//! What can be told about an ordinary command from its name.

use super::interpreter::is_python;
use crate::shell::eval::Call;
use crate::text::bytes::Stems;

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
            | "mail"
            | "mailx"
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
            | "sendmail"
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
        "apt-get" | "cd" | "hf" | "huggingface-cli" | "printf" | "pushd" | "set" | "ulimit"
        | "unset" | "uv" | "wandb" => true,
        name if is_python(name) => (call.arg(1), call.arg(2)) == ("-m", "pip"),
        name => {
            is_housekeeping(name)
                || activates(call)
                || name == "eval" && call.arg(1).contains("hook")
        }
    }
}

pub fn looks_up_program(call: &Call) -> bool {
    matches!(
        (call.name(), call.arg(1)),
        ("which" | "type" | "hash", _) | ("command", "-v")
    )
}

/// Commands that do no harm when several tasks of one node run them at once.
pub fn can_run_side_by_side(name: &str) -> bool {
    let names = "activate cat conda date env grep hostname ls mamba micromamba mkdir ml module nproc nvidia-smi printenv \
        rocm-smi sleep spack uname which whoami";
    names.split(' ').any(|known| known == name)
}

/// How a command changes the files that it names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileChange {
    /// It writes its last argument, or files of the others' names inside that.
    Copies,
    /// It may rewrite or remove any of them.
    Rewrites,
    /// It may rewrite any file of the checkout.
    ChecksOut,
}

pub fn file_change(name: &str, subcommand: &str) -> Option<FileChange> {
    match (name, subcommand) {
        ("cp" | "install" | "ln" | "mv" | "rsync" | "sbcast" | "scp", _) => {
            Some(FileChange::Copies)
        }
        (
            "curl" | "patch" | "perl" | "rm" | "shuf" | "sort" | "tee" | "truncate" | "uniq"
            | "wget" | "yq",
            _,
        ) => Some(FileChange::Rewrites),
        ("git", "apply" | "checkout" | "reset" | "restore" | "stash" | "switch") => {
            Some(FileChange::ChecksOut)
        }
        _ => None,
    }
}

/// Does a variable's name say that it holds options, and not a value or a program?
pub fn holds_options(name: &str) -> bool {
    static HINTS: Stems = Stems::new(&["arg", "opt", "flag", "extra", "param"]);
    HINTS.any_in(name)
}

pub fn is_compiler(name: &str) -> bool {
    let names = [
        "cc", "gcc", "g++", "gfortran", "mpicc", "mpicxx", "mpic++", "mpif90", "mpifort",
    ];
    names.contains(&name)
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
    names.contains(&name)
        || name
            .as_bytes()
            .array_windows()
            .any(|four| matches!(four, b"mpir" | b"mpie" | b"srun"))
}

/// Programs that read the job's nodes from Slurm, and start work on them by their own means.
pub fn spreads_itself(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let starts = [
        "abaqus", "ansys", "cfx5", "comsol", "dask", "fluent", "g09", "g16", "linda", "mapdl",
        "matlab", "molpro", "mpi-", "orca", "qchem", "rungms", "spark", "starccm",
    ];
    starts.iter().any(|start| name.starts_with(start))
}

/// Does a login, bash itself, a module or a site usually set this variable?
pub fn is_usual_variable(name: &str) -> bool {
    let names = [
        "ARCH",
        "CPATH",
        "DATA",
        "EUID",
        "FUNCNAME",
        "GROUP",
        "HOME",
        "HOST",
        "HOSTTYPE",
        "IFS",
        "LANG",
        "LD_LIBRARY_PATH",
        "LIBRARY_PATH",
        "LINENO",
        "LOGNAME",
        "MACHTYPE",
        "MODULEPATH",
        "OLDPWD",
        "OPTARG",
        "OPTIND",
        "OSTYPE",
        "PATH",
        "PIPESTATUS",
        "PPID",
        "PWD",
        "PYTHONPATH",
        "RANK",
        "REPLY",
        "SECONDS",
        "SHELL",
        "SHLVL",
        "TERM",
        "UID",
        "USER",
        "VIRTUAL_ENV",
    ];
    let starts = [
        "BASH", "CONDA", "CUDA", "EB", "EPOCH", "LMOD", "LOCAL_", "MASTER_", "MPI_", "OMPI_",
        "PBS_", "PMI", "PROJECT", "ROCR_", "SCRATCH", "SGE_", "SLURM", "TMP", "WORK",
    ];
    names.contains(&name) || starts.iter().any(|start| name.starts_with(start))
}

/// Files that people source to set up their software, and that leave the script's own variables alone.
pub fn is_activation_script(path: &str) -> bool {
    let names = [
        "activate",
        "conda.sh",
        "mamba.sh",
        "micromamba.sh",
        ".bashrc",
        ".bash_profile",
        ".profile",
        "setup-env.sh",
    ];
    names.contains(&crate::shell::base_name(path)) || path.starts_with("/etc/profile")
}

/// Does the name of a module, an image, a partition, a GPU type or a feature point to AMD's GPUs?
pub fn names_amd(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_hint = |word: &str| {
        let is_model = word
            .strip_prefix("mi")
            .is_some_and(|model| model.starts_with(|c: char| c.is_ascii_digit()));
        is_model || word.starts_with("rocm") || matches!(word, "lumi" | "rccl" | "amdgpu")
    };
    name.split(|c: char| !c.is_ascii_alphanumeric())
        .any(is_hint)
        || matches!(&name[..], "standard-g" | "small-g" | "dev-g")
}

pub fn is_amd_variable(name: &str) -> bool {
    ["ROCR_", "ROCM_", "RCCL_", "MIOPEN_", "HIP_", "HSA_"]
        .iter()
        .any(|start| name.starts_with(start))
}

/// Does Slurm or bash set this variable anew for a job, whatever the submitting shell had?
pub fn is_set_for_job(name: &str) -> bool {
    let names = [
        "_",
        "CUDA_VISIBLE_DEVICES",
        "HOSTNAME",
        "IFS",
        "OLDPWD",
        "PWD",
        "RANDOM",
        "SHLVL",
        "TMPDIR",
    ];
    names.contains(&name) || name.starts_with("SLURM") || name.starts_with("BASH")
}

/// Programs that can expand a compressed list of nodes.
pub const HOST_LIST_READERS: [&str; 5] = ["hostlist", "nodeset", "perl", "python", "scontrol"];
