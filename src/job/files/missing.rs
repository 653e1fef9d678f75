//! Whether a file that was not found should have been there.
//!
//! Jobs name many files that a repository does not hold: those of other projects, those that the user supplies, and
//! those that the job makes. So a file is called missing only on evidence.

use super::place::{Place, joined, parent};
use super::{Files, Found, Repository, Route};
use crate::shell::eval::Call;
use crate::shell::{Arg, Marks, Value};
use crate::text::bytes::Stems;
use crate::text::suggest;

/// Evidence is sought for this many files of one job, since each costs a look at every call before it.
const MAX_SOUGHT: usize = 32;

/// Words by which an example tells its reader to put a name of their own.
static STAND_INS: Stems = Stems::new(&[
    "your", "my_", "my-", "myscript", "myprog", "mycode", "path/to", "path_to", "xxx", "...", "<",
    "{",
]);

/// Files that many a project has, whatever its jobs run and read.
const PROJECT_FILES: [&str; 9] = [
    "setup",
    "conftest",
    "pyproject",
    "environment",
    "env",
    "mkdocs",
    "package",
    "docker-compose",
    "cluster",
];

/// Words in the name of a file that is there to be copied.
const MODELS: [&str; 4] = ["example", "template", "sample", "ipynb"];

/// What the job does with a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// It is executed, so it needs the permission and a first line that names its interpreter.
    Command,
    /// An interpreter reads it.
    Script,
    /// `python -m` runs it.
    Module,
    Sourced,
    /// A launcher reads it, by its path and as it stands.
    LauncherConfiguration,
    /// The program reads it, in whatever way it likes.
    Configuration,
}

/// A file that a job names, and that its path does not lead straight to.
pub struct Sought<'s, 'a> {
    pub role: Role,
    pub path: Value<'a>,
    pub folder: Value<'a>,
    /// The calls that had ended before the one that names it began.
    pub earlier: &'s dyn Fn() -> Vec<&'s Call<'a>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Evidence {
    /// Its folder has a file of nearly that name.
    NearName,
    /// Another folder has a file of that name.
    Namesake,
    /// Its folder has other files of its kind.
    Siblings,
    /// The repository has the folder that the path names, and it is a program that is not in it.
    Folder,
}

#[derive(Debug, Clone, Copy)]
pub struct Missing<'a> {
    pub evidence: Evidence,
    /// The file or folder that is the evidence, from the top of the repository.
    pub other: &'a str,
    /// The path starts outside the repository, and may be that of another project.
    pub is_foreign: bool,
}

fn ending(name: &str) -> &str {
    name.rsplit_once('.').map_or(
        "",
        |(_, ending)| if ending == "yml" { "yaml" } else { ending },
    )
}

fn stem(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

impl<'a> Files<'a> {
    /// `found` is what was taken for the file, if anything.
    pub fn missing(
        &mut self,
        sought: &Sought<'_, 'a>,
        found: Option<Found<'a>>,
    ) -> Option<Missing<'a>> {
        let (
            &Sought {
                role, path, folder, ..
            },
            repository,
        ) = (sought, self.repository?);
        let place = Place::of(path, folder)?;
        let name = place.name()?;
        // A script at the top is submitted from there, so a file that lies further down has moved.
        let has_moved = |found: Found| {
            let is_plain = place.is_relative && place.up == 0 && role != Role::Configuration;
            found.route == Route::Searched && is_plain && repository.script_folder() == Some("")
        };
        let is_vague = (path.marks() | folder.marks()).any(Marks::PICKED | Marks::OWN_PATH)
            || name.contains(['*', '?']);
        if is_vague
            || !found.is_none_or(has_moved)
            || ending(name).is_empty()
            || STAND_INS.any_in(place.path())
        {
            return None;
        }
        let (folders, is_settled) = self.folders_of(repository, &place);
        let earlier = self.unless_accounted_for(sought, &folders, name)?;
        // `source` looks for a bare name on PATH first.
        let is_on_path = role == Role::Sourced && !path.text.contains('/');
        let own_folder = || {
            let is_named = role == Role::Script && place.depth > 1;
            let folder = folders
                .iter()
                .find(|folder| is_named && !repository.names_in(folder).is_empty())?;
            Some((Evidence::Folder, &*self.arena.alloc_str(folder)))
        };
        let (evidence, other) = match evidence_in(repository, &folders, name) {
            Some((Evidence::NearName, other)) => (Evidence::NearName, other),
            _ if !is_settled || is_on_path || earlier.iter().any(|call| fetches_files(call)) => {
                return None;
            }
            siblings => match namesake(repository, &place, role) {
                Namesake::MayBeIt => return None,
                Namesake::One(other) => (Evidence::Namesake, other),
                Namesake::NoneOrMany => siblings.or_else(own_folder)?,
            },
        };
        Some(Missing {
            evidence,
            other,
            is_foreign: !place.is_relative,
        })
    }

    /// A module is missing from a package that the repository holds.
    pub fn missing_module(
        &mut self,
        sought: &Sought<'_, 'a>,
        python_path: Option<Value<'a>>,
    ) -> Option<Missing<'a>> {
        let (package, name) = sought
            .path
            .known()
            .filter(|name| !STAND_INS.any_in(name))?
            .rsplit_once('.')?;
        let found = self.find_module(&format!("{package}.__init__"), sought.folder, python_path)?;
        let (repository, home, file) = (
            self.repository?,
            [parent(found.path).into()],
            format!("{name}.py"),
        );
        self.unless_accounted_for(sought, &home, &file)
            .filter(|_| !repository.may_lack(&joined(&home[0], name)))?;
        let (evidence, other) = evidence_in(repository, &home, &file)?;
        Some(Missing {
            evidence,
            other,
            is_foreign: !found.route.is_sure(),
        })
    }

    /// The earlier calls, unless something explains why none of these folders has the file.
    fn unless_accounted_for<'s>(
        &mut self,
        sought: &Sought<'s, 'a>,
        folders: &[String],
        name: &str,
    ) -> Option<Vec<&'s Call<'a>>> {
        self.sought += 1;
        let repository = self.repository.filter(|_| self.sought <= MAX_SOUGHT)?;
        // `run.yaml.tpl` or `run.example.yaml` is there for the user to make `run.yaml` from.
        let stem = stem(name);
        let is_model = |other: &String| {
            let rest = other.strip_prefix(stem).unwrap_or("");
            let is_form = other
                .strip_prefix(name)
                .is_some_and(|ending| ending.starts_with('.'));
            is_form
                || rest.starts_with(['.', '_', '-'])
                    && MODELS.iter().any(|hint| rest.contains(hint))
        };
        let explains = |folder: &String| {
            repository.may_lack(&joined(folder, name))
                || repository.names_in(folder).iter().any(is_model)
        };
        if folders.iter().any(explains) {
            return None;
        }
        Some((sought.earlier)()).filter(|earlier| !earlier.iter().any(|call| may_make(call, name)))
    }

    /// The folders of the repository that may be meant, and whether the path is known to lead into the repository at all.
    fn folders_of(&self, repository: &Repository, place: &Place) -> (Vec<String>, bool) {
        let mut folder = place.clone();
        folder.pop();
        if place.is_relative {
            let folders: Vec<_> = repository
                .bases()
                .filter_map(|base| folder.below(base))
                .collect();
            return (folders, true);
        }
        // Another file of this job has shown where the author's checkout lies.
        let mut checkouts = self.checkouts.iter();
        if let Some(inside) =
            checkouts.find_map(|(start, base)| Some(joined(base, folder.after(start)?)))
        {
            return (vec![inside], true);
        }
        let homes = |length: usize| {
            let tail = folder.tail(length);
            repository.bases().map(move |base| joined(base, tail))
        };
        // Two names in a row are no chance.
        let mut long = (2..=folder.depth).rev().flat_map(homes);
        match long.find(|home| !repository.names_in(home).is_empty()) {
            Some(home) => (vec![home], true),
            None => (homes(1).chain(homes(0)).collect(), false),
        }
    }
}

