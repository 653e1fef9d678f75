//! What the text of a repository shows of a program that cannot be followed to its process group.

use super::program;
use crate::convert::workload::Variable;
use crate::job::Job;
use crate::job::files::Files;
use crate::text::source::SourceFile;

/// Code, and the configuration that may name a variable or a class for it.
const ENDINGS: [&str; 3] = [".py", ".yaml", ".yml"];
/// A repository with more such files is not searched, and its program counts as unseen.
const MAX_FILES: usize = 2000;
const LIGHTNING: [&str; 3] = ["lightning", "pytorch-lightning", "pytorch_lightning"];
/// A program with one of these does not leave the forming of its group to Lightning.
const OWN_SET_UP: [&str; 4] = ["init_process_group", "MASTER_PORT", "tcp://", "TCPStore"];

pub struct Outline {
    /// The launchers' variables that any file names.
    named: Vec<&'static str>,
    /// Lightning alone sets its workers up, from whichever launcher it finds.
    pub leaves_it_to_lightning: bool,
}

impl Outline {
    pub fn read(job: &Job) -> Option<Outline> {
        let files = repository(job);
        let paths = files.paths_ending_in(&ENDINGS);
        if !(1..=MAX_FILES).contains(&paths.len()) {
            return None;
        }
        let (mut named, mut has_plugin) = (Vec::new(), false);
        let listed = paths.into_iter().filter_map(|path| files.peek(path));
        // A file that git does not track yet is not listed.
        let opened = job.files[1..].iter().map(|file| &file.text[..]);
        for text in listed.map(|file| file.text()).chain(opened) {
            let has = |word: &str| memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some();
            if ["SLURM_", "RANK", "_SIZE", "TORCHELASTIC_"]
                .into_iter()
                .any(has)
            {
                named.extend(Variable::all().map(|own| own.name).filter(|name| has(name)));
            }
            has_plugin |= has("Environment") && program::RANK_READERS.into_iter().any(has);
        }
        let uses_lightning = ["import lightning", "from lightning", "pytorch_lightning"]
            .iter()
            .any(|import| program::mentions(job, import))
            && ["trainer.fit(", "trainer.test(", "trainer.predict("]
                .iter()
                .any(|call| program::mentions(job, call));
        let has_own_set_up = OWN_SET_UP.iter().any(|word| program::mentions(job, word));
        Some(Outline {
            named,
            leaves_it_to_lightning: uses_lightning
                && !has_plugin
                && !has_own_set_up
                && !has_old_lightning(job),
        })
    }

    pub fn names(&self, variable: &str) -> bool {
        self.named.contains(&variable)
    }
}

/// Before 2.0, Lightning goes by Slurm's variables even under a launcher.
pub fn has_old_lightning(job: &Job) -> bool {
    program::mentions(job, "lightning") && repository(job).requires_older(&LIGHTNING, 2)
}

fn repository<'a>(job: &Job<'a>) -> Files<'a> {
    Files::new(job.arena, SourceFile::new("", ""), job.subject.repository)
}
