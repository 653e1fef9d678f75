//! Facts about how a value came to be.

use std::ops::{BitOr, BitOrAssign};

use super::Arg;

/// Whatever is computed from a part inherits its marks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Marks(u32);

impl Marks {
    pub const NONE: Marks = Marks(0);
    /// True unless something unseen changes it: a default, or a value from before a file that was not followed.
    pub const ASSUMED: Marks = Marks(1);
    /// One of several possibilities, picked so that a plan can be drawn. Never the ground of a finding.
    pub const PICKED: Marks = Marks(1 << 1);
    /// Comes from a variable that the script never sets.
    pub const INHERITED: Marks = Marks(1 << 2);
    /// May stand for any number of words, or none.
    pub const LOOSE: Marks = Marks(1 << 3);
    /// Comes from `$0` or `BASH_SOURCE` of the outermost script.
    pub const OWN_PATH: Marks = Marks(1 << 4);

    /// The default in `${name:-word}`, which the caller may override.
    pub const DEFAULT: Marks = Marks(1 << 5);

    /// Either of these keeps a value from being the ground of an error.
    pub const UNSURE: Marks = Marks::ASSUMED.with(Marks::PICKED);

    /// All the marks of a command's words.
    pub fn of(args: &[Arg]) -> Marks {
        args.iter().fold(Marks::NONE, |marks, arg| marks | arg.value.marks())
    }

    /// A mark whose meaning is the host's business.
    pub const fn host(index: u32) -> Marks {
        Marks(1 << (8 + index))
    }

    pub const fn with(self, other: Marks) -> Marks {
        Marks(self.0 | other.0)
    }

    pub const fn without(self, other: Marks) -> Marks {
        Marks(self.0 & !other.0)
    }

    pub const fn only(self, other: Marks) -> Marks {
        Marks(self.0 & other.0)
    }

    pub const fn any(self, other: Marks) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Marks {
    type Output = Marks;
    fn bitor(self, other: Marks) -> Marks {
        self.with(other)
    }
}

impl BitOrAssign for Marks {
    fn bitor_assign(&mut self, other: Marks) {
        *self = self.with(other);
    }
}
