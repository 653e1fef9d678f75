//! The files that a program's own words name: its code and its configuration.

use super::{JobShell, configuration, find, find_module, hydra, overrides, working_folder};
use crate::job::files::{Role, Unread};
use crate::job::model::{
    Configuration, Entry, Inputs, Launch, Program, Purpose, Settings, ToolScript, Unchecked,
    Wrapper,
};
use crate::shell::Arg;
use crate::text::data::Format;
use crate::tools::commands;
use crate::tools::interpreter::is_python_file;
use crate::tools::trainers::DEEPSPEED_OPTIONS;
use crate::tools::wrappers::WrapperKind;

/// A program's further files of configuration are not read. A pattern may name thousands.
const MAX_CONFIGURATIONS: usize = 8;

/// The options whose file holds the same settings as the program's other options do.
const MAIN_OPTIONS: [&str; 8] = [
    "",
    "config",
    "c",
    "cfg",
    "config_file",
    "config_path",
    "job.config_file",
    "yaml_config",
];

/// Looks for them as the program starts, when what the script has written is still known.
pub fn inputs<'a>(shell: &mut JobShell<'a>, program: Program<'a>) -> Inputs<'a> {
    if commands::is_housekeeping(program.name()) {
        return Inputs::default();
    }
    let chain = &shell.host.chain;
    let is_interpreted = program.interpreter.is_some()
        || chain.launcher.is_some()
        || chain.wrappers.last().is_some_and(Wrapper::may_interpret);
    // A container's `run` may as well hand a bare name to its own PATH.
    let is_container = |wrapper: &Wrapper| wrapper.kind == WrapperKind::Container;
    let may_be_command = program.interpreter.is_none()
        && chain.launcher.is_none()
        && chain.wrappers.last().is_some_and(is_container)
        && !program
            .words
            .first()
            .is_some_and(|word| word.text().contains('/'));
    let (entry, script) = match program.entry {
        Entry::Script(word) if is_interpreted && may_be_command => {
            let folder = working_folder(shell);
            (shell.host.files.find_submitted(word.value, folder), None)
        }
        Entry::Script(word) => (
            find(
                shell,
                if is_interpreted {
                    Role::Script
                } else {
                    Role::Command
                },
                word,
            ),
            None,
        ),
        Entry::Module(word) => (find_module(shell, word), None),
        Entry::Command(word) => {
            if word.text().contains('/') {
                find(shell, Role::Command, word);
            }
            (None, tool_script(shell, program))
        }
        Entry::Code(_) | Entry::Missing => (None, None),
    };
    let mut words = configuration_words(shell, program.words);
    words.extend(
        shell
            .host
            .chain
            .launcher
            .as_ref()
            .and_then(|launcher| launcher.deepspeed_file)
            .map(|word| (Purpose::DeepSpeed, word)),
    );
    let mut configurations = Vec::new();
    for (index, (purpose, word)) in words.into_iter().take(MAX_CONFIGURATIONS + 1).enumerate() {
        let data = if index == MAX_CONFIGURATIONS {
            Err(Unread::TooMany)
        } else if is_python_file(word.text()) {
            find(shell, Role::Configuration, word);
            Err(Unread::Unsupported)
        } else {
            configuration(shell, Role::Configuration, word)
        };
        configurations.push(Configuration {
            purpose,
            word,
            package: "",
            data,
        });
    }
    let has_own_file = configurations
        .iter()
        .any(|file| file.purpose == Purpose::Settings);
    let composition = entry
        .filter(|_| !has_own_file)
        .and_then(|entry| hydra::compose(shell, entry, program));
    let mut inputs = Inputs {
        names: Some(shell.arena.alloc(Settings::names_in(program.words))),
        entry,
        script,
        ..Inputs::default()
    };
    if let Some(composition) = composition {
        // A conversion must not rest on values that the program may change unseen.
        inputs.is_composed = composition.is_plain && !shell.host.subject.for_conversion;
        let refused = overrides::refused(shell, &composition, program);
        inputs.refused_overrides = shell.arena.alloc_slice_copy(&refused);
        configurations.extend(composition.layers);
    }
    inputs.configurations = shell.arena.alloc_slice_copy(&configurations);
    inputs
}

/// What a launch's unread configuration leaves unchecked.
pub fn gap(launch: &Launch) -> Option<Unchecked> {
    let mut files = launch
        .inputs
        .configurations
        .iter()
        .filter(|file| file.purpose != Purpose::Other);
    let (file, why) = files.find_map(|file| Some((file, file.data.err()?)))?;
    // A program that runs alone has no sizes to get wrong, so its file need not be here.
    let matters = !launch.is_direct()
        || !matches!(
            why,
            Unread::Unseen | Unread::Unsupported | Unread::Edited | Unread::Unchosen
        );
    let name = file.word.text();
    let reason = match Format::of(file.word.value.suffix()) {
        None if launch
            .program
            .entry_word()
            .is_some_and(|entry| entry.text() == name) =>
        {
            format!("a configuration of `{name}` {why}")
        }
        _ => format!("the configuration `{name}` {why}"),
    };
    matters.then(|| Unchecked {
        span: file.word.span(),
        reason,
    })
}

fn tool_script<'a>(shell: &mut JobShell<'a>, program: Program<'a>) -> Option<ToolScript<'a>> {
    let (language, word) = program.tool_script()?;
    let found = find(shell, Role::Script, word)?;
    let opened = shell.host.files.open(found.path, word.span()).ok()?;
    Some(ToolScript {
        language,
        opened,
        doubts: found.route.doubts() | word.value.doubts(),
    })
}

/// Each word that names a configuration to read, and what for. One that follows the program at once has no option.
fn configuration_words<'a>(
    shell: &JobShell<'a>,
    program: &'a [Arg<'a>],
) -> Vec<(Purpose, Arg<'a>)> {
    let mut words = Vec::new();
    for (at, arg) in program.iter().enumerate().skip(1) {
        let (format, before) = (Format::of(arg.value.suffix()), program[at - 1].text());
        if format.is_none() && !is_python_file(arg.text()) {
            continue;
        }
        let (option, word) = match arg.value.prefix().split_once('=') {
            Some((option, _)) => (
                option,
                Arg {
                    value: arg.value.from(shell.arena, option.len() + 1),
                    ..*arg
                },
            ),
            None if before.starts_with('-') && !before.contains('=') => (before, *arg),
            None if format == Some(Format::Yaml)
                && (is_python_file(before) || before == "train") =>
            {
                ("", *arg)
            }
            None => continue,
        };
        let option = option
            .trim_start_matches(['-', '+'])
            .replace('-', "_")
            .to_ascii_lowercase();
        let has = |hints: &[&str]| hints.iter().any(|hint| option.contains(hint));
        let is_read = has(&["config", "cfg", "recipe", "deepspeed"])
            && !has(&["save", "out", "dump", "write", "export", "name"]);
        let is_main = MAIN_OPTIONS.contains(&&*option) && (format.is_some() || option != "c");
        if (is_read || is_main) && !word.text().contains([' ', ',', ':']) {
            let purpose = match is_main {
                true => Purpose::Settings,
                false if DEEPSPEED_OPTIONS.contains(&&*option) => Purpose::DeepSpeed,
                false => Purpose::Other,
            };
            words.push((purpose, word));
        }
    }
    words
}