/// The nearest name in any of the folders, or else some file with the same ending.
fn evidence_in<'r>(
    repository: &'r Repository,
    folders: &[String],
    name: &str,
) -> Option<(Evidence, &'r str)> {
    let mut sibling = None;
    for folder in folders {
        let all = repository.names_in(folder);
        let is_alike =
            |other: &&String| ending(other) == ending(name) && !other.starts_with(['_', '.']);
        let names: Vec<_> = all.iter().filter(is_alike).collect();
        let visible = |other: &str| Some(repository.file(&joined(folder, other))?.path());
        // The ending is the same in all, and must not make short names look alike.
        let near = suggest::nearest(stem(name), names.iter().map(|other| stem(other)));
        let near = names
            .iter()
            .find(|other| other.eq_ignore_ascii_case(name) || Some(stem(other)) == near);
        if let Some(path) = near.and_then(|near| visible(near)) {
            return Some((Evidence::NearName, path));
        }
        let mut others = names
            .iter()
            .filter(|other| !PROJECT_FILES.contains(&stem(other)))
            .filter_map(|other| visible(other));
        sibling = sibling.or_else(|| others.find(|path| !repository.is_script(path)));
    }
    Some((Evidence::Siblings, sibling?))
}

/// The files of the same name in other folders.
enum Namesake<'r> {
    /// One of them may well be the file that the job gets.
    MayBeIt,
    One(&'r str),
    NoneOrMany,
}

fn namesake<'r>(repository: &'r Repository, place: &Place, role: Role) -> Namesake<'r> {
    let mut namesakes = repository.namesakes(place.tail(1));
    namesakes.retain(|path| repository.file(path).is_some());
    // The job may be submitted from another folder, and a program may look for its configuration in one.
    let whole = format!("/{}", place.path());
    let is_open = role == Role::Configuration
        || repository.script_folder() != Some("")
        || namesakes.len() > 1;
    match namesakes[..] {
        _ if is_open && namesakes.iter().any(|path| path.ends_with(&whole)) => Namesake::MayBeIt,
        [other] => Namesake::One(other),
        _ => Namesake::NoneOrMany,
    }
}

/// Does the call test for the file, or name it or what it could be made from, as `trial.ipynb` is for `trial.py`?
fn may_make(call: &Call, name: &str) -> bool {
    let stem = stem(name);
    let is_named = |arg: &Arg| {
        let start = arg
            .text()
            .bytes()
            .rposition(|byte| matches!(byte, b'=' | b'/'));
        let given = &arg.text()[start.map_or(0, |at| at + 1)..];
        given == name
            || given
                .strip_prefix(stem)
                .is_some_and(|rest| rest.starts_with('.'))
    };
    !matches!(call.name(), "echo" | "printf" | "eval" | "exec") && call.args.iter().any(is_named)
}

/// Does the call bring files that it does not name?
fn fetches_files(call: &Call) -> bool {
    match call.name() {
        "git" => matches!(
            call.arg(1),
            "clone" | "pull" | "checkout" | "switch" | "submodule"
        ),
        name => matches!(
            name,
            "tar" | "unzip" | "rsync" | "cp" | "ln" | "wget" | "curl" | "make" | "cmake" | "sbcast"
        ),
    }
}
