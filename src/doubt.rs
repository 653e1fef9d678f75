//! Doubts: the assumptions that a fact rests on. A finding with none is an error, and any other names them.

use std::ops::{BitOr, BitOrAssign};

use crate::text::source::Span;

/// One assumption. Those with a text read on from "unless your site", "unless the program" and so on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    /// The variable or argument that is read here is not given at submission.
    Unset(Span),
    /// The code that runs here, which cannot be seen, changes nothing.
    UnseenCode(Span),
    /// The command here succeeds.
    Succeeds(Span),
    /// The command here runs the rest of its words as they stand.
    UnknownWrapper(Span),
    /// The configuration file named here, which cannot be seen, does not say otherwise.
    UnseenConfiguration(Span),
    /// "unless your site …"
    Site(&'static str),
    /// "unless the program …"
    Program(&'static str),
    /// "unless sbatch's command line …"
    CommandLine(&'static str),
    /// "unless your shell …"
    Environment(&'static str),
    /// sbatch gets the file as it stands, and this is not the case.
    Unsubmitted(&'static str),
    /// The job does what it says, and the author may want that.
    Meant,
    /// "unless …"
    Other(&'static str),
    /// "unless sbatch's command line …", for what a repository normally leaves to it. It makes a note.
    LeftToCommandLine(&'static str),
    /// "unless …", for an exception that usually holds. It makes a note.
    Usually(&'static str),
    /// "unless …", for an exception that usually holds of a job which has been committed, and so has probably run.
    /// It makes a note, but a warning of a job that is about to be submitted.
    IfItHasRun(&'static str),
}

/// A set of doubts, small enough to ride on every value. Facts that are combined pool theirs with `|`.
///
/// The first bits are the constants below. The others stand for the entries of a job's [`Register`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Doubts(u64);

const COMMON: [Doubt; 12] = [
    Doubt::CommandLine("gives other counts"),
    Doubt::Other("Slurm spreads the job unevenly"),
    Doubt::Other("the whole node has more than the job asks for"),
    Doubt::CommandLine("names another partition"),
    Doubt::Other("the launcher's default configuration says otherwise"),
    Doubt::Other("the file held something before"),
    Doubt::Other("the pattern matches files"),
    Doubt::Site("has another release of Slurm"),
    Doubt::Other("something outside the script changes a value"),
    Doubt::Other("the path leads to another file than the one in this repository"),
    Doubt::Other("MPI was built without support for Slurm"),
    Doubt::Usually("the path leads to another project's file of that name"),
];

impl Doubts {
    pub const NONE: Doubts = Doubts(0);
    /// A count that the header leaves out is Slurm's default.
    pub const DEFAULT_COUNT: Doubts = Doubts(1);
    /// A total is spread evenly over the nodes.
    pub const EVEN_SPREAD: Doubts = Doubts(1 << 1);
    /// A node that the job holds alone has no more than the job asks for.
    pub const WHOLE_NODE: Doubts = Doubts(1 << 2);
    /// A job that names no partition runs in the default one.
    pub const DEFAULT_PARTITION: Doubts = Doubts(1 << 3);
    /// The user has no default configuration for the launcher.
    pub const LAUNCHER_DEFAULTS: Doubts = Doubts(1 << 4);
    /// A file that the script appends to was not there before.
    pub const NEW_FILE: Doubts = Doubts(1 << 5);
    /// A pattern matches no file, and so stays as it is written.
    pub const NO_MATCH: Doubts = Doubts(1 << 6);
    /// The cluster runs a release of Slurm that has this behaviour.
    pub const RELEASE: Doubts = Doubts(1 << 7);
    /// Stands for each doubt that a full register has no room to name.
    pub const UNNAMED: Doubts = Doubts(1 << 8);
    /// A file of the repository is the one that the job gets, though its path does not lead straight there.
    pub const SAME_FILE: Doubts = Doubts(1 << 9);
    /// MPI joins the tasks that srun starts into one world.
    pub const MPI_FOR_SLURM: Doubts = Doubts(1 << 10);
    /// The same as `SAME_FILE`, where only the file's name speaks for it and its folder speaks against.
    pub const SAME_PROJECT: Doubts = Doubts(1 << 11);

    /// How many bits a set takes. A value's marks use the rest of the word.
    pub const WIDTH: u32 = 42;
    pub const ALL: Doubts = Doubts((1 << Doubts::WIDTH) - 1);

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub const fn overlaps(self, other: Doubts) -> bool {
        self.0 & other.0 != 0
    }

    pub const fn without(self, other: Doubts) -> Doubts {
        Doubts(self.0 & !other.0)
    }

    /// These doubts if `applies`, and otherwise none.
    pub const fn when(self, applies: bool) -> Doubts {
        if applies { self } else { Doubts::NONE }
    }

    pub(crate) const fn bits(self) -> u64 {
        self.0
    }

    pub(crate) const fn from_bits(bits: u64) -> Doubts {
        Doubts(bits & Doubts::ALL.0)
    }
}

impl BitOr for Doubts {
    type Output = Doubts;
    fn bitor(self, other: Doubts) -> Doubts {
        Doubts(self.0 | other.0)
    }
}

impl BitOrAssign for Doubts {
    fn bitor_assign(&mut self, other: Doubts) {
        self.0 |= other.0;
    }
}

impl FromIterator<Doubts> for Doubts {
    fn from_iter<I: IntoIterator<Item = Doubts>>(all: I) -> Doubts {
        all.into_iter().fold(Doubts::NONE, BitOr::bitor)
    }
}

/// The doubts that came up while one job was worked out.
#[derive(Debug, Default)]
pub struct Register(Vec<Doubt>);

impl Register {
    const CAPACITY: usize = Doubts::WIDTH as usize - COMMON.len();

    /// The set that holds just this doubt.
    pub fn add(&mut self, doubt: Doubt) -> Doubts {
        let index = self
            .0
            .iter()
            .position(|known| *known == doubt)
            .unwrap_or(self.0.len());
        if index == Register::CAPACITY {
            return Doubts::UNNAMED;
        }
        if index == self.0.len() {
            self.0.push(doubt);
        }
        Doubts(1 << (COMMON.len() + index))
    }

    /// The members of a set. Those with a place come first, since they say most.
    pub fn members(&self, doubts: Doubts) -> impl Iterator<Item = Doubt> {
        let own = self.0.iter().zip(COMMON.len()..);
        let all = own.chain(COMMON.iter().zip(0..));
        all.filter(move |(_, bit)| doubts.0 >> bit & 1 == 1)
            .map(|(doubt, _)| *doubt)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_register_still_doubts() {
        let mut register = Register::default();
        let unset = |at: usize| Doubt::Unset(Span::new(0, at..at));
        let sets: Vec<_> = (0..100).map(|at| register.add(unset(at))).collect();
        assert_eq!(register.add(unset(3)), sets[3]);
        assert_eq!(
            Vec::from_iter(register.members(sets[3] | Doubts::DEFAULT_COUNT)),
            [unset(3), COMMON[0]]
        );
        assert_eq!(sets[99], Doubts::UNNAMED);
    }
}
