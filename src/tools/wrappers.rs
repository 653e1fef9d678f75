//! Commands that run the rest of their words as a command: environment managers, profilers and the like.

use super::containers;
use crate::shell::Arg;
use crate::shell::options::{Dialect, Flag, Grammar};
use crate::text::bytes::Sieve;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WrapperKind {
    Container,
    /// Chooses the software that the command finds: `conda run`, `uv run`.
    Software,
    /// `bash -c`.
    Shell,
    /// A script that was followed.
    Script,
    /// Runs the command as it is: `env`, `time`, a profiler.
    Plain,
    /// Seems to run the rest of its arguments; what else it does is not known.
    Unknown,
}

/// An option that the tracer acts on has the same main name in every table: `env`, `env-file`, `unset`, `chdir`,
/// `bind`, `module`, `replace`, and those of [`CLEARING`].
#[derive(Debug)]
pub struct WrapperSpec {
    pub names: &'static [&'static str],
    /// One of these must follow the name, if there are any.
    pub verbs: &'static [&'static str],
    pub flags: &'static [Flag],
    /// How many words stand between the options and the command.
    pub operands: usize,
    pub kind: WrapperKind,
    /// It hands on a variable with one of these prefixes under the rest of its name.
    pub passes: &'static [&'static str],
    /// The command gets only the variables that are named.
    pub starts_clean: bool,
}

/// The options with which a wrapper drops the environment that it was given.
pub const CLEARING: [&str; 3] = ["cleanenv", "containall", "compat"];

impl WrapperSpec {
    pub(super) const PLAIN: WrapperSpec = WrapperSpec {
        names: &[],
        verbs: &[],
        flags: &[],
        operands: 0,
        kind: WrapperKind::Plain,
        passes: &[],
        starts_clean: false,
    };

    pub fn grammar(&self) -> Grammar {
        Grammar::new(self.flags, Dialect::Exact)
    }
}

/// The wrapper that starts `args`, and how many words name it.
pub fn recognise(args: &[Arg]) -> Option<(&'static WrapperSpec, usize)> {
    let name = args.first().filter(|_| args.len() > 1)?.program()?;
    if !NAMES.may_hold(name) {
        return None;
    }
    let spec = containers::SPECS
        .iter()
        .chain(SPECS)
        .find(|spec| spec.names.contains(&name))?;
    if spec.verbs.is_empty() {
        return Some((spec, 1));
    }
    // Options may come before the verb, and some of them take a value.
    let is_option = |at: usize| args[at].text().starts_with('-');
    let mut before_command = (1..args.len()).take_while(|&at| {
        at == 1 || is_option(at) || is_option(at - 1) || at > 2 && is_option(at - 2)
    });
    Some((
        spec,
        1 + before_command.find(|&at| spec.verbs.contains(&args[at].text()))?,
    ))
}

static NAMES: Sieve = with_names(with_names(Sieve::EMPTY, containers::SPECS), SPECS);

const fn with_names(mut sieve: Sieve, mut specs: &[WrapperSpec]) -> Sieve {
    while let [spec, later @ ..] = specs {
        (sieve, specs) = (sieve.and(spec.names), later);
    }
    sieve
}

/// Does its `run` hand a Python file to the interpreter, and not execute it?
pub fn interprets_python(name: &str) -> bool {
    matches!(name, "uv" | "pdm")
}

pub fn is_shell(name: &str) -> bool {
    matches!(name, "bash" | "sh" | "dash")
}

const fn plain(
    names: &'static [&'static str],
    flags: &'static [Flag],
    operands: usize,
) -> WrapperSpec {
    WrapperSpec {
        names,
        flags,
        operands,
        ..WrapperSpec::PLAIN
    }
}

const fn manager(names: &'static [&'static str], flags: &'static [Flag]) -> WrapperSpec {
    WrapperSpec {
        names,
        flags,
        verbs: &["run"],
        kind: WrapperKind::Software,
        ..WrapperSpec::PLAIN
    }
}

static SPECS: &[WrapperSpec] = &[
    manager(&["conda", "mamba", "micromamba"], CONDA),
    manager(&["uv"], UV),
    manager(
        &["poetry", "pixi", "pipenv", "pdm", "hatch", "rye"],
        PROJECT_TOOLS,
    ),
    WrapperSpec {
        verbs: &["profile", "launch"],
        ..plain(&["nsys"], NSYS, 0)
    },
    plain(
        &[
            "ncu",
            "nvprof",
            "rocprof",
            "rocprofv3",
            "compute-sanitizer",
            "valgrind",
            "strace",
        ],
        PROFILERS,
        0,
    ),
    plain(&["env"], ENV, 0),
    plain(&["time"], TIME, 0),
    plain(
        &["nohup", "setsid", "nice", "stdbuf", "unbuffer"],
        &[
            Flag::value(&["n", "adjustment", "i", "o", "e"]),
            Flag::switch(&["w", "wait", "f", "fork", "p"]),
        ],
        0,
    ),
    plain(&["numactl"], NUMACTL, 0),
    plain(
        &["timeout"],
        &[
            Flag::value(&["signal", "s", "kill-after", "k"]),
            Flag::switch(&["foreground", "preserve-status", "verbose", "v"]),
        ],
        1,
    ),
    plain(
        &["taskset"],
        &[Flag::switch(&["c", "cpu-list", "a", "all-tasks"])],
        1,
    ),
    plain(&["xargs"], XARGS, 0),
];

