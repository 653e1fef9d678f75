//! The adapter: a few lines that each worker runs first, so that it sees what the old launcher gave it.

use super::workload::{CpuList, RankArgument, Variable};
use crate::shell::{is_name, quote};

pub const VARIABLE: &str = "WORKER_SETUP";
/// Holds the list of each worker's CPUs.
pub const CPUS: &str = "WORKER_CPUS";
/// Carries Slurm's list of GPUs past deepspeed, which renumbers them.
pub const SAVED_GPUS: &str = "JOB_GPUS";
/// Names the list of hosts that a conversion writes for deepspeed.
pub const HOSTFILE: &str = "DEEPSPEED_HOSTS";
pub const COMMENT: &str = "# Each worker runs this first";

const WIDTH: usize = 96;
/// A longer adapter is easier to read on several lines.
const ONE_LINE_WIDTH: usize = 110;
const RESTORE_GPUS: &str = "export CUDA_VISIBLE_DEVICES=${JOB_GPUS:-$CUDA_VISIBLE_DEVICES}";
const PICK_GPU: &str =
    "IFS=, read -ra gpus <<<\"$CUDA_VISIBLE_DEVICES\"; export CUDA_VISIBLE_DEVICES=";
const PICK_CPUS: &str = "IFS=, read -ra lists <<<\"$WORKER_CPUS\"; cpus=";
const NEXT_PORT: (&str, &str) = ("MASTER_PORT", "$((MASTER_PORT + 1))");
const OWN_STORE: (&str, &str) = ("TORCHELASTIC_USE_AGENT_STORE", "False");
const IF_OLD_TORCH: &str =
    "[[ $(\"$1\" -c \"import torch; print(torch.__version__)\") == 1.* ]] && ";
