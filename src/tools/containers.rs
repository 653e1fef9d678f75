//! Container runtimes: Apptainer 1.4 and SingularityCE, Shifter, Enroot, Charliecloud, Docker and Podman.

use super::wrappers::{WrapperKind, WrapperSpec};
use crate::shell::options::Flag;

/// srun's options with which Pyxis, or Slurm itself, runs the tasks in a container.
pub const STEP_OPTIONS: [&str; 4] = [
    "container-image",
    "container-name",
    "environment",
    "container",
];

/// Apptainer passes a variable with one of these prefixes into the container, under the rest of its name.
const APPTAINER_PREFIXES: &[&str] = &["APPTAINERENV_", "SINGULARITYENV_"];
/// These stand in for `--nv`.
pub const DRIVER_VARIABLES: [&str; 4] = [
    "APPTAINER_NV",
    "SINGULARITY_NV",
    "APPTAINER_ROCM",
    "SINGULARITY_ROCM",
];
/// These stand in for `--bind`.
pub const BIND_VARIABLES: [&str; 4] = [
    "APPTAINER_BIND",
    "APPTAINER_BINDPATH",
    "SINGULARITY_BIND",
    "SINGULARITY_BINDPATH",
];

const CONTAINER: WrapperSpec = WrapperSpec {
    kind: WrapperKind::Container,
    operands: 1,
    ..WrapperSpec::PLAIN
};

pub static SPECS: &[WrapperSpec] = &[
    WrapperSpec {
        names: &["singularity", "apptainer"],
        verbs: &["exec", "run"],
        flags: APPTAINER,
        passes: APPTAINER_PREFIXES,
        ..CONTAINER
    },
    // A site's script that supplies the image.
    WrapperSpec {
        names: &["singularity_wrapper", "apptainer_wrapper"],
        verbs: &["exec"],
        flags: APPTAINER,
        operands: 0,
        passes: APPTAINER_PREFIXES,
        ..CONTAINER
    },
    WrapperSpec {
        names: &["shifter"],
        flags: SHIFTER,
        operands: 0,
        ..CONTAINER
    },
    WrapperSpec {
        names: &["enroot"],
        verbs: &["start"],
        flags: ENROOT,
        ..CONTAINER
    },
    WrapperSpec {
        names: &["ch-run"],
        flags: CHARLIECLOUD,
        ..CONTAINER
    },
    WrapperSpec {
        names: &["docker", "podman", "podman-hpc"],
        verbs: &["run"],
        flags: DOCKER,
        starts_clean: true,
        ..CONTAINER
    },
];

static APPTAINER: &[Flag] = &[
    Flag::switch(&["nv", "nvccli", "rocm"]),
    Flag::switch(&["cleanenv", "e"]),
    Flag::switch(&["containall", "C"]),
    Flag::switch(&["compat"]),
    Flag::switch(&["contain", "c"]),
    Flag::value(&["env"]),
    Flag::value(&["env-file"]),
    Flag::value(&["bind", "B", "mount"]),
    Flag::value(&["chdir", "cwd", "pwd"]),
    Flag::switch(&[
        "no-home",
        "writable",
        "w",
        "writable-tmpfs",
        "fakeroot",
        "f",
        "userns",
        "u",
        "pid",
        "p",
        "ipc",
        "i",
    ]),
    Flag::switch(&[
        "allow-setuid",
        "disable-cache",
        "docker-login",
        "keep-privs",
        "net",
        "n",
        "no-eval",
        "no-https",
        "no-init",
        "no-pid",
        "no-privs",
        "no-umask",
        "oom-kill-disable",
        "passphrase",
        "sharens",
        "unsquash",
        "uts",
        "no-compat",
        "no-oci",
        "no-setgroups",
        "no-tmp-sandbox",
        "oci",
        "keep-layers",
        "tmp-sandbox",
    ]),
    Flag::value(&[
        "overlay", "o", "home", "H", "workdir", "W", "scratch", "S", "app", "no-mount",
    ]),
    Flag::value(&[
        "add-caps",
        "apply-cgroups",
        "authfile",
        "blkio-weight",
        "blkio-weight-device",
        "cdi-dirs",
        "cpu-shares",
        "cpus",
        "cpuset-cpus",
        "cpuset-mems",
        "device",
        "dns",
        "docker-host",
        "drop-caps",
        "fusemount",
        "hostname",
        "memory",
        "memory-reservation",
        "memory-swap",
        "netns-path",
        "network",
        "network-args",
        "pem-path",
        "pids-limit",
        "security",
    ]),
];

static SHIFTER: &[Flag] = &[
    Flag::value(&["env", "e"]),
    Flag::value(&["env-file"]),
    Flag::value(&["bind", "volume", "V"]),
    Flag::value(&["chdir", "workdir", "w"]),
    Flag::value(&["image", "i", "module", "m"]),
    Flag::switch(&["cleanenv", "clearenv", "E"]),
    Flag::switch(&["verbose", "v"]),
];

static ENROOT: &[Flag] = &[
    Flag::value(&["env", "e"]),
    Flag::value(&["bind", "mount", "m"]),
    Flag::value(&["conf", "c", "rc"]),
    Flag::switch(&["root", "r", "rw", "w"]),
];

static CHARLIECLOUD: &[Flag] = &[
    Flag::value(&["bind", "b"]),
    Flag::value(&["chdir", "cd", "c"]),
    Flag::value(&[
        "gid",
        "g",
        "uid",
        "u",
        "mount",
        "m",
        "storage",
        "s",
        "join-ct",
        "join-pid",
        "join-tag",
        "unset-env",
    ]),
    Flag::switch(&[
        "home",
        "join",
        "j",
        "private-tmp",
        "t",
        "write",
        "w",
        "no-passwd",
        "verbose",
        "v",
    ]),
];

static DOCKER: &[Flag] = &[
    Flag::value(&["env", "e"]),
    Flag::value(&["env-file"]),
    Flag::value(&["bind", "volume", "v", "mount"]),
    Flag::value(&["chdir", "workdir", "w"]),
    Flag::value(&[
        "add-host",
        "cap-add",
        "cap-drop",
        "cpus",
        "cpuset-cpus",
        "device",
        "entrypoint",
        "gpus",
        "group-add",
        "hostname",
        "h",
        "ipc",
        "label",
        "l",
        "memory",
        "m",
        "name",
        "net",
        "network",
        "pid",
        "platform",
        "publish",
        "p",
        "pull",
        "restart",
        "runtime",
        "security-opt",
        "shm-size",
        "tmpfs",
        "ulimit",
        "user",
        "u",
        "userns",
        "uts",
    ]),
    Flag::switch(&[
        "detach",
        "d",
        "gpu",
        "init",
        "interactive",
        "i",
        "mpi",
        "nccl",
        "privileged",
        "read-only",
        "rm",
        "tty",
        "t",
    ]),
];

/// How the names of workflow tools start, each with the option that takes `slurm` to have it call sbatch.
pub const SCHEDULER_OPTIONS: [(&str, &str); 3] = [
    ("cactus", "batchSystem"),
    ("toil", "batchSystem"),
    ("snakemake", "executor"),
];
