//! The evaluator's host. It gives a program its worker's environment, and records what its library calls do.

mod calls;
mod dataclasses;
mod devices;
mod frameworks;
mod groups;
mod hydra;
mod lightning;
mod processes;
mod toolkits;

use crate::text::bytes::first_dotted;
use std::sync::Arc;

use super::effects::{Child, Effects, Failure, Number, Read, Site, Source};
use super::invocation::{Invocation, Setting};
use crate::doubt::Doubts;
use crate::job::Unchecked;
use crate::job::files::{Files, Unread};
use crate::python::argparse::Complaint;
use crate::python::{
    Call, Certainty, Exception, File, Flow, Host, Id, Kind, Leave, Memory, Module, Origin,
};
use crate::python::{Python, Reach, Refusal, Start, Value, Variable};
use crate::text::source::Span;
use crate::tools::python::{self as tables, Function};

/// A quick reading opens no more files than this.
const MAX_SET_UP_FILES: usize = 6;
/// Of each kind of effect, a loop records no more than this. Rules ask for the first, or for one that differs.
const MAX_EFFECTS: usize = 256;

type Evaluator<'a, 'r, 'j> = Python<'a, Recorder<'a, 'r, 'j>>;

pub struct Recorder<'a, 'r, 'j> {
    files: &'r mut Files<'j>,
    invocation: &'a Invocation<'a>,
    arena: &'a bumpalo::Bump,
    effects: Effects,
    /// What each origin stands for.
    sources: Vec<Source>,
    /// The process's group and its current GPU. They live among the program's objects, so that branches undo them.
    state: Id,
    child: Option<Child>,
    doubts: Doubts,
    unseen: Option<Span>,
    opened: usize,
    /// Where the program last set `MASTER_ADDR` and `MASTER_PORT`.
    master_set_at: [Option<Span>; 2],
    has_cluster_plugin: bool,
    /// The parts of Hydra's configuration that the program may have changed.
    changed: Vec<&'a str>,
}

/// What a Python program does when it is started like this. Nothing is run.
pub fn effects(files: &mut Files, invocation: &Invocation, reach: Reach) -> Effects {
    let memory = Memory::default();
    let numbered = invocation.args.iter().zip(0..);
    let args = numbered
        .map(|(arg, origin)| Value::from(arg.text.as_str()).derived(Some(origin)))
        .collect();
    let recorder = Recorder {
        files,
        invocation,
        arena: &memory.arena,
        effects: Effects {
            tells_workers_apart: invocation.args.iter().any(|arg| arg.differs),
            ..Effects::default()
        },
        sources: (0..invocation.args.len()).map(Source::Argument).collect(),
        state: Id::default(),
        child: None,
        doubts: invocation.args.iter().map(|arg| arg.doubts).collect(),
        unseen: None,
        opened: 0,
        master_set_at: [None; 2],
        has_cluster_plugin: false,
        changed: Vec::new(),
    };
    let mut python = Python::new(
        &memory,
        recorder,
        Start {
            entry: invocation.entry,
            roots: invocation.roots,
            args,
            reach,
        },
    );
    python.host.state = python.record(
        "",
        &[
            (groups::INITIALISED, false.into()),
            (devices::CURRENT, 0.into()),
        ],
    );
    match python.run() {
        Err(Leave::Raise(exception)) => {
            python.host.effects.failure = Some(python.host.failure(exception))
        }
        Err(Leave::Exhausted) => python.host.gap(format!(
            "`{}` is too intricate to follow to its end",
            invocation.entry
        )),
        _ => {}
    }
    python.host.effects
}

fn site(python: &Evaluator, span: Span) -> Site {
    python.host.site(span, python.certainty())
}

fn record<T>(list: &mut Vec<T>, effect: T) {
    list.extend((list.len() < MAX_EFFECTS).then_some(effect));
}