static CONDA: &[Flag] = &[
    Flag::value(&["env", "e"]),
    Flag::value(&["chdir", "cwd"]),
    Flag::value(&[
        "name",
        "n",
        "prefix",
        "p",
        "root-prefix",
        "r",
        "attach",
        "a",
        "label",
        "relocate-prefix",
    ]),
    Flag::switch(&["cleanenv", "clean-env"]),
    Flag::switch(&[
        "no-capture-output",
        "live-stream",
        "dev",
        "debug-wrapper-scripts",
        "verbose",
        "v",
        "no-banner",
    ]),
];

static UV: &[Flag] = &[
    Flag::switch(&["module", "m"]),
    Flag::value(&["env-file"]),
    Flag::value(&["chdir", "directory"]),
    Flag::value(&[
        "allow-insecure-host",
        "cache-dir",
        "color",
        "config-file",
        "config-setting",
        "C",
        "config-settings-package",
        "default-index",
        "exclude-newer",
        "exclude-newer-package",
        "extra",
        "extra-index-url",
        "find-links",
        "f",
        "fork-strategy",
        "group",
        "index",
        "index-strategy",
        "index-url",
        "i",
        "keyring-provider",
        "link-mode",
        "no-binary-package",
        "no-build-isolation-package",
        "no-build-package",
        "no-editable-package",
        "no-extra",
        "no-group",
        "no-sources-package",
        "only-group",
        "package",
        "prerelease",
        "prerelease-package",
        "project",
        "python",
        "p",
        "python-platform",
        "refresh-package",
        "reinstall-package",
        "resolution",
        "upgrade-group",
        "upgrade-package",
        "P",
        "with",
        "w",
        "with-editable",
        "with-requirements",
    ]),
    Flag::switch(&[
        "active",
        "all-extras",
        "all-groups",
        "all-packages",
        "compile-bytecode",
        "exact",
        "frozen",
        "gui-script",
        "isolated",
        "locked",
        "managed-python",
        "no-binary",
        "no-build",
        "no-build-isolation",
        "no-cache",
        "n",
        "no-config",
        "no-default-groups",
        "no-dev",
        "no-editable",
        "no-env-file",
        "no-index",
        "no-managed-python",
        "no-progress",
        "no-project",
        "no-python-downloads",
        "no-sources",
        "no-sync",
        "offline",
        "only-dev",
        "quiet",
        "q",
        "refresh",
        "reinstall",
        "script",
        "s",
        "system-certs",
        "upgrade",
        "U",
        "verbose",
        "v",
    ]),
];

static PROJECT_TOOLS: &[Flag] = &[
    Flag::value(&[
        "environment",
        "e",
        "manifest-path",
        "project",
        "p",
        "P",
        "directory",
        "C",
        "venv",
    ]),
    Flag::switch(&[
        "frozen",
        "locked",
        "no-install",
        "as-is",
        "quiet",
        "q",
        "verbose",
        "v",
    ]),
];

static NSYS: &[Flag] = &[Flag::value(&[
    "output",
    "o",
    "trace",
    "t",
    "sample",
    "s",
    "force-overwrite",
    "f",
    "show-output",
    "w",
    "stop-on-exit",
    "x",
    "capture-range",
    "c",
    "delay",
    "y",
    "duration",
    "d",
    "backtrace",
    "b",
    "capture-range-end",
    "cpuctxsw",
    "cuda-graph-trace",
    "cuda-memory-usage",
    "cudabacktrace",
    "gpu-metrics-device",
    "gpu-metrics-devices",
    "kill",
    "nic-metrics",
    "nvtx-capture",
    "p",
    "stats",
    "wait",
])];

static PROFILERS: &[Flag] = &[
    Flag::value(&[
        "o",
        "export",
        "set",
        "k",
        "kernel-name",
        "d",
        "i",
        "e",
        "c",
        "s",
        "launch-count",
        "launch-skip",
        "metrics",
        "section",
        "target-processes",
        "tool",
    ]),
    Flag::switch(&[
        "f",
        "force-overwrite",
        "stats",
        "hip-trace",
        "hsa-trace",
        "sys-trace",
    ]),
];

static ENV: &[Flag] = &[
    Flag::switch(&["cleanenv", "ignore-environment", "i"]),
    Flag::value(&["unset", "u"]),
    Flag::value(&["chdir", "C"]),
];

static TIME: &[Flag] = &[
    Flag::value(&["output", "o", "format", "f"]),
    Flag::switch(&[
        "verbose",
        "v",
        "portability",
        "p",
        "append",
        "a",
        "quiet",
        "q",
    ]),
];

static NUMACTL: &[Flag] = &[
    Flag::value(&[
        "cpunodebind",
        "N",
        "membind",
        "m",
        "physcpubind",
        "C",
        "interleave",
        "i",
        "preferred",
        "p",
        "preferred-many",
        "P",
    ]),
    Flag::switch(&["localalloc", "l", "all", "a", "balancing", "b"]),
];

static XARGS: &[Flag] = &[
    Flag::value(&["replace", "I"]),
    Flag::value(&[
        "max-args",
        "n",
        "max-procs",
        "P",
        "max-lines",
        "L",
        "max-chars",
        "s",
        "delimiter",
        "d",
        "arg-file",
        "a",
        "E",
        "process-slot-var",
    ]),
    Flag::switch(&[
        "null",
        "0",
        "no-run-if-empty",
        "r",
        "verbose",
        "t",
        "exit",
        "x",
    ]),
];