const SEARCH_FOLDER: &str = "PATH=$PATH:. ";

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Adapter {
    /// Each with the shell text that gives its value.
    pub variables: Vec<(&'static str, String)>,
    /// The new launcher's variables that the program must not find.
    pub hidden: Vec<&'static str>,
    /// It undoes deepspeed's numbering of the GPUs.
    pub restores_gpus: bool,
    /// It leaves the worker its own GPU only.
    pub picks_gpu: bool,
    /// It has rank 0 open a port, and not look for the launcher's.
    pub opens_port: bool,
    /// It names that port in `MASTER_PORT`: the one above the launcher's.
    pub names_port: bool,
    pub cpus: Option<CpuList>,
    pub rank_argument: Option<RankArgument>,
}

/// What the adapter's lines need to know of the command that they go into.
pub struct Surroundings {
    /// The new launcher's name for the local rank.
    pub local_rank: &'static str,
    /// How many of the worker's words name its program. A rank argument goes after them, or with `None` last.
    pub program_length: Option<usize>,
    /// The program is a bare name, which srun finds in the working folder and `exec` does not.
    pub is_in_folder: bool,
}

impl Adapter {
    pub fn is_empty(&self) -> bool {
        *self == Adapter::default()
    }

    /// Does it do nothing but set variables?
    pub fn only_sets_variables(&self) -> bool {
        self.hidden.is_empty()
            && !self.restores_gpus
            && !self.picks_gpu
            && self.cpus.is_none()
            && self.rank_argument.is_none()
    }

    fn assignments(&self) -> impl Iterator<Item = String> {
        let own = self.variables.iter().map(|own| (own.0, &own.1[..]));
        own.chain(self.names_port.then_some(NEXT_PORT))
            .chain(self.opens_port.then_some(OWN_STORE))
            .map(|(name, value)| format!("{name}={value}"))
    }

    /// The one short command that does it all, if there is one.
    fn one_line(&self, around: &Surroundings) -> Option<String> {
        let [exec] = &self.commands(around)[..] else {
            return None;
        };
        let words: Vec<String> = self.assignments().chain([exec.clone()]).collect();
        Some(words.join(" ")).filter(|script| script.len() <= ONE_LINE_WIDTH)
    }

    fn lines(&self, around: &Surroundings) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for setting in self.assignments() {
            match lines
                .last_mut()
                .filter(|line| line.len() + setting.len() < WIDTH)
            {
                Some(line) => *line += &format!(" {setting}"),
                None => lines.push(format!("export {setting}")),
            }
        }
        [lines, self.commands(around)].concat()
    }

    /// What follows the assignments. The last runs the program.
    fn commands(&self, around: &Surroundings) -> Vec<String> {
        let Surroundings {
            local_rank,
            program_length,
            is_in_folder,
        } = *around;
        let mut lines = Vec::from_iter(self.restores_gpus.then(|| RESTORE_GPUS.into()));
        lines.extend(
            self.picks_gpu
                .then(|| format!("{PICK_GPU}${{gpus[{local_rank}]}}")),
        );
        lines.extend(
            self.cpus
                .map(|_| format!("{PICK_CPUS}${{lists[{local_rank}]}}")),
        );
        lines.extend((!self.hidden.is_empty()).then(|| format!("unset {}", self.hidden.join(" "))));

        let exec = match self.cpus {
            Some(CpuList::Masks) => "exec taskset \"$cpus\"",
            Some(CpuList::Numbers) => "exec taskset -c \"$cpus\"",
            None => "exec",
        };
        let with = |flag: &str| match program_length {
            Some(length) => format!(
                "{exec} \"${{@:1:{length}}}\" {flag}=\"${local_rank}\" \"${{@:{}}}\"",
                length + 1
            ),
            None => format!("{exec} \"$@\" {flag}=\"${local_rank}\""),
        };
        match self.rank_argument {
            Some(RankArgument::Underscore) => lines.push(with("--local_rank")),
            Some(RankArgument::ByTorchVersion) => {
                lines.extend([
                    format!("{IF_OLD_TORCH}{}", with("--local_rank")),
                    with("--local-rank"),
                ]);
            }
            None => lines.push(format!(
                "{}{exec} \"$@\"",
                if is_in_folder { SEARCH_FOLDER } else { "" }
            )),
        }
        lines
    }

    /// The paragraph that defines it.
    pub fn definition(&self, around: &Surroundings) -> String {
        let kept = [
            (!self.variables.is_empty()).then_some("its rank variables"),
            (!self.hidden.is_empty()).then_some("no sign of a launcher, which it would act on"),
            (self.picks_gpu || self.restores_gpus).then_some("the GPUs it sees"),
            self.cpus.map(|_| "its CPUs"),
            self.opens_port.then_some("a port of its own"),
            self.rank_argument.map(|_| "its rank argument"),
        ];
        let kept = kept.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let indented = |line: &String| format!("    {line}\n");
        let script = self.one_line(around).unwrap_or_else(|| {
            "\n".to_owned() + &self.lines(around).iter().map(indented).collect::<String>()
        });
        let script = quote::in_single(&script);
        format!("{COMMENT}, to get what it was written for: {kept}.\nexport {VARIABLE}='{script}'")
    }

    /// Reads the lines of an earlier conversion, or a script's own of the same kind. `None` if they do anything more.
    pub fn parse(script: &str) -> Option<Adapter> {
        let as_lines = |(first, command): (&str, &str)| match first.strip_suffix(';') {
            Some(exports) => format!("{}\nexec {command}", exports.replace(';', "\n")),
            None => {
                let assignments = first.trim_end_matches(SEARCH_FOLDER.trim_end());
                format!("export {assignments}\nexec {command}")
            }
        };
        let one_line = script
            .split_once(" exec ")
            .filter(|_| !script.contains('\n'))
            .map(as_lines);
        let lines = one_line
            .as_deref()
            .unwrap_or(script)
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty());
        let (mut adapter, mut runs_program) = (Adapter::default(), false);
        for line in lines {
            let command = line.trim_start_matches(SEARCH_FOLDER);
            match line {
                RESTORE_GPUS => adapter.restores_gpus = true,
                _ if line.starts_with(PICK_GPU) => adapter.picks_gpu = true,
                _ if line.starts_with(PICK_CPUS) || line.starts_with(IF_OLD_TORCH) => {}
                _ if let Some(names) = line.strip_prefix("unset ") => {
                    adapter.hidden = names
                        .split(' ')
                        .map(|name| Some(Variable::named(name)?.name))
                        .collect::<Option<_>>()?;
                }
                _ if let Some(list) = line.strip_prefix("export ") => adapter.read_exports(list)?,
                _ if let Some(words) = command.strip_prefix("exec ") => {
                    adapter.read_exec(words)?;
                    runs_program = true;
                }
                _ => return None,
            }
        }
        (runs_program && !adapter.is_empty()).then_some(adapter)
    }

    fn read_exports(&mut self, list: &str) -> Option<()> {
        let next_port = format!("{}={}", NEXT_PORT.0, NEXT_PORT.1);
        self.names_port |= list.contains(&next_port);
        for word in list.replace(&next_port, "").split_whitespace() {
            match word.split_once('=').filter(|(name, _)| is_name(name)) {
                Some(OWN_STORE) => self.opens_port = true,
                Some((name, value)) => self
                    .variables
                    .push((Variable::named(name)?.name, value.into())),
                // Arithmetic holds blanks.
                None => {
                    self.variables
                        .last_mut()
                        .filter(|last| last.1.contains("$(("))?
                        .1 += &format!(" {word}")
                }
            }
        }
        Some(())
    }

    fn read_exec(&mut self, mut words: &str) -> Option<()> {
        for (start, list) in [
            ("taskset \"$cpus\" ", CpuList::Masks),
            ("taskset -c \"$cpus\" ", CpuList::Numbers),
        ] {
            if let Some(rest) = words.strip_prefix(start) {
                (words, self.cpus) = (rest, Some(list));
            }
        }
        self.rank_argument = match Vec::from_iter(words.split([' ', '=']))[..] {
            ["\"$@\""] => None,
            ["\"$@\"", "--local_rank", _] | [_, "--local_rank", _, _] => {
                Some(RankArgument::Underscore)
            }
            ["\"$@\"", "--local-rank", _] | [_, "--local-rank", _, _] => {
                Some(RankArgument::ByTorchVersion)
            }
            _ => return None,
        };
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_adapter_is_read_as_it_was_written() {
        let adapter = Adapter {
            variables: vec![
                ("SLURM_PROCID", "$RANK".into()),
                ("SLURM_CPUS_PER_TASK", "$((A / B))".into()),
            ],
            hidden: vec!["RANK"],
            restores_gpus: true,
            picks_gpu: true,
            opens_port: true,
            names_port: true,
            cpus: Some(CpuList::Numbers),
            rank_argument: Some(RankArgument::ByTorchVersion),
        };
        let around = Surroundings {
            local_rank: "LOCAL_RANK",
            program_length: Some(3),
            is_in_folder: false,
        };
        let short = Adapter {
            variables: adapter.variables.clone(),
            opens_port: true,
            ..Adapter::default()
        };
        assert_eq!(
            Adapter::parse(&short.one_line(&around).unwrap()),
            Some(short)
        );
        assert_eq!(adapter.one_line(&around), None);
        let script = adapter.lines(&around);
        assert_eq!(Adapter::parse(&script.join("\n")), Some(adapter));
        assert_eq!(
            Adapter::parse(&format!("export SEED=$RANK\n{}", script.join("\n"))),
            None
        );
    }
}
