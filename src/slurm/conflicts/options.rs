//! Options that exclude each other, as `validate_options_salloc_sbatch_srun` and each tool's `_opt_verify` have them.

use super::Conflict;
use crate::shell::Marks;
use crate::shell::options::{Options, Setting};
use crate::slurm::inherited::Inherited;
use crate::slurm::{Header, Releases, Tool, hostlist, values};

const ALL: Releases = Releases::ALL;

/// How srun treats a pair of which it inherits one or both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FromVariables {
    /// It inherits neither, or does not mind.
    Never,
    /// Its own option wins over a variable, but two variables conflict.
    IfBoth,
    Always,
}

use FromVariables::{Always, IfBoth, Never};

pub(super) const PAIRS: [(&str, &str, Releases, FromVariables); 20] = [
    ("mem", "mem-per-cpu", ALL, IfBoth),
    ("mem", "mem-per-gpu", ALL, IfBoth),
    ("mem-per-cpu", "mem-per-gpu", ALL, IfBoth),
    (
        "cpus-per-task",
        "cpus-per-gpu",
        Releases::since(2311),
        IfBoth,
    ),
    ("ntasks-per-gpu", "ntasks-per-node", ALL, Always),
    ("ntasks-per-gpu", "gpus-per-task", ALL, Always),
    ("ntasks-per-gpu", "gpus-per-socket", ALL, Always),
    (
        "ntasks-per-gpu",
        "tres-per-task",
        Releases::since(2302),
        Never,
    ),
    ("exclusive", "oversubscribe", Releases::since(2302), Never),
    ("core-spec", "thread-spec", Releases::since(2108), Never),
    ("bb", "bbf", ALL, Never),
    // Only srun has these.
    ("exact", "whole", ALL, Never),
    ("exclusive", "overlap", Releases::since(2108), Never),
    ("relative", "nodelist", ALL, Never),
    ("relative", "exclude", ALL, Never),
    ("pty", "output", ALL, Never),
    ("pty", "error", ALL, Never),
    ("pty", "input", ALL, Never),
    ("async", "pty", ALL, Never),
    ("async", "immediate", ALL, Never),
];

/// From this release on, GPUs for each node may be asked for in one way only.
pub const ONE_GPU_SPELLING: Releases = Releases::since(2605);

pub fn in_header(header: &Header) -> Vec<Conflict> {
    let mut found = Vec::new();
    for (index, options) in header.components.iter().enumerate() {
        let mut finder = Finder {
            options,
            found: &mut found,
        };
        finder.in_any_tool(Tool::Sbatch);
        finder.in_a_job();
        // A kind of memory request carries over from one component to the next.
        let kinds = ["mem", "mem-per-cpu", "mem-per-gpu"];
        if let Some((first, own)) = header.options().any_of(&kinds).zip(options.any_of(&kinds))
            && index > 0
            && first.name() != own.name()
        {
            finder.pair(ALL, first, own);
        }
        if let Some(array) = options.get("array").filter(|_| header.is_heterogeneous()) {
            finder.add(ALL, "an array of heterogeneous jobs".into(), array, array);
        }
    }
    found
}

pub fn in_step(options: &Options, inherited: &Inherited) -> Vec<Conflict> {
    let mut found = Vec::new();
    let mut finder = Finder {
        options,
        found: &mut found,
    };
    finder.in_any_tool(Tool::Srun);
    // sbatch reads these two from its command line only.
    if let Some((quiet, verbose)) = finder.get("quiet").zip(finder.get("verbose")) {
        finder.pair(ALL, quiet, verbose);
    }
    finder.with_variables(inherited);
    found
}

pub(super) struct Finder<'f, 'a> {
    pub options: &'f Options<'a>,
    pub found: &'f mut Vec<Conflict>,
}

impl<'f, 'a> Finder<'f, 'a> {
    /// An option that only some branches give is no ground for a finding.
    pub fn get(&self, name: &str) -> Option<&'f Setting<'a>> {
        self.options
            .get(name)
            .filter(|setting| !setting.arg.value.has(Marks::PICKED))
    }

    fn number(&self, name: &str) -> Option<(&'f Setting<'a>, u64)> {
        self.get(name)
            .and_then(|setting| Some((setting, values::integer(setting.known()?)?)))
    }

    fn add(&mut self, releases: Releases, why: String, at: &Setting, other: &Setting) {
        // What an option's value rests on does not change that the option is there.
        let doubts = [at, other]
            .iter()
            .filter_map(|it| it.arg.value.parts.first())
            .map(|name| name.marks.doubts())
            .collect();
        self.found.push(Conflict {
            releases,
            why,
            at: at.span(),
            other: other.span(),
            doubts,
        });
    }

