//! `convert`.

mod accelerate;
mod declined;
mod declined_programs;
mod kept;
mod launcher;
mod output;
mod programs;
mod prose;
mod rank_argument;
mod resize;
mod resized_programs;
mod spec;
mod unfollowed_programs;
