//! A shell script that jobs source or run. Its tree outlives any one job, so it has an arena of its own.

use std::sync::Arc;

use bumpalo::Bump;
use self_cell::{MutBorrow, self_cell};

use crate::doubt::Doubts;
use crate::shell::syntax::Code;
use crate::shell::{Input, Kind, Marks, Part, Value};
use crate::text::source::Span;

/// What a job decides about a file's tree: the number of the file in its spans, and the doubts on its words.
pub(super) type Reading = (u32, Doubts);

pub(super) fn input<'a>(
    arena: &'a Bump,
    text: &'a str,
    (number, doubts): Reading,
) -> &'a Input<'a> {
    let whole = Part::new(Kind::Written, text, Span::new(number, 0..text.len()));
    Input::new(
        arena,
        Value::of(arena, whole.marked(Marks::doubted(doubts))),
    )
}

self_cell!(
    pub(super) struct Shared {
        owner: (Arc<str>, MutBorrow<Bump>),
        #[covariant]
        dependent: Code,
    }
);

impl Shared {
    /// Gives the bytes that it takes too.
    pub fn parse(text: Arc<str>, reading: Reading) -> (Shared, usize) {
        let mut bytes = 0;
        let shared = Shared::new((text, MutBorrow::new(Bump::new())), |(text, arena)| {
            let arena = &*arena.borrow_mut();
            let code = Code::parse(arena, input(arena, text, reading), Default::default());
            bytes = arena.allocated_bytes();
            code
        });
        (shared, bytes)
    }
}