    pub fn pair(&mut self, releases: Releases, first: &Setting, second: &Setting) {
        self.add(
            releases,
            format!("--{} together with --{}", second.name(), first.name()),
            second,
            first,
        );
    }

    fn in_any_tool(&mut self, tool: Tool) {
        for (first, second, releases, _) in PAIRS {
            if let Some(first) = self.get(first)
                && let Some(second) = self.get(second)
            {
                // Before sbatch itself minded this pair, the controller did.
                let is_for_controller = tool == Tool::Sbatch && second.name() == "cpus-per-gpu";
                self.pair(
                    if is_for_controller { ALL } else { releases },
                    first,
                    second,
                );
            }
        }
        if let Some(tres) = self.get("tres-per-task") {
            for (resource, option, since) in [
                ("cpu", "cpus-per-task", 2302),
                ("cpu", "cpus-per-gpu", 2311),
                ("gpu", "gpus-per-task", 2302),
            ] {
                let is_named =
                    values::tres_items(tres.value().text).any(|(name, _)| name == resource);
                if let Some(sibling) = self.get(option).filter(|_| is_named) {
                    self.add(
                        Releases::since(since),
                        format!("--{option} together with --tres-per-task={resource}"),
                        sibling,
                        tres,
                    );
                }
            }
        }
        if let Some((arbitrary, nodes)) = self.arbitrary().zip(self.get("nodes")) {
            self.add(
                Releases::since(2311),
                "--nodes together with --distribution=arbitrary".into(),
                nodes,
                arbitrary,
            );
        }
        if let Some(((tasks, each), (threads, most))) = self
            .number("ntasks-per-core")
            .zip(self.number("threads-per-core"))
            && each > most
        {
            self.add(
                Releases::since(2302),
                "more tasks on a core than threads".into(),
                tasks,
                threads,
            );
        }
        if let Some(((gpu, a), (tres, b))) = self
            .number("ntasks-per-gpu")
            .zip(self.number("ntasks-per-tres"))
            && a != b
        {
            self.pair(Releases::since(2108), gpu, tres);
        }
    }

    fn arbitrary(&self) -> Option<&'f Setting<'a>> {
        self.get("distribution").filter(|it| {
            it.known()
                .is_some_and(|method| method.eq_ignore_ascii_case("arbitrary"))
        })
    }

    fn in_a_job(&mut self) {
        let minutes = |name| {
            self.get(name)
                .and_then(|it| Some((it, values::minutes(it.known()?).filter(|&n| n > 0)?)))
        };
        if let Some(((least, a), (time, b))) = minutes("time-min").zip(minutes("time"))
            && a > b
        {
            self.add(ALL, "a --time-min above --time".into(), least, time);
        }
        let hosts = |name| {
            self.get(name)
                .and_then(|setting| Some((setting, setting.known()?)))
        };
        let (wanted, excluded) = (hosts("nodelist"), hosts("exclude"));
        if let Some(((wanted, a), (excluded, b))) = wanted.zip(excluded)
            && hostlist::overlap(a, b)
        {
            self.add(
                ALL,
                "a node that is both asked for and excluded".into(),
                excluded,
                wanted,
            );
        }
        let Some((nodes, count)) = self.number("nodes") else {
            return;
        };
        if let Some((hosts, _)) = wanted
            .filter(|(_, list)| hostlist::count(list) > Some(count) && self.arbitrary().is_none())
        {
            self.add(
                Releases::before(2302),
                "more hosts in --nodelist than --nodes".into(),
                hosts,
                nodes,
            );
        }
        if let Some((segment, _)) = self
            .number("segment")
            .filter(|&(_, size)| size > 0 && count > size && count % size != 0)
        {
            self.add(
                Releases::since(2605),
                "a node count that is no multiple of --segment".into(),
                segment,
                nodes,
            );
        }
        self.plane(count);
    }

    /// Tasks are dealt out a plane at a time, and the last node must get some.
    fn plane(&mut self, nodes: u64) {
        let Some(distribution) = self.get("distribution") else {
            return;
        };
        let Some(size) = distribution
            .known()
            .and_then(|it| it.strip_prefix("plane="))
            .and_then(values::integer)
        else {
            return;
        };
        if let Some((tasks, _)) = self
            .number("ntasks")
            .filter(|&(_, count)| count >= nodes && count <= nodes.saturating_sub(1) * size)
        {
            self.add(
                ALL,
                "too few tasks for a plane on every node".into(),
                distribution,
                tasks,
            );
        }
    }
}
