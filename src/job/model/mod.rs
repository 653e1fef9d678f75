//! What a job does, as plain types. `trace` builds them, and everything else reads them.

mod environment;
mod inputs;
mod launch;
mod launcher;
pub mod marks;
mod program;
mod settings;
mod step;
mod submission;
mod training;
mod wrapper;

pub use environment::Environment;
pub use inputs::{Configuration, Inputs, Named, Outcome, Purpose, RefusedOverride, ToolScript};
pub use launch::{Launch, Tasks, Unchecked};
pub use launcher::{Backend, Given, Launcher, Reach, Refusal, Rendezvous};
pub use program::{Entry, Program};
pub use settings::{Setting, Settings};
pub use step::{Starter, Step};
pub use submission::{Submission, Submitted};
pub use training::Training;
pub use wrapper::Wrapper;

use crate::doubt::Doubts;
use crate::text::source::Span;

/// Something that was worked out, with the place that it comes from and what it rests on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Fact<T> {
    pub value: T,
    pub span: Span,
    pub doubts: Doubts,
}
