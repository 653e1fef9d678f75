//! Questions about what the launches' programs do.

use crate::job::program::Behaviour;
use crate::job::{Entry, Job, Launch};
use crate::shell::Arg;
use crate::slurm::Count;
use crate::text::source::Span;
use crate::tools::python::{SPREADING_WORDS, TRAINER_WORDS, is_chore};

impl<'a> Job<'a> {
    /// The launches whose Python program was read, with what it does.
    pub fn behaviours(&self) -> impl Iterator<Item = (&Launch<'a>, &Behaviour<'a>)> {
        self.behaviours
            .iter()
            .map(|(launch, behaviour)| (&self.launches[*launch], behaviour))
    }

    /// Is a program that runs with no launcher seen to make no use of this variable?
    pub fn ignores(&self, launch: &Launch, name: &str) -> bool {
        launch.launcher.is_none()
            && self
                .behaviour(launch)
                .is_some_and(|behaviour| behaviour.ignores(name))
    }

    /// The words that name the Python programs which were not found, where nothing else says so.
    pub fn unread_programs(&self) -> impl Iterator<Item = Arg<'a>> {
        let unread = self
            .launches
            .iter()
            .filter(|launch| launch.inputs.entry.is_none() && launch.unchecked.is_empty());
        let mut seen = rustc_hash::FxHashSet::default();
        unread
            .filter_map(|launch| match launch.program.entry {
                Entry::Script(word) => Some(word),
                Entry::Module(word) if !is_chore(word.text()) => Some(word),
                _ => None,
            })
            // A loop names its program once.
            .filter(move |word| seen.insert(word.word))
    }

    /// Does the launch's Python file hold one of these? `None` if it was not found.
    fn entry_has_any(&self, launch: &Launch, words: &[&str]) -> Option<bool> {
        let text = self.subject.repository?.text(launch.inputs.entry?.path)?;
        Some(words.iter().any(|word| text.contains(word)))
    }

    /// May the program hand the setting at this place to a trainer? Programs that only evaluate often share their
    /// configuration with the one that trains.
    pub fn may_build_trainer(&self, launch: &Launch, setting: Span) -> bool {
        let is_seen = |behaviour: &Behaviour| behaviour.first().lightning.is_some();
        setting.in_script()
            || self.behaviour(launch).is_some_and(is_seen)
            || self.entry_has_any(launch, &TRAINER_WORDS) != Some(false)
    }

    /// Does a node's only worker seem to spread one model over its GPUs?
    pub fn spreads_model(&self, launch: &Launch, workers: Count) -> bool {
        workers.n == 1 && self.entry_has_any(launch, &SPREADING_WORDS) == Some(true)
    }

    /// In a loop, the first turn's stands for the others.
    pub fn behaviour(&self, launch: &Launch) -> Option<&Behaviour<'a>> {
        let (entry, call) = (
            launch.inputs.entry?.path,
            self.call(launch.program_call).span(),
        );
        let is_same = |own: &Launch| self.call(own.program_call).span() == call;
        self.behaviours()
            .find(|(own, behaviour)| behaviour.entry == entry && is_same(own))
            .map(|found| found.1)
    }
}
