//! What the evaluator asks of its host, and what it tells it.

use std::sync::Arc;

use super::Python;
use crate::python::argparse::Complaint;
use crate::python::{Id, Module, Origin, Refusal, Value};
use crate::text::source::Span;

#[derive(Clone)]
pub enum File {
    /// With its number for spans.
    Source(u32, Arc<Module>),
    Refused(Refusal),
}

#[derive(Debug, Clone, Copy)]
pub enum Variable<'a> {
    Set(Value<'a>),
    Unset(Origin),
    /// Nothing is seen to set it. A program with a default gets that, and one that needs it is taken to get it.
    Unlikely(Origin),
    Unknown,
}

/// How much of a program is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Only the code that the host finds interesting. That is quick, and can miss what the rest changes.
    Setup,
    /// Every import and every call inside the repository.
    Everything,
}

/// Whether the code being evaluated really runs. The span is the test that could not be decided.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Sure,
    /// It runs unless the program has left before.
    Past(Span),
    /// It is in one arm of a branch.
    Inside(Span),
}

#[derive(Debug, Clone, Copy)]
pub struct Exception<'a> {
    pub class: &'a str,
    pub span: Span,
    /// Of the value that caused it, or that decided the branch which raises it.
    pub origin: Origin,
    pub certainty: Certainty,
}

/// Why evaluation does not go on to the next statement.
#[derive(Debug, Clone, Copy)]
pub enum Leave<'a> {
    Continue,
    Break,
    Return(Value<'a>),
    Raise(Exception<'a>),
    /// The budget is spent.
    Exhausted,
}

pub type Flow<'a, T = Value<'a>> = Result<T, Leave<'a>>;

#[derive(Debug, Clone)]
pub struct Call<'a> {
    pub args: Vec<Value<'a>>,
    pub keywords: Vec<(&'a str, Value<'a>)>,
    /// `*args` that could not be listed.
    pub more_args: bool,
    /// `**keywords` that could not be listed.
    pub more_keywords: bool,
    /// The object, where this calls a method that a library provides.
    pub receiver: Option<Id>,
    pub span: Span,
}

impl<'a> Call<'a> {
    pub fn new(span: Span, args: Vec<Value<'a>>) -> Self {
        Call {
            args,
            keywords: Vec::new(),
            more_args: false,
            more_keywords: false,
            receiver: None,
            span,
        }
    }

    /// A call whose arguments some library chooses.
    pub fn unknown(span: Span) -> Self {
        Call {
            more_args: true,
            more_keywords: true,
            ..Call::new(span, Vec::new())
        }
    }

    pub fn arg(&self, position: usize) -> Option<Value<'a>> {
        self.args
            .get(position)
            .copied()
            .or(self.more_args.then_some(Value::UNKNOWN))
    }

    pub fn written(&self, name: &str) -> Option<Value<'a>> {
        self.keywords
            .iter()
            .find(|keyword| keyword.0 == name)
            .map(|keyword| keyword.1)
    }

    pub fn keyword(&self, name: &str) -> Option<Value<'a>> {
        self.written(name)
            .or(self.more_keywords.then_some(Value::UNKNOWN))
    }

    /// An argument that may be given either way.
    pub fn get(&self, position: usize, name: &str) -> Option<Value<'a>> {
        self.written(name)
            .or(self.arg(position))
            .or(self.keyword(name))
    }

    pub fn values(&self) -> impl Iterator<Item = Value<'a>> {
        self.args
            .iter()
            .copied()
            .chain(self.keywords.iter().map(|keyword| keyword.1))
    }

    pub fn origin(&self) -> Origin {
        self.values().map(|value| value.origin).max().flatten()
    }
}

pub trait Host<'a>: Sized {
    /// Paths start at the top of the repository.
    fn file(&mut self, path: &str) -> File;

    fn is_file(&self, path: &str) -> bool;

    fn is_folder(&self, path: &str) -> bool;

    /// Is this top-level package always a library, whatever the repository holds?
    fn is_library(&self, package: &str) -> bool;

    /// Under [`Reach::Setup`], could this code matter?
    fn is_interesting(&self, code: &str) -> bool;

    /// Under [`Reach::Setup`], is it still worth opening another file?
    fn wants_more_files(&self) -> bool;

    /// A variable of the environment that the program started with.
    fn variable(&mut self, name: &'a str, span: Span, certainty: Certainty) -> Variable<'a>;

    /// A call of anything outside the repository that the evaluator does not know itself. A method of an unknown
    /// object has a path that starts with its dot.
    fn call(python: &mut Python<'a, Self>, path: &'a str, call: &Call<'a>) -> Flow<'a>;

    /// The value of a library's attribute, where it is data.
    fn attribute(_python: &mut Python<'a, Self>, _path: &'a str, _span: Span) -> Option<Value<'a>> {
        None
    }

    /// What Hydra hands to the program's main function.
    fn configuration(&self) -> Value<'a> {
        Value::UNKNOWN
    }

    /// The program may have changed a library's object, or anything inside it.
    fn changed(&mut self, _path: &'a str) {}

    fn imported(_python: &mut Python<'a, Self>, _library: &'a str, _span: Span) {}

    /// The program set a variable of its environment, or deleted it. With no name, it may have set any.
    fn assigned(&mut self, _name: Option<&'a str>, _span: Span) {}

    /// A value with an origin was compared with `==`.
    fn compared(
        &mut self,
        _left: Value<'a>,
        _right: Value<'a>,
        _span: Span,
        _certainty: Certainty,
    ) {
    }

    /// An exception that only some ways through the program raise.
    fn may_raise(&mut self, _exception: Exception<'a>) {}

    /// What a parser makes of the program's arguments.
    fn parsed(&mut self, _complaints: Vec<Complaint>, _certainty: Certainty) {}

    fn refused(_python: &mut Python<'a, Self>, _path: &str, _refusal: Refusal) {}

    /// Code of the repository that could have mattered was not followed.
    fn skipped(&mut self, _span: Span) {}
}
