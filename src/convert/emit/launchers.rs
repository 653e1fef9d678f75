//! The words of each launcher. Options are spelt with underscores, which every version takes.

use super::worker::Worker;
use crate::convert::adapter::{HOSTFILE, SAVED_GPUS};
use crate::convert::forwarder;
use crate::convert::plan::{Address, LaunchPlan};
use crate::convert::words::{Line, Word, line, option};
use crate::convert::workload::{Form, Style};
use crate::job::LauncherKind;
use crate::shell::Arg;

pub const HOSTFILE_WRITER: &str =
    "scontrol show hostnames \"$SLURM_JOB_NODELIST\" | sed 's/$/ slots=";

/// A launcher's words: its name, then its options.
#[derive(Default)]
pub struct Written {
    pub name: Line,
    pub options: Vec<Line>,
    /// A paragraph that must run before.
    pub preparation: Option<String>,
}

impl Written {
    /// What only a task can expand goes into a shell of the task's, unless the words are in one already.
    /// So does the forwarding of a signal.
    pub fn lines(self, forwarded_signal: Option<(&str, Style)>, in_task_shell: bool) -> Vec<Line> {
        let Written { name, options, .. } = self;
        let needs_task = |line: &Line| line.iter().any(Word::needs_task);
        if forwarded_signal.is_none()
            && (in_task_shell || !options.iter().chain([&name]).any(needs_task))
        {
            return [name]
                .into_iter()
                .filter(|name| !name.is_empty())
                .chain(options)
                .collect();
        }
        let (inside, outside): (Vec<Line>, Vec<Line>) = options.into_iter().partition(needs_task);
        // An interpreter that the batch shell must spell travels as `$0`.
        let interpreter = name
            .iter()
            .find(|word| !word.is_text() && !word.needs_task());
        let spell = |word: &Word| {
            if Some(word) == interpreter {
                "\"$0\"".into()
            } else {
                word.plain()
            }
        };
        let command = name
            .iter()
            .chain(inside.iter().flatten())
            .map(spell)
            .collect::<Vec<_>>()
            .join(" ");
        let launcher = format!("exec {command} \"$@\"");
        let script = Word::text(match forwarded_signal {
            Some((signal, style)) => forwarder::script(signal, style, &launcher),
            None => launcher,
        });
        let shell = [
            line("bash -c"),
            vec![script, interpreter.cloned().unwrap_or(Word::text("bash"))],
        ]
        .concat();
        [shell].into_iter().chain(outside).collect()
    }
}

/// What tells a launcher of its workers and of the other nodes.
pub struct Layout<'p> {
    pub nodes: &'p Word,
    pub workers: &'p Word,
    /// `None` on one node.
    pub node_rank: Option<&'p Word>,
    pub address: &'p Address,
}

impl Layout<'_> {
    pub fn write(&self, style: Style) -> Written {
        match style {
            Style::Torchrun => Written {
                options: self.torchrun(),
                ..Written::default()
            },
            Style::Accelerate => Written {
                options: self.accelerate(),
                ..Written::default()
            },
            _ => self.deepspeed(),
        }
    }

    /// The host and the port, under these options.
    fn address(&self, host: &str, port: &str) -> Vec<Line> {
        let given = [(host, &self.address.host), (port, &self.address.port)];
        given
            .into_iter()
            .filter_map(|(name, value)| Some(option(name, value.clone()?)))
            .collect()
    }

    fn torchrun(&self) -> Vec<Line> {
        let mut options = vec![
            option("nnodes", self.nodes.clone()),
            option("nproc_per_node", self.workers.clone()),
        ];
        match (self.address.host.clone(), self.address.port.clone()) {
            (None, None) => options[0] = line("--standalone"),
            (Some(host), Some(port)) if self.address.is_dynamic => options.extend([
                line("--rdzv_backend=c10d"),
                option("rdzv_endpoint", host.then(Word::text(":")).then(port)),
                option("rdzv_id", Word::batch("$SLURM_JOB_ID")),
            ]),
            _ => {
                options.extend(self.node_rank.map(|rank| option("node_rank", rank.clone())));
                options.extend(self.address("master_addr", "master_port"));
            }
        }
        options
    }

    fn accelerate(&self) -> Vec<Line> {
        let mut options = vec![
            option("num_machines", self.nodes.clone()),
            option("num_processes", self.nodes.times(self.workers)),
        ];
        let Some(rank) = self.node_rank else {
            // On one node it makes no use of a host.
            options.extend(
                self.address
                    .port
                    .clone()
                    .map(|port| option("main_process_port", port)),
            );
            return options;
        };
        // c10d ignores the rank, but accelerate insists on having one.
        options.push(if self.address.is_dynamic {
            line("--rdzv_backend=c10d --machine_rank=0")
        } else {
            option("machine_rank", rank.clone())
        });
        options.extend(self.address("main_process_ip", "main_process_port"));
        options
    }

    /// srun starts it on each node, so it needs no ssh.
    fn deepspeed(&self) -> Written {
        let Some(rank) = self.node_rank else {
            let port = self
                .address
                .port
                .clone()
                .map(|port| option("master_port", port));
            return Written {
                options: [option("num_gpus", self.workers.clone())]
                    .into_iter()
                    .chain(port)
                    .collect(),
                ..Written::default()
            };
        };
        let slots = if self.workers.is_text() {
            self.workers.plain()
        } else {
            format!("'{}'", self.workers.plain())
        };
        let preparation = Some(format!(
            "export {HOSTFILE}=$PWD/hostfile.$SLURM_JOB_ID\n{HOSTFILE_WRITER}{slots}/' >\"${HOSTFILE}\""
        ));
        let mut options = vec![
            line("--no_ssh"),
            option("hostfile", Word::exported(HOSTFILE)),
            option("node_rank", rank.clone()),
        ];
        options.extend(self.address("master_addr", "master_port"));
        Written {
            name: Vec::new(),
            options,
            preparation,
        }
    }
}

