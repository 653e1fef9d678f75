//! The files from which Hydra composes a program's configuration.

use super::{JobShell, note, working_folder};
use crate::job::files::place::{Place, joined, parent};
use crate::job::files::{Data, Found, Role, Unread};
use crate::job::model::{Configuration, Outcome, Program, Purpose};
use crate::shell::{Arg, Marks, Value};
use crate::text::data::Format;

/// A composition of more files than these is left unfinished. A list of defaults may name itself.
const MAX_FILES: usize = 48;

/// Hydra's own decorator, and NeMo's around it.
const DECORATORS: [&str; 2] = ["@hydra.main(", "@hydra_runner("];

/// Words with which a program adds to its configuration in code, or changes its command line before Hydra sees it.
const OWN_WAYS: [&str; 6] = [
    "ConfigStore",
    ".store(",
    "schema=",
    "register_config",
    "sys.argv",
    "SearchPath",
];

/// An `override` changes a choice that was made before it, and the new file may hold another.
const MAX_PASSES: usize = 3;

pub(super) struct Composition<'a> {
    /// The folder of the first file, from the top of the repository.
    pub folder: String,
    pub entry: Found<'a>,
    /// In the order in which they apply. One that could not be read stands for all that are left out.
    pub layers: Vec<Configuration<'a>>,
    /// The program runs once, with nothing but these files and its command line.
    pub is_plain: bool,
}

pub(super) fn compose<'a>(
    shell: &mut JobShell<'a>,
    entry: Found<'a>,
    program: Program<'a>,
) -> Option<Composition<'a>> {
    let (folder, name, word) = primary(shell, entry, program)?;
    let given = program.args.iter().filter_map(|arg| choice_in(shell, arg));
    let mut composer = Composer {
        choices: given.collect(),
        overrides: Vec::new(),
        shell,
        folder,
        entry,
        word,
        layers: Vec::new(),
        read: 0,
    };
    let is_unchosen = |(group, choice): &(String, &str)| {
        group.contains('@') || composer.may_set_anything(group, choice)
    };
    if composer.choices.iter().any(is_unchosen) {
        composer.push("", Err(Unread::Unchosen));
    } else {
        composer.add_all(name);
    }
    let is_plain = composer.is_plain(program);
    Some(Composition {
        folder: composer.folder,
        entry,
        layers: composer.layers,
        is_plain,
    })
}

/// The name and the value in `name=value`. `~name` takes a group out, as `null` does in a file.
fn choice_in<'a>(shell: &JobShell<'a>, arg: &Arg<'a>) -> Option<(String, &'a str)> {
    if let Some(deleted) = arg.value.prefix().strip_prefix('~') {
        return Some((deleted.split('=').next()?.into(), "null"));
    }
    let (group, _) = arg.value.prefix().split_once('=')?;
    let choice = arg.value.from(shell.arena, group.len() + 1).known();
    (!group.starts_with('-')).then(|| (group.into(), choice.unwrap_or("${}")))
}

/// The folder and the name of the first file, and the word that stands for it.
fn primary<'a>(
    shell: &mut JobShell<'a>,
    entry: Found<'a>,
    program: Program<'a>,
) -> Option<(String, &'a str, Arg<'a>)> {
    let text = shell.host.files.peek(entry.path)?.text();
    let starts_line = |&at: &usize| text[..at].trim_end_matches(' ').ends_with('\n') || at == 0;
    let mut starts = DECORATORS
        .iter()
        .flat_map(|decorator| memchr::memmem::find_iter(text.as_bytes(), decorator.as_bytes()))
        .filter(starts_line);
    // Of several main functions, it is not known here which one runs.
    let start = starts.next().filter(|_| starts.next().is_none())?;
    let call = text[start..].split("\ndef ").next()?;
    let keyword = |name: &str| {
        let value = call
            .split_once(name)?
            .1
            .trim_start()
            .strip_prefix('=')?
            .trim_start();
        value.strip_prefix(['"', '\''])?.split(['"', '\'']).next()
    };
    let option = |names: [&str; 3]| program.argument(shell.arena, |name| names.contains(&name));
    let (given_name, given_path) = (
        option(["config-name", "config_name", "cn"]),
        option(["config-path", "config_path", "cp"]),
    );
    let name = given_name.map_or_else(|| keyword("config_name"), |name| name.value.known())?;
    let path = given_path.map_or_else(
        || keyword("config_path"),
        |path| path.value.known().filter(|path| !path.starts_with('/')),
    );
    let folder = match (path, given_path) {
        // Hydra starts a relative path at the program's file.
        (Some(path), _) => Place::relative(path)?.below(parent(entry.path))?,
        (None, given) => {
            let file = Value::computed(shell.arena, &file_name(name), given?.span(), Marks::NONE);
            let (path, folder) = (
                Value::join(shell.arena, [given?.value, file], "/"),
                working_folder(shell),
            );
            parent(shell.host.files.find(path, folder)?.path).into()
        }
    };
    Some((folder, name, given_name.or(program.entry_word())?))
}