/// A variable as a whole number, for a library that reads it.
fn integer<'a>(python: &mut Evaluator<'a, '_, '_>, name: &'a str, span: Span) -> Option<Value<'a>> {
    match python.getenv(name, span) {
        Variable::Set(value) => Some(
            Value::from(
                value
                    .text()
                    .and_then(|text| text.trim().parse::<i64>().ok()),
            )
            .derived(value.origin),
        ),
        Variable::Unset(_) | Variable::Unlikely(_) => None,
        Variable::Unknown => Some(Value::UNKNOWN),
    }
}

/// Code that cannot be read may have done all of a worker's set-up.
fn set_up_unseen(python: &mut Evaluator, span: Span) {
    python.host.effects.unseen_set_up.get_or_insert(span);
    python.open_environ();
    let state = python.host.state;
    if python.field(state, groups::INITIALISED) != Some(true.into()) {
        python.set_field(state, groups::INITIALISED, Value::UNKNOWN);
    }
    python.set_field(state, devices::CURRENT, Value::UNKNOWN);
}

impl<'a> Recorder<'a, '_, '_> {
    fn site(&self, span: Span, certainty: Certainty) -> Site {
        Site {
            span,
            child: self.child,
            certainty,
            doubts: self.doubts,
            unseen: self.unseen,
        }
    }

    fn origin(&mut self, source: Source) -> Origin {
        self.sources.push(source);
        Some(self.sources.len() as u32 - 1)
    }

    fn source(&self, origin: Origin) -> Option<Source> {
        self.sources.get(origin? as usize).cloned()
    }

    fn number(&self, value: Value) -> Number {
        Number {
            n: value.int(),
            source: self.source(value.origin),
        }
    }

    fn failure(&self, exception: Exception) -> Failure {
        let site = self.site(exception.span, exception.certainty);
        Failure {
            site,
            class: exception.class.into(),
            source: self.source(exception.origin),
        }
    }

    fn gap(&mut self, reason: String) {
        let gap = Unchecked {
            span: self.invocation.at,
            reason,
        };
        if !self.effects.gaps.contains(&gap) {
            record(&mut self.effects.gaps, gap);
        }
    }
}

