//! The options of sbatch and srun in each release, as Slurm's `slurm_opt.c` has them.

use super::Releases;
use crate::shell::options::Takes::{self, Nothing, Optional, Value};
use crate::shell::options::{Dialect, Flag, Grammar, Lookup, Mistake, Trouble};

/// Each value is what a set of releases is multiplied by to give `Flag::present`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Sbatch = 1,
    Srun = 1 << 16,
}

impl Tool {
    pub fn grammar(self, releases: Releases) -> Grammar {
        Grammar { flags: FLAGS, dialect: Dialect::Getopt, selector: releases.bits() * self as u32 }
    }

    /// The releases that make this mistake too. A prefix may have been unique until a later release added an option.
    pub fn releases_minding(self, mistake: &Mistake) -> Releases {
        let minds = |&release: &Releases| {
            !matches!(mistake.trouble, Trouble::Ambiguous(_))
                || !matches!(self.grammar(release).long(mistake.typed), Lookup::Found(_))
        };
        Releases::ALL.each().filter(minds).fold(Releases::NONE, Releases::or)
    }

    /// The releases in which this tool has an option of this name.
    pub fn releases_with(self, name: &str) -> Releases {
        let rows = FLAGS.iter().filter(|flag| flag.name() == name);
        Releases::from_bits(rows.fold(0, |bits, flag| bits | (flag.present / self as u32)))
    }
}

const SBATCH: u32 = Tool::Sbatch as u32;
const SRUN: u32 = Tool::Srun as u32;
const BOTH: u32 = SBATCH | SRUN;
const ALL: Releases = Releases::ALL;

const fn since(first: u16) -> Releases {
    Releases::since(first)
}

const fn between(first: u16, last: u16) -> Releases {
    Releases::since(first).without(Releases::since(last + 1))
}

const fn row(names: &'static [&'static str], takes: Takes, tools: u32, releases: Releases) -> Flag {
    Flag::new(names, takes).only_in(releases.bits() * tools)
}

