//! How one worker's program is started. Nothing here says which launcher does it.

use crate::doubt::Doubts;
use crate::python::Symbol;
use crate::slurm::Count;
use crate::text::source::Span;

/// What stands for things that have no known spelling, in the texts of arguments and variables.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Name {
    FirstNode,
    /// A worker's own node, if that is not the first.
    OtherNode,
    /// A port that the launcher picks.
    LauncherPort,
    /// A name or an id that is the same for all workers.
    SomeName,
    Gpu(u16),
}

impl Name {
    pub fn symbol(self) -> Symbol {
        Symbol::numbered(match self {
            Name::FirstNode => 0,
            Name::OtherNode => 1,
            Name::LauncherPort => 2,
            Name::SomeName => 3,
            Name::Gpu(index) => index.saturating_add(4),
        })
    }

    pub fn letter(self) -> char {
        self.symbol().letter()
    }
}

/// One copy of the program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Worker {
    pub node: u64,
    /// Among the workers of its node.
    pub local: u64,
    pub rank: u64,
}

impl Worker {
    pub fn host(self) -> Name {
        if self.node == 0 {
            Name::FirstNode
        } else {
            Name::OtherNode
        }
    }
}

/// How many workers there are, as far as that is known and they are all that belong together.
#[derive(Debug, Clone, Copy, Default)]
pub struct WorkerCounts {
    pub per_node: Option<Count>,
    pub total: Option<Count>,
}

impl WorkerCounts {
    pub fn doubts(self) -> Doubts {
        self.per_node
            .into_iter()
            .chain(self.total)
            .map(|count| count.doubts)
            .collect()
    }

    /// The first worker, the last of all, and the last of the first node. Ranks or devices that are counted by node
    /// or within a node collide in two of these.
    pub fn samples(self) -> Vec<Worker> {
        let mut samples = vec![Worker::default()];
        if let Some(each) = self.per_node.map(|each| each.n).filter(|&each| each > 0) {
            let last = self.total.map(|total| total.n.saturating_sub(1));
            let ranks = last.into_iter().chain((each > 1).then_some(each - 1));
            samples.extend(ranks.map(|rank| Worker {
                node: rank / each,
                local: rank % each,
                rank,
            }));
        }
        samples.dedup();
        samples
    }
}

/// An argument, or the value of a variable.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Text {
    /// What is not known of it is written as symbols.
    pub text: String,
    pub doubts: Doubts,
    /// Other workers get another value.
    pub differs: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Setting {
    Set(Text),
    /// The launch would have to set it, and does not.
    Unset(Doubts),
    /// Only the shell that submits the job could set it.
    NotGiven,
    Unknown,
}

/// A part of the configuration that Hydra hands to the program.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Configured {
    /// It has keys of its own.
    Map,
    Integer(i64, Doubts),
    Truth(bool, Doubts),
    Text(String, Doubts),
    Unknown,
}

/// Whether MPI joins the workers into one world.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MpiWorld {
    Joined,
    /// If it was built for Slurm.
    JoinedBySlurm,
    /// torchrun tells MPI nothing, so each worker is a world of one.
    Apart,
    Unknown,
}

pub struct Invocation<'i> {
    /// The Python file, from the top of the repository.
    pub entry: &'i str,
    /// The word in the job that names it.
    pub at: Span,
    /// The folders in which imports are looked for.
    pub roots: &'i [String],
    pub args: Vec<Text>,
    pub environment: &'i dyn Fn(&str) -> Setting,
    pub worker: Worker,
    pub team: WorkerCounts,
    /// How many GPUs the worker sees.
    pub gpus: Option<Count>,
    pub mpi: MpiWorld,
    /// What Hydra's configuration holds under a path of keys.
    pub configuration: &'i dyn Fn(&str) -> Configured,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_worker_is_always_a_sample_and_none_comes_twice() {
        for (per_node, total, ranks) in [
            (None, Some(8), &[0][..]),
            (Some(1), Some(1), &[0]),
            (Some(1), Some(2), &[0, 1]),
            (Some(4), None, &[0, 3]),
            (Some(4), Some(4), &[0, 3]),
            (Some(4), Some(8), &[0, 7, 3]),
        ] {
            let team = WorkerCounts {
                per_node: per_node.map(Count::fixed),
                total: total.map(Count::fixed),
            };
            assert_eq!(
                Vec::from_iter(team.samples().iter().map(|own| own.rank)),
                ranks
            );
        }
    }
}