impl<'a> Host<'a> for Recorder<'a, '_, '_> {
    fn file(&mut self, path: &str) -> File {
        self.opened += 1;
        match self.files.open(path, self.invocation.at) {
            Ok(opened) => {
                let module = opened.file.parsed(|text| Arc::new(Module::new(text)));
                module.map_or(File::Refused(Refusal::Syntax), |module| {
                    File::Source(opened.number, module.clone())
                })
            }
            Err(Unread::TooLarge) => File::Refused(Refusal::TooLarge),
            Err(_) => File::Refused(Refusal::Unreadable),
        }
    }

    fn is_file(&self, path: &str) -> bool {
        self.files.is_file(path)
    }

    fn is_folder(&self, path: &str) -> bool {
        self.files.is_folder(path)
    }

    fn is_library(&self, package: &str) -> bool {
        tables::is_framework(package)
    }

    fn is_interesting(&self, code: &str) -> bool {
        tables::SET_UP_WORDS.iter().any(|word| code.contains(word))
    }

    fn wants_more_files(&self) -> bool {
        let Effects {
            groups,
            devices,
            lightning,
            ..
        } = &self.effects;
        let is_set_up = lightning.is_some() || !groups.is_empty() && !devices.is_empty();
        !is_set_up && self.opened < MAX_SET_UP_FILES
    }

    fn variable(&mut self, name: &'a str, span: Span, certainty: Certainty) -> Variable<'a> {
        let setting = (self.invocation.environment)(name);
        let is_set = match setting {
            Setting::Set(_) => Some(true),
            Setting::Unset(_) => Some(false),
            Setting::NotGiven | Setting::Unknown => None,
        };
        let read = Read {
            name: name.into(),
            span,
            is_set,
        };
        if !self.effects.lookups.contains(&read) {
            record(&mut self.effects.lookups, read.clone());
        }
        if self.effects.read(name).is_none() {
            record(&mut self.effects.reads, read.clone());
        }
        if is_set == Some(false)
            && matches!(name, "RANK" | "LOCAL_RANK" | "WORLD_SIZE")
            && self.effects.rank_lookup.is_none()
        {
            self.effects.rank_lookup = Some((self.site(span, certainty), read.clone()));
        }
        let origin = self.origin(Source::Variable(read));
        match setting {
            Setting::Set(value) => {
                self.doubts |= value.doubts;
                self.effects.tells_workers_apart |= value.differs;
                Variable::Set(Value::from(&*self.arena.alloc_str(&value.text)).derived(origin))
            }
            Setting::Unset(doubts) => {
                self.doubts |= doubts;
                Variable::Unset(origin)
            }
            Setting::NotGiven => {
                self.doubts |= Doubts::UNNAMED;
                Variable::Unlikely(origin)
            }
            Setting::Unknown => Variable::Unknown,
        }
    }

    fn call(python: &mut Python<'a, Self>, path: &'a str, call: &Call<'a>) -> Flow<'a> {
        calls::call(python, path, call)
    }

    fn attribute(python: &mut Python<'a, Self>, path: &'a str, span: Span) -> Option<Value<'a>> {
        if path.starts_with(hydra::WHOLE) {
            return hydra::attribute(python, path, span);
        }
        let is_data =
            path.starts_with("mpi4py.") && (path.ends_with(".rank") || path.ends_with(".size"));
        let Function::Query(what) = is_data.then(|| tables::function(path))?? else {
            return None;
        };
        Some(frameworks::query(
            python,
            what,
            &Call::new(span, Vec::new()),
        ))
    }

    fn configuration(&self) -> Value<'a> {
        Kind::Library(hydra::WHOLE).into()
    }

    fn changed(&mut self, path: &'a str) {
        hydra::change(self, path);
    }

    fn imported(python: &mut Python<'a, Self>, library: &'a str, span: Span) {
        let package = first_dotted(library);
        python.host.effects.uses_mpi |= package == "mpi4py";
        if !tables::is_framework(package) && !tables::is_inert_if_installed(package) {
            python.host.unseen.get_or_insert(span);
        }
        if tables::sets_up_on_import(package) {
            set_up_unseen(python, span);
        }
    }

    fn assigned(&mut self, name: Option<&'a str>, span: Span) {
        let Some(name) = name else {
            self.effects.unseen_set_up.get_or_insert(span);
            return;
        };
        if let Some(at) = groups::MASTER.iter().position(|&own| own == name) {
            self.master_set_at[at] = Some(span);
        }
        if self.effects.sets.iter().all(|own| own != name) {
            record(&mut self.effects.sets, name.into());
        }
    }

    fn compared(&mut self, left: Value<'a>, right: Value<'a>, span: Span, certainty: Certainty) {
        if let (Kind::Int(0), Kind::Int(0)) | (Kind::Str("0"), Kind::Str("0")) =
            (left.kind, right.kind)
            && let Some(Source::Variable(read)) = self.source(left.origin)
            && read.is_set == Some(false)
            && read.name.ends_with("RANK")
        {
            let site = self.site(span, certainty);
            record(&mut self.effects.default_rank_tests, (site, read));
        }
    }

    fn may_raise(&mut self, exception: Exception<'a>) {
        let failure = self.failure(exception);
        if matches!(
            failure.source,
            Some(Source::Variable(_) | Source::GpuCount(..))
        ) {
            record(&mut self.effects.possible_failures, failure);
        }
    }

    fn parsed(&mut self, complaints: Vec<Complaint>, certainty: Certainty) {
        self.effects.parses_arguments = true;
        for complaint in complaints {
            let argument = complaint
                .origin
                .map(|origin| origin as usize)
                .filter(|&at| at < self.invocation.args.len());
            let site = self.site(complaint.span, certainty);
            record(&mut self.effects.complaints, (site, complaint, argument));
        }
    }

    fn refused(python: &mut Python<'a, Self>, path: &str, refusal: Refusal) {
        python.host.gap(format!("`{path}` {refusal}"));
        set_up_unseen(python, python.host.invocation.at);
    }

    fn skipped(&mut self, span: Span) {
        self.unseen.get_or_insert(span);
    }
}
