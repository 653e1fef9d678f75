//! Questions about a program's settings, and the framework that reads them.

use crate::job::model::{Settings, Training};
use crate::job::{Job, Launch};
use crate::shell::base_name;
use crate::slurm::Count;
use crate::tools::trainers::{DEEPSPEED, TRAINERS, Trainer, Workers};

/// A program with an option like these splits its model in some way of its own.
const SPLIT_HINTS: [&str; 5] = ["parallel", "stages", "mp_size", "tp_size", "sp_size"];

/// How the names of training programs and their options start.
const TRAINING_HINTS: [&str; 8] = [
    "train", "pretrain", "finetun", "ddp", "fsdp", "lr", "epochs", "learning",
];

impl<'a> Job<'a> {
    pub fn settings(&self, launch: &Launch<'a>) -> Settings<'a> {
        Settings::new(self.arena, launch, launch.inputs.configurations)
    }

    /// Each launch whose program uses a framework. One that also hands a file to DeepSpeed comes twice, DeepSpeed last.
    pub fn trainings(&self) -> impl Iterator<Item = (&Launch<'a>, &Training<'a>)> {
        self.trainings
            .iter()
            .map(|(index, training)| (&self.launches[*index], training))
    }

    /// The number of nodes that a Python program is told of.
    pub fn nodes_told(&self, launch: &Launch<'a>) -> Option<Count> {
        // In a file, a bare `num_nodes` is as likely to be the size of a graph.
        let option = || Settings::new(self.arena, launch, &[]).count(&["num_nodes"]);
        let told = || {
            self.settings(launch)
                .count(&["trainer.num_nodes", "fabric.num_nodes"])
                .or(option())
        };
        launch.program.is_python().then(told)?.count()
    }

    /// Does its program form a process group, or do its words or its variables suggest so?
    pub fn seems_to_train(&self, launch: &Launch<'a>) -> bool {
        let mut names = launch
            .program
            .words
            .iter()
            .flat_map(|word| word.text().split(|c: char| !c.is_alphanumeric()));
        let is_hint = |name: &str| TRAINING_HINTS.iter().any(|hint| name.starts_with(hint));
        let forms_group = || {
            self.behaviour(launch)
                .is_some_and(|behaviour| !behaviour.first().groups.is_empty())
        };
        launch.program.is_python()
            && (names.any(is_hint)
                || launch.environment.get("MASTER_ADDR").is_some()
                || forms_group())
    }

    pub fn global_batch(&self, launch: &Launch<'a>) -> Option<Count> {
        self.trainings_of(launch)
            .iter()
            .find_map(Training::global_batch)
    }

    pub(in crate::job) fn find_trainings(&self) -> Vec<(usize, Training<'a>)> {
        let of = |(index, launch)| std::iter::repeat(index).zip(self.trainings_of(launch));
        self.launches.iter().enumerate().flat_map(of).collect()
    }

    fn trainings_of(&self, launch: &Launch<'a>) -> Vec<Training<'a>> {
        if launch.is_housekeeping() {
            return Vec::new();
        }
        let (settings, entry) = (
            self.settings(launch),
            base_name(launch.program.entry_word().map_or("", |word| word.text())),
        );
        let is_own = |trainer: &Trainer| {
            let is_start = |start: &&str| {
                start.as_bytes().first() == entry.as_bytes().first() && entry.starts_with(start)
            };
            trainer.programs.iter().any(is_start)
        };
        let has_signs = |trainer: &Trainer| settings.has_any(trainer.signs);
        // A server needs no sign. Any other program may be named like a framework's by chance.
        let own = TRAINERS.iter().find(|trainer| {
            is_own(trainer) && (trainer.workers == Workers::Own || has_signs(trainer))
        });
        let trainer = own.or_else(|| {
            TRAINERS
                .iter()
                .find(|trainer| has_signs(trainer) || !trainer.has_recipes && is_own(trainer))
        });
        if trainer.is_none() && launch.inputs.configurations.is_empty() {
            return Vec::new();
        }
        let main = trainer.map(|trainer| Training::new(trainer, settings, launch, is_own(trainer)));
        let deepspeed = settings
            .of_deepspeed()
            .files()
            .any(|file| file.data.is_ok())
            .then(|| {
                let mut own = Training::new(&DEEPSPEED, settings.of_deepspeed(), launch, false);
                let hints = |word: &str| {
                    word.starts_with('-')
                        && SPLIT_HINTS
                            .iter()
                            .any(|hint| word.replace('-', "_").contains(hint))
                };
                match main.filter(|main| !main.trainer.meshes.is_empty()) {
                    Some(main) => {
                        (own.replicas, own.unseen) =
                            (main.replicas.filter(|_| own.workers.is_some()), main.unseen)
                    }
                    None if launch.program.words.iter().any(|word| hints(word.text())) => {
                        own.replicas = None
                    }
                    None => {}
                }
                own
            });
        main.into_iter().chain(deepspeed).collect()
    }
}
