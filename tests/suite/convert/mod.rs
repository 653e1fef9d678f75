//! `convert`.

mod declined;
mod kept;
mod launcher;
mod output;
mod programs;
mod resize;
mod resized_programs;
mod spec;
