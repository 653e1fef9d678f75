//! What the text of a repository shows of the parts of a program that were not followed.

use memchr::memmem::{self, Finder};

use super::program;
use crate::convert::workload::Variable;
use crate::job::{Job, Launch};
use crate::python::MAX_UNUSED_MODULES;

/// A repository with more to search than this is not searched, and its program counts as unseen.
const MAX_FILES: usize = 2000;
const MAX_BYTES: usize = 16 << 20;
const WORLD: &str = "MPI.COMM_WORLD";

/// Libraries that count the workers by the step's variables, and not by `SLURM_NTASKS`.
const STEP_READERS: [&str; 2] = ["idr_torch", "SlurmClusterResolver"];

/// Calls that load a module by a name which a configuration gives.
const LOADERS: [&str; 3] = ["instantiate(", "import_module(", "LightningCLI"];

#[derive(Clone)]
pub struct Outline {
    named: Vec<&'static str>,
    /// Lightning alone sets its workers up, from whichever launcher it finds.
    pub leaves_it_to_lightning: bool,
    /// Lightning chooses the port, and every release of it takes a `MASTER_PORT` that is set.
    pub leaves_port_to_lightning: bool,
    /// A module of the repository joins MPI's world as soon as it is imported.
    pub joins_mpi: bool,
}

impl Outline {
    pub fn read<'a>(job: &Job<'a>, launch: &Launch<'a>) -> Option<Outline> {
        let mentions_any = |words: &[&str]| words.iter().any(|word| job.python_mentions(word));
        let leaves_port_to_lightning =
            mentions_any(&["import lightning", "from lightning", "pytorch_lightning"])
                && !mentions_any(&program::OWN_ADDRESS);
        let may_leave_it = leaves_port_to_lightning
            && mentions_any(&["trainer.fit(", "trainer.test(", "trainer.predict("])
            && !job.python_mentions("init_process_group")
            && !job.needs_old_lightning(launch);
        // A configuration may give Lightning a plug-in that reads Slurm's variables.
        let endings: &[&str] = if may_leave_it {
            &[".py", ".yaml", ".yml"]
        } else {
            &[".py"]
        };
        // A file that git does not track yet is not listed.
        let opened = job.files[1..].iter().map(|file| &file.text[..]);
        let (mut named, mut has_plugin, mut joins_mpi) = (Vec::new(), false, false);
        let (plugin, world) = (Finder::new("Environment"), Finder::new(WORLD));
        for text in texts(job, endings)?.into_iter().chain(opened) {
            named.extend(variables_in(text));
            let joins = |line: &str| line.starts_with(char::is_alphabetic) && line.contains(WORLD);
            joins_mpi |= world.find(text.as_bytes()).is_some()
                && !text.contains("__main__")
                && text.lines().any(joins);
            has_plugin |= plugin.find(text.as_bytes()).is_some()
                && program::RANK_READERS.iter().any(|name| text.contains(name));
        }
        Some(Outline {
            named,
            leaves_it_to_lightning: may_leave_it && !has_plugin,
            leaves_port_to_lightning,
            joins_mpi,
        })
    }

    pub fn names(&self, variable: &str) -> bool {
        self.named.contains(&variable)
    }
}

/// May a program load a module of its repository that was not read?
pub fn has_unread_modules(job: &Job) -> bool {
    job.python_files().count() >= MAX_UNUSED_MODULES
        || LOADERS.iter().any(|call| program::has_code(job, call))
}

/// The variables that are named by a program's configuration, or by a module that it may load although it was not read.
pub fn named_beside(job: &Job) -> Vec<&'static str> {
    let modules = has_unread_modules(job)
        .then(|| texts(job, &[".py"]))
        .flatten();
    let is_unread = |text: &&str| is_unread_module(job, text);
    let configurations = job.files[1..].iter().map(|file| &file.text[..]);
    (modules.into_iter().flatten().filter(is_unread))
        .chain(
            configurations
                .filter(|text| text.contains("env:"))
                .filter(is_unread),
        )
        .flat_map(variables_in)
        .collect()
}

/// May a module that was not read hold this?
pub fn is_beside(job: &Job, word: &str) -> bool {
    let has_it = |text: &&str| text.contains(word) && is_unread_module(job, text);
    texts(job, &[".py"]).is_none_or(|all| all.iter().any(has_it))
}

fn is_unread_module(job: &Job, text: &str) -> bool {
    job.python_files().all(|(_, file)| file.text != text) && !text.contains("__main__")
}

/// The repository's files with these endings, unless there are none or too many.
fn texts<'a>(job: &Job<'a>, endings: &[&str]) -> Option<Vec<&'a str>> {
    let files = job.repository_files();
    let paths = files.paths_ending_in(endings);
    if !(1..=MAX_FILES).contains(&paths.len()) {
        return None;
    }
    let mut left = MAX_BYTES;
    let read = paths.into_iter().filter_map(|path| files.peek(path));
    read.map(|file| {
        left = left.checked_sub(file.text().len())?;
        Some(file.text())
    })
    .collect()
}

/// The launchers' variables that a file names which reads the environment, or that a library of its reads.
fn variables_in(text: &str) -> impl Iterator<Item = &'static str> {
    let has = |word: &&str| memmem::find(text.as_bytes(), word.as_bytes()).is_some();
    let (reads, counts_step) = (
        ["environ", "getenv", "env:"].iter().any(has),
        STEP_READERS.iter().any(has),
    );
    let names_any = reads && ["RANK", "SIZE", "SLURM_", "TORCHELASTIC_"].iter().any(has);
    Variable::all()
        .filter(move |own| names_any && has(&own.name) || counts_step && own.counts_step())
        .map(|own| own.name)
}
