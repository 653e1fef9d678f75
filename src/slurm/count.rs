//! Counts: numbers that know where they were written, and how sure they are.

use crate::doubt::Doubts;
use crate::shell::Value;
use crate::shell::options::Setting;
use crate::text::source::Span;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Count {
    pub n: u64,
    /// The option or the assignment that it comes from.
    pub span: Span,
    pub doubts: Doubts,
}

impl Count {
    pub const fn new(n: u64, span: Span) -> Count {
        Count {
            n,
            span,
            doubts: Doubts::NONE,
        }
    }

    /// A number that is written nowhere.
    pub const fn fixed(n: u64) -> Count {
        Count::new(n, Span::NOWHERE)
    }

    /// Reads an option's value with `parse`.
    pub fn read(setting: &Setting, parse: impl FnOnce(&str) -> Option<u64>) -> Option<Count> {
        Count::of(setting.value(), setting.span(), parse)
    }

    pub fn of(value: Value, span: Span, parse: impl FnOnce(&str) -> Option<u64>) -> Option<Count> {
        Some(Count {
            n: parse(value.known()?)?,
            span,
            doubts: value.doubts(),
        })
    }

    pub fn is_sure(self) -> bool {
        self.doubts.is_empty()
    }

    pub fn given(self, doubts: Doubts) -> Count {
        Count {
            doubts: self.doubts | doubts,
            ..self
        }
    }

    pub fn times(self, other: Count) -> Count {
        self.with(other, self.n.saturating_mul(other.n))
    }

    /// The quotient, if it is exact.
    pub fn per(self, other: Count) -> Option<Count> {
        (other.n > 0 && self.n.is_multiple_of(other.n)).then(|| self.with(other, self.n / other.n))
    }

    /// The quotient, rounded up: the nodes that tasks fill, or the tasks on the fullest node.
    pub fn per_rounded_up(self, other: Count) -> Count {
        self.with(other, self.n.div_ceil(other.n.max(1)))
    }

    /// A number `n` that was worked out from this count and `other`.
    pub fn with(self, other: Count, n: u64) -> Count {
        Count {
            n,
            span: self.span.or(other.span),
            doubts: self.doubts | other.doubts,
        }
    }
}
