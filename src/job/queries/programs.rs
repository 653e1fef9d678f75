//! Questions about what the launches' programs do.

use memchr::memmem;

use crate::job::files::Files;
use crate::job::program::effects::LightningAge;
use crate::job::program::{Behaviour, LIGHTNING};
use crate::job::{Entry, Job, Launch};
use crate::shell::Arg;
use crate::slurm::Count;
use crate::text::source::{SourceFile, Span};
use crate::tools::python::{OLD_LIGHTNING_WORDS, SPREADING_WORDS, TRAINER_WORDS, is_chore};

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

    /// The program's files that were opened, with their numbers.
    pub fn python_files(&self) -> impl Iterator<Item = (u32, &SourceFile<'a>)> {
        (0..)
            .zip(&self.files)
            .skip(1)
            .filter(|(_, file)| file.name.ends_with(".py"))
    }

    pub fn python_mentions(&self, text: &str) -> bool {
        self.python_places(text).next().is_some()
    }

    /// Each place where the program's files hold this text.
    pub fn python_places(&self, text: &str) -> impl Iterator<Item = Span> {
        self.python_files().flat_map(move |(number, file)| {
            let starts = memmem::find_iter(file.text.as_bytes(), text);
            starts.map(move |at| Span::new(number, at..at + text.len()))
        })
    }

    /// The lines of those places.
    pub fn python_lines(&self, text: &str) -> impl Iterator<Item = &str> {
        let mut lines: Vec<_> = (self.python_places(text))
            .map(|place| (place.file, self.file(place).line_of(place.start as usize)))
            .collect();
        lines.dedup();
        (lines.into_iter()).map(|(file, line)| self.files[file as usize].line(line))
    }

    /// The repository's files, for a search that opens none of them for the job.
    pub fn repository_files(&self) -> Files<'a> {
        Files::new(self.arena, SourceFile::new("", ""), self.subject.repository)
    }

    /// Do the program's calls, its words, its settings or its requirements rule out Lightning 2?
    pub fn needs_old_lightning(&self, launch: &Launch<'a>) -> bool {
        let calls_old = |own: &Behaviour| own.first().lightning_age == LightningAge::Old;
        let is_held_back = || {
            self.behaviour(launch).is_some_and(calls_old)
                || self.settings(launch).get("trainer.gpus").is_some()
                || self
                    .repository_files()
                    .requires_older(&LIGHTNING, [2, 0, 0])
        };
        OLD_LIGHTNING_WORDS
            .iter()
            .any(|word| self.python_mentions(word))
            || self.python_mentions("lightning") && is_held_back()
    }

    /// Does a node's only worker seem to spread its work over the GPUs?
    pub fn spreads_work(&self, launch: &Launch, workers: Count) -> bool {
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