static FLAGS: &[Flag] = &[
    row(&["accel-bind"], Value, SRUN, ALL),
    row(&["account", "A"], Value, BOTH, ALL),
    row(&["acctg-freq"], Value, BOTH, ALL),
    row(&["array", "a"], Value, SBATCH, ALL),
    row(&["async"], Nothing, SRUN, since(2605)),
    row(&["autocomplete"], Value, BOTH, since(2302)),
    row(&["batch"], Value, SBATCH, ALL),
    row(&["bb"], Value, BOTH, ALL),
    row(&["bbf"], Value, BOTH, ALL),
    row(&["bcast"], Optional, SRUN, ALL),
    row(&["bcast-exclude"], Value, SRUN, since(2108)),
    row(&["begin", "b"], Value, BOTH, ALL),
    row(&["chdir", "D"], Value, BOTH, ALL),
    row(&["cluster"], Value, BOTH, ALL),
    row(&["cluster-constraint"], Value, BOTH, ALL),
    row(&["clusters", "M"], Value, BOTH, ALL),
    row(&["comment"], Value, BOTH, ALL),
    row(&["compress"], Optional, SRUN, ALL),
    row(&["consolidate-segments"], Nothing, BOTH, since(2511)),
    row(&["constraint", "C"], Value, BOTH, ALL),
    row(&["container"], Value, BOTH, since(2108)),
    row(&["container-id"], Value, BOTH, since(2302)),
    row(&["container-type"], Value, BOTH, since(2605)),
    row(&["context"], Value, BOTH, since(2108)),
    row(&["contiguous"], Nothing, BOTH, ALL),
    row(&["core-spec", "S"], Value, BOTH, ALL),
    row(&["cores-per-socket"], Value, BOTH, ALL),
    row(&["cpu-bind", "cpu_bind"], Value, SRUN, ALL),
    row(&["cpu-freq"], Value, BOTH, ALL),
    row(&["cpus-per-gpu"], Value, BOTH, ALL),
    row(&["cpus-per-task", "c"], Value, BOTH, ALL),
    row(&["deadline"], Value, BOTH, ALL),
    row(&["debugger-test"], Nothing, SRUN, ALL),
    row(&["delay-boot"], Value, BOTH, ALL),
    row(&["dependency", "d"], Value, BOTH, ALL),
    row(&["disable-status", "X"], Nothing, SRUN, ALL),
    row(&["distribution", "m"], Value, BOTH, ALL),
    row(&["epilog"], Value, SRUN, ALL),
    row(&["error", "e"], Value, BOTH, ALL),
    row(&["exact"], Nothing, SRUN, ALL),
    row(&["exclude", "x"], Value, BOTH, ALL),
    row(&["exclusive"], Optional, BOTH, ALL),
    row(&["export"], Value, BOTH, ALL),
    row(&["export-file"], Value, SBATCH, between(2011, 2302)),
    row(&["export-file"], Value, SBATCH, since(2405)),
    row(&["external"], Nothing, SBATCH, since(2505)),
    row(&["external-launcher"], Nothing, SRUN, between(2311, 2311)),
    row(&["external-launcher"], Optional, SRUN, since(2405)),
    row(&["extra"], Value, BOTH, since(2302)),
    row(&["extra-node-info", "B"], Value, BOTH, ALL),
    row(&["get-user-env"], Optional, SBATCH, between(2011, 2411)),
    row(&["get-user-env"], Nothing, SBATCH, since(2505)),
    row(&["gid"], Value, SRUN, between(2011, 2205)),
    row(&["gid"], Value, SBATCH, ALL),
    row(&["gpu-bind"], Value, BOTH, ALL),
    row(&["gpu-freq"], Value, BOTH, ALL),
    row(&["gpus", "G"], Value, BOTH, ALL),
    row(&["gpus-per-node"], Value, BOTH, ALL),
    row(&["gpus-per-socket"], Value, BOTH, ALL),
    row(&["gpus-per-task"], Value, BOTH, ALL),
    row(&["gres"], Value, BOTH, ALL),
    row(&["gres-flags"], Value, BOTH, ALL),
    row(&["help", "h"], Nothing, BOTH, ALL),
    row(&["het-group"], Value, SRUN, ALL),
    row(&["hint"], Value, BOTH, ALL),
    row(&["hold", "H"], Nothing, BOTH, ALL),
    row(&["ignore-pbs"], Nothing, SBATCH, ALL),
    row(&["ignore-signals"], Value, SRUN, since(2605)),
    row(&["immediate", "I"], Optional, SRUN, ALL),
    row(&["input", "i"], Value, BOTH, ALL),
    row(&["interactive"], Nothing, SRUN, ALL),
    row(&["job-name", "J"], Value, BOTH, ALL),
    row(&["jobid"], Value, SRUN, ALL),
    row(&["kill-on-bad-exit", "K"], Optional, SRUN, ALL),
    row(&["kill-on-invalid-dep"], Value, SBATCH, ALL),
    row(&["label", "l"], Nothing, SRUN, ALL),
    row(&["licenses", "L"], Value, BOTH, ALL),
    row(&["mail-type"], Value, BOTH, ALL),
    row(&["mail-user"], Value, BOTH, ALL),
    row(&["mcs-label"], Value, BOTH, ALL),
    row(&["mem"], Value, BOTH, ALL),
    row(&["mem-bind"], Value, BOTH, ALL),
    row(&["mem-per-cpu"], Value, BOTH, ALL),
    row(&["mem-per-gpu"], Value, BOTH, ALL),
    row(&["mem-update"], Value, BOTH, since(2605)),
    row(&["mincpus"], Value, BOTH, ALL),
    row(&["mpi"], Value, SRUN, ALL),
    row(&["msg-timeout"], Value, SRUN, ALL),
    row(&["multi-prog"], Nothing, SRUN, ALL),
    row(&["network"], Value, BOTH, ALL),
    row(&["nice"], Optional, BOTH, ALL),
    row(&["no-allocate", "Z"], Nothing, SRUN, ALL),
    row(&["no-kill", "k"], Optional, BOTH, ALL),
    row(&["no-requeue"], Nothing, SBATCH, ALL),
    row(&["nodefile", "F"], Value, BOTH, ALL),
    row(&["nodelist", "w"], Value, BOTH, ALL),
    row(&["nodes", "N"], Value, BOTH, ALL),
    row(&["ntasks", "n"], Value, BOTH, ALL),
    row(&["ntasks-per-core"], Value, BOTH, ALL),
    row(&["ntasks-per-gpu"], Value, BOTH, ALL),
    row(&["ntasks-per-node", "tasks-per-node"], Value, BOTH, ALL),
    row(&["ntasks-per-socket"], Value, BOTH, ALL),
    row(&["ntasks-per-tres"], Value, BOTH, ALL),
    row(&["oom-kill-step"], Optional, BOTH, since(2411)),
    row(&["open-mode"], Value, BOTH, ALL),
    row(&["output", "o"], Value, BOTH, ALL),
    row(&["overcommit", "O"], Nothing, BOTH, ALL),
    row(&["overlap"], Nothing, SRUN, between(2011, 2108)),
    row(&["overlap"], Optional, SRUN, since(2205)),
    row(&["oversubscribe", "s"], Nothing, BOTH, ALL),
    row(&["pack-group"], Value, SRUN, ALL),
    row(&["parsable"], Nothing, SBATCH, ALL),
    row(&["parsable"], Nothing, SRUN, since(2605)),
    row(&["partition", "p"], Value, BOTH, ALL),
    row(&["power"], Value, BOTH, between(2011, 2311)),
    row(&["prefer"], Value, BOTH, since(2205)),
    row(&["preserve-env", "E"], Nothing, SRUN, ALL),
    row(&["priority"], Value, BOTH, ALL),
    row(&["profile"], Value, BOTH, ALL),
    row(&["prolog"], Value, SRUN, ALL),
    row(&["propagate"], Optional, BOTH, ALL),
    row(&["pty"], Nothing, SRUN, between(2011, 2205)),
    row(&["pty"], Optional, SRUN, since(2302)),
    row(&["qos", "q"], Value, BOTH, ALL),
    row(&["quiet", "Q"], Nothing, BOTH, ALL),
    row(&["quit-on-interrupt"], Nothing, SRUN, ALL),
    row(&["reboot"], Nothing, BOTH, ALL),
    row(&["relative", "r"], Value, SRUN, ALL),
    row(&["requeue"], Nothing, SBATCH, between(2011, 2505)),
    row(&["requeue"], Optional, SBATCH, since(2511)),
    row(&["reservation"], Value, BOTH, ALL),
    row(&["resources"], Value, BOTH, since(2511)),
    row(&["resv-ports"], Optional, SRUN, ALL),
    row(&["resv-ports"], Optional, SBATCH, since(2405)),
    row(&["segment"], Value, BOTH, since(2405)),
    row(&["send-libs"], Optional, SRUN, since(2108)),
    row(&["signal"], Value, BOTH, ALL),
    row(&["slurmd-debug"], Value, SRUN, ALL),
    row(&["sockets-per-node"], Value, BOTH, ALL),
    row(&["spread-job"], Nothing, BOTH, ALL),
    row(&["spread-segments"], Nothing, BOTH, since(2511)),
    row(&["stepmgr"], Nothing, BOTH, since(2405)),
    row(&["switches"], Value, BOTH, ALL),
    row(&["task-epilog"], Value, SRUN, ALL),
    row(&["task-prolog"], Value, SRUN, ALL),
    row(&["test-only"], Nothing, BOTH, ALL),
    row(&["thread-spec"], Value, BOTH, ALL),
    row(&["threads", "T"], Value, SRUN, ALL),
    row(&["threads-per-core"], Value, BOTH, ALL),
    row(&["time", "t"], Value, BOTH, ALL),
    row(&["time-min"], Value, BOTH, ALL),
    row(&["tmp"], Value, BOTH, ALL),
    row(&["treewidth"], Value, SRUN, since(2311)),
    row(&["tres-bind"], Value, BOTH, since(2311)),
    row(&["tres-per-task"], Value, BOTH, since(2302)),
    row(&["uid"], Value, SRUN, between(2011, 2205)),
    row(&["uid"], Value, SBATCH, ALL),
    row(&["unbuffered", "u"], Nothing, SRUN, ALL),
    row(&["usage"], Nothing, BOTH, ALL),
    row(&["use-min-nodes"], Nothing, BOTH, ALL),
    row(&["verbose", "v"], Nothing, BOTH, ALL),
    row(&["version", "V"], Nothing, BOTH, ALL),
    row(&["wait", "W"], Nothing, SBATCH, ALL),
    row(&["wait", "W"], Value, SRUN, ALL),
    row(&["wait-all-nodes"], Value, SBATCH, ALL),
    row(&["wait-for-children"], Nothing, SRUN, since(2505)),
    row(&["wckey"], Value, BOTH, ALL),
    row(&["whole"], Nothing, SRUN, ALL),
    row(&["wrap"], Value, SBATCH, ALL),
    row(&["x11"], Optional, SRUN, ALL),
    // Widespread site plugins: Pyxis, Shifter, CSCS's container engine and SageMaker HyperPod.
    Flag::value(&["container-image"]),
    Flag::value(&["container-mounts"]),
    Flag::value(&["container-workdir"]),
    Flag::value(&["container-name"]),
    Flag::value(&["container-save"]),
    Flag::value(&["container-env"]),
    Flag::value(&["image"]),
    Flag::value(&["module"]),
    Flag::value(&["volume"]),
    Flag::value(&["environment"]),
    Flag::value(&["uenv"]),
    Flag::value(&["view"]),
    Flag::switch(&["container-mount-home"]),
    Flag::switch(&["no-container-mount-home"]),
    Flag::switch(&["container-remap-root"]),
    Flag::switch(&["no-container-remap-root"]),
    Flag::switch(&["container-entrypoint"]),
    Flag::switch(&["no-container-entrypoint"]),
    Flag::switch(&["container-entrypoint-log"]),
    Flag::switch(&["container-writable"]),
    Flag::switch(&["container-readonly"]),
    Flag::new(&["auto-resume"], Optional),
];
