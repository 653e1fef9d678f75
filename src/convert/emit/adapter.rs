//! Writes a plan's adapter in the shortest form that its place allows.

use super::worker;
use crate::convert::adapter::{Adapter, Surroundings, VARIABLE};
use crate::convert::plan::Route;
use crate::convert::words::{Line, Place, Word, line};
use crate::convert::workload::Meaning;

/// The words that go before the worker's own, and any definition that they need.
pub fn write(route: &Route, adapter: &Adapter, place: Place) -> (Line, Option<String>) {
    if takes_assignments(route, place) && adapter.only_sets_variables() {
        let assignment =
            |(name, value): &(&str, String)| Word::text(format!("{name}=")).then(Word::task(value));
        return (adapter.variables.iter().map(assignment).collect(), None);
    }
    let around = Surroundings {
        local_rank: route.to.variable(Meaning::LocalRank).unwrap_or(""),
        program_length: worker::program_length(route),
        is_in_folder: worker::is_in_folder(route),
    };
    let words = [
        line("bash -c"),
        vec![Word::exported(VARIABLE)],
        line("bash"),
    ];
    (words.concat(), Some(adapter.definition(&around)))
}

/// Does the old launcher start a command of a shell that each worker will now run? Assignments can then stand in its place.
/// A program that cannot be read keeps an adapter, by which the way back knows what it was written for.
fn takes_assignments(route: &Route, place: Place) -> bool {
    let (source, call) = (route.source, route.source.call);
    let starts_command = |first: &str| call.text.as_str().starts_with(first);
    !route.to.starts_workers()
        && source.behaviour.is_some()
        && call.context.realm > 0
        && matches!(place, Place::Script(_))
        && source
            .old
            .first()
            .is_some_and(|first| starts_command(first.text()))
}