pub(super) fn file_name(name: &str) -> String {
    format!("{}.yaml", name.strip_suffix(".yaml").unwrap_or(name))
}

/// The package that a file's opening comments name.
fn own_package(text: &str) -> Option<&str> {
    let mut header = text
        .lines()
        .take_while(|line| line.starts_with('#') || line.trim().is_empty());
    header
        .find_map(|line| line.split_once("@package"))
        .map(|(_, own)| own.trim())
}

struct Composer<'s, 'a> {
    shell: &'s mut JobShell<'a>,
    folder: String,
    entry: Found<'a>,
    word: Arg<'a>,
    /// The file that each group takes in place of its default. The command line's come first, and win.
    choices: Vec<(String, &'a str)>,
    /// Those that the files have made in this pass.
    overrides: Vec<(String, &'a str)>,
    layers: Vec<Configuration<'a>>,
    read: usize,
}

impl<'a> Composer<'_, 'a> {
    /// Adds the first file with all that it leads to, and then the groups that the command line appends.
    fn add_all(&mut self, first: &str) {
        let given = self.choices.clone();
        let (group, name) = first.rsplit_once('/').unwrap_or(("", first));
        for _ in 0..MAX_PASSES {
            (self.layers, self.read) = (Vec::new(), 0);
            self.add(group, name, &group.replace('/', "."));
            for (group, choice) in &given {
                if let Some(group) = group.strip_prefix('+')
                    && self.file(group, choice).is_some()
                {
                    self.add(group, choice, &group.replace('/', "."));
                }
            }
            // Of two overrides of one group, the later counts.
            let overrides = self.overrides.drain(..).rev();
            let choices: Vec<_> = given.iter().cloned().chain(overrides).collect();
            if choices == self.choices {
                return;
            }
            self.choices = choices;
        }
        self.push("", Err(Unread::Unchosen));
    }

    fn is_plain(&self, program: Program) -> bool {
        let code = self
            .shell
            .host
            .files
            .peek(self.entry.path)
            .map_or("", |file| file.text());
        let is_special = |arg: &Arg| {
            let name = arg.text().split('=').next().unwrap_or("");
            name.starts_with('~')
                || matches!(
                    name,
                    "-m" | "--multirun"
                        | "-cd"
                        | "--config-dir"
                        | "hydra.mode"
                        | "hydra.searchpath"
                )
        };
        let has_special = |file: &Configuration| {
            let own = |key| file.data.is_ok_and(|data| data.get(key).is_some());
            own("hydra.searchpath") || own("hydra.mode")
        };
        !OWN_WAYS.iter().any(|word| code.contains(word))
            && !program.args.iter().any(is_special)
            && !self.layers.iter().any(has_special)
    }

    fn file(&self, group: &str, name: &str) -> Option<String> {
        let path = Place::relative(&joined(group, &file_name(name)))?.below(&self.folder)?;
        self.shell.host.files.is_file(&path).then_some(path)
    }

    /// Is the chosen file not to be seen, in a group whose files reach beyond its own keys, as experiments do?
    fn may_set_anything(&self, group: &str, choice: &str) -> bool {
        let group = group.trim_start_matches('+');
        let Some(folder) = Place::relative(group).and_then(|place| place.below(&self.folder))
        else {
            return false;
        };
        let files = &self.shell.host.files;
        if choice == "null" || !files.is_folder(&folder) || self.file(group, choice).is_some() {
            return false;
        }
        let names = files.names_in(&folder);
        let mut members = names
            .iter()
            .take(MAX_FILES)
            .filter_map(|name| files.peek(&joined(&folder, name)));
        members.any(|file| own_package(file.text()) == Some("_global_"))
    }

    fn push(&mut self, package: &str, data: Result<Data<'a>, Unread<'a>>) {
        let package = self.shell.arena.alloc_str(package);
        self.layers.push(Configuration {
            purpose: Purpose::Settings,
            word: self.word,
            package,
            data,
        });
    }

    /// Adds a file, and those that its list of defaults names.
    fn add(&mut self, group: &str, name: &str, package: &str) {
        self.read += 1;
        if self.read > MAX_FILES || !self.shell.spend(MAX_FILES) {
            return self.push(package, Err(Unread::TooMany));
        }
        let Some(path) = self.file(group, name) else {
            return self.push(package, Err(Unread::Unseen));
        };
        let data = match self
            .shell
            .host
            .files
            .data(&path, Format::Yaml, self.word.span())
        {
            Ok(data) => data.marked(Marks::doubted(
                self.entry.route.doubts() | self.word.value.doubts(),
            )),
            Err(unread) => {
                note(
                    self.shell,
                    Role::Configuration,
                    self.word,
                    Outcome::Unread(unread),
                );
                return self.push(package, Err(unread));
            }
        };
        let package = match own_package(data.source()) {
            None | Some("_group_") => package,
            // Hydra 1.0 could build a package from the file's own name.
            Some(own) if own.contains("_group_") || own.contains("_name_") => {
                return self.push(package, Err(Unread::Unsupported));
            }
            Some(own) => own.trim_start_matches("_global_").trim_start_matches('.'),
        };
        let mut has_self = false;
        for item in data.get("defaults").into_iter().flat_map(Data::items) {
            match (item.arg().map(|arg| arg.text()), item.entries().next()) {
                (Some("_self_"), _) => {
                    has_self = true;
                    self.push(package, Ok(data));
                }
                (Some(name), _) if !name.contains(['/', '@']) => self.add(group, name, package),
                (None, Some((key, choice))) => self.add_group((group, package), key, choice),
                _ => self.push(package, Err(Unread::Unsupported)),
            }
        }
        if !has_self {
            self.push(package, Ok(data));
        }
    }

    /// An item such as `trainer: ddp` or `override /trainer: ddp`, in a file of this group and package.
    fn add_group(&mut self, (outer, package): (&str, &str), key: &str, default: Data<'a>) {
        let (word, key) = key.rsplit_once(' ').unwrap_or(("", key));
        let (name, target) = key.split_once('@').unwrap_or((key, key));
        let group = name
            .strip_prefix('/')
            .map_or_else(|| joined(outer, name), String::from);
        // A group that goes into another package is chosen under a name of its own.
        let chosen_as = match key.split_once('@') {
            Some((_, target)) => format!("{group}@{target}"),
            None => group.clone(),
        };
        let is_list = default.arg().is_none() && !default.is_null();
        // A list of files has no text, and then stands for one that is not there.
        let default = default
            .arg()
            .map_or(if is_list { "[]" } else { "null" }, |arg| arg.text());
        if word == "override" {
            return self.overrides.push((chosen_as, default));
        }
        let chosen = self.choices.iter().find(|(own, _)| *own == chosen_as);
        let choice = chosen.map_or(default, |(_, choice)| *choice);
        // Hydra's own groups hold none of the program's settings.
        if choice == "null" || group.starts_with("hydra/") {
            return;
        }
        if word != "optional" || self.file(&group, choice).is_some() {
            let package = joined(package, target.trim_start_matches('/')).replace('/', ".");
            self.add(
                &group,
                choice,
                package
                    .rsplit("_global_")
                    .next()
                    .unwrap_or("")
                    .trim_start_matches('.'),
            );
        }
    }
}