pub fn write(plan: &LaunchPlan, worker: &Worker) -> Written {
    let route = &plan.route;
    let (program, module) = match route.to {
        Style::Torchrun => ("torchrun", "torch.distributed.run"),
        Style::Accelerate => ("accelerate launch", "accelerate.commands.launch"),
        Style::Deepspeed => ("deepspeed", "deepspeed.launcher.runner"),
        Style::Srun | Style::Mpirun => {
            return Written {
                preparation: exported_address(plan),
                ..Written::default()
            };
        }
    };
    let mut written = Layout {
        nodes: &plan.nodes,
        workers: &plan.workers,
        node_rank: plan.node_rank.as_ref(),
        address: &plan.address,
    }
    .write(route.to);
    if plan
        .adapter
        .as_ref()
        .is_some_and(|adapter| adapter.restores_gpus)
    {
        written.name = vec![
            Word::text("env"),
            Word::text(format!("{SAVED_GPUS}=")).then(Word::task("$CUDA_VISIBLE_DEVICES")),
        ];
    }
    let through = |python: &Word| [vec![python.clone()], line(&format!("-m {module}"))].concat();
    written.name.extend(
        worker
            .interpreter
            .as_ref()
            .map_or_else(|| line(program), through),
    );
    // accelerate's mode comes first.
    let (mode, others) = plan
        .options
        .split_at(usize::from(route.to == Style::Accelerate));
    written.options = [mode, &written.options, others].concat();
    written.options.extend(
        (route.to == Style::Deepspeed && !plan.adds_rank_argument).then(|| line("--no_local_rank")),
    );
    written.options.extend(match worker.form {
        Form::Command => Some(line("--no_python")),
        Form::Module => Some(line(if route.to == Style::Deepspeed {
            "--module"
        } else {
            "-m"
        })),
        Form::Script => None,
    });
    written
}

/// Without a launcher, the workers find the address in their environment.
fn exported_address(plan: &LaunchPlan) -> Option<String> {
    let item = |(name, word): (&str, &Option<Word>)| {
        let value = word.as_ref()?.assigned();
        if value.trim_matches(['$', '{', '}']) == name {
            plan.route
                .environment()
                .exported(name)
                .is_none()
                .then(|| name.to_owned())
        } else {
            Some(format!("{name}={value}"))
        }
    };
    let items: Vec<String> = [
        ("MASTER_ADDR", &plan.address.host),
        ("MASTER_PORT", &plan.address.port),
    ]
    .into_iter()
    .filter_map(item)
    .collect();
    let are_names = !items.iter().any(|item| item.contains('='));
    let separator = if are_names { " " } else { "\nexport " };
    (!items.is_empty()).then(|| format!("export {}", items.join(separator)))
}

/// Ends torchrun's options with `--` if the program has one that its parser would take for the start of its own.
pub fn end_options(program: &[Arg], launcher: &mut Vec<Line>) {
    let confuses = |arg: &Arg| {
        let name = arg
            .text()
            .strip_prefix("--")
            .map(|rest| rest.split('=').next().unwrap_or("").replace('-', "_"));
        let starts = |name: &String| {
            LauncherKind::Torchrun
                .grammar()
                .long_names()
                .any(|own| own != name && own.starts_with(name))
        };
        name.as_ref().is_some_and(starts) || arg.value.is_loose() && arg.value.known().is_none()
    };
    if !program.iter().any(confuses) {
        return;
    }
    match launcher.last_mut() {
        Some(last) if *last == line("-m") || *last == line("--no_python") => {
            last.push(Word::text("--"))
        }
        _ => launcher.push(line("--")),
    }
}
