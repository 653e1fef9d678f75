//! The record of an evaluation.

use rustc_hash::FxHashMap;

use crate::doubt::{Doubts, Register};
use crate::shell::syntax::Oddity;
use crate::shell::syntax::ast::{Block, Redirect};
use crate::shell::{Arg, Layers, Marks, Text, Value};
use crate::text::source::Span;

/// A test that could not be decided, and which way it must go for a command to run.
#[derive(Debug, Clone, Copy)]
pub struct Condition<'a> {
    pub span: Span,
    /// The commands whose status is tested. An arm of `case` has none.
    pub commands: Block<'a>,
    /// For an arm of `case`, the word that its patterns are tried on.
    pub subject: Option<Span>,
    pub holds: bool,
    /// The marks of the variables that the test reads.
    pub inputs: Marks,
    /// This side is taken only if one of these fails. There are none unless the plain submission takes the other side.
    pub contradicts: Doubts,
    pub outer: Option<&'a Condition<'a>>,
}

impl<'a> Condition<'a> {
    pub(super) fn on(commands: Block<'a>) -> Self {
        let ends = commands.first().zip(commands.last());
        let span = ends.map_or(Span::NOWHERE, |(first, last)| {
            first.text.to(last.text).span()
        });
        Condition {
            span,
            commands,
            subject: None,
            holds: true,
            inputs: Marks::NONE,
            contradicts: Doubts::NONE,
            outer: None,
        }
    }
}

/// Each turn of a loop makes its tests anew, so two are the same only if they are one.
impl PartialEq for Condition<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Settings {
    pub errexit: bool,
    pub nounset: bool,
    pub pipefail: bool,
    pub allexport: bool,
    pub lastpipe: bool,
    /// An option is on that changes how patterns, braces or `echo` work, so their results are unknown.
    pub unmodelled: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Trap {
    pub span: Span,
    /// It runs whenever the shell ends, and not just on a signal.
    pub on_exit: bool,
}

/// The circumstances in which something is evaluated.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Context<'a> {
    /// Which group of processes this runs in, as the host numbers them. 0 is the outermost shell.
    pub realm: u32,
    /// 0 is the outermost shell and its subshells; each new shell program has a number of its own.
    pub process: u32,
    pub condition: Option<&'a Condition<'a>>,
    /// The earlier tests at which this process would have left, had they gone the other way. None in realm 0.
    pub passed: Option<&'a Condition<'a>>,
    pub settings: Settings,
    /// The `trap` whose action this is.
    pub trap: Option<Trap>,
    /// The option with which a command on the way here dropped its environment.
    pub cleared: Option<Span>,
    /// The list of commands at the script's top level that led here.
    pub outermost: Span,
    /// The innermost loop.
    pub in_loop: Option<Span>,
    /// The innermost loop runs a number of times that is not known.
    pub repeats_unknown: bool,
    /// Standard input is the stream that this `while read` loop is reading.
    pub feeds_loop: Option<Span>,
    pub background: bool,
    pub in_substitution: bool,
    /// The next stage of a pipeline.
    pub piped_into: Option<Text<'a>>,
    /// The exit status is looked at, by `if`, `while`, `&&` or `||`.
    pub tested: bool,
    /// It is `if` or `while` that looks at it.
    pub tested_by_keyword: bool,
    /// One doubt for each piece of unseen code that has run, and may have set any variable.
    pub unseen: Doubts,
}

impl Default for Context<'_> {
    fn default() -> Self {
        Context {
            realm: 0,
            process: 0,
            condition: None,
            passed: None,
            trap: None,
            cleared: None,
            settings: Settings::default(),
            outermost: Span::NOWHERE,
            in_loop: None,
            repeats_unknown: false,
            feeds_loop: None,
            background: false,
            in_substitution: false,
            piped_into: None,
            tested: false,
            tested_by_keyword: false,
            unseen: Doubts::NONE,
        }
    }
}

impl<'a> Context<'a> {
    /// The undecided tests that lead here, the innermost first.
    pub fn conditions(&self) -> impl Iterator<Item = &'a Condition<'a>> + use<'a> {
        std::iter::successors(self.condition, |condition| condition.outer)
    }

    /// The assumptions of which one must fail for this to run.
    pub fn contradicts(&self) -> Doubts {
        self.conditions()
            .map(|condition| condition.contradicts)
            .collect()
    }

    /// Can both run in one execution, or are they on opposite sides of a branch?
    pub fn can_meet(&self, other: &Context) -> bool {
        !other.conditions().any(|theirs| {
            self.conditions()
                .any(|own| own.span == theirs.span && own.holds != theirs.holds)
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Handler {
    Builtin,
    Function,
    Program,
}

/// One run of one simple command.
#[derive(Debug, Clone, Copy)]
pub struct Call<'a> {
    /// Its position in the trace.
    pub index: usize,
    /// Never empty.
    pub args: &'a [Arg<'a>],
    pub(super) name: &'a str,
    pub text: Text<'a>,
    pub redirects: &'a [Redirect<'a>],
    pub handler: Handler,
    pub context: &'a Context<'a>,
}

impl<'a> Call<'a> {
    pub fn span(&self) -> Span {
        self.text.span()
    }

    /// The program's name without its folder, or nothing if that is unknown.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The text of an argument, or nothing past the last.
    pub fn arg(&self, index: usize) -> &'a str {
        self.args.get(index).map_or("", Arg::text)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Found {
    /// Set by the assignment at this span.
    Set(Span),
    /// Given by the host.
    Provided,
    /// Never set by the script; it may come from outside.
    Inherited,
    /// Set by the assignment at this span, in an outer shell that did not export it.
    NotExported(Span),
    /// It was in the environment until the option at this span cleared that.
    Dropped(Span),
    Unset,
}

#[derive(Debug, Clone, Copy)]
pub struct Read<'a> {
    pub name: &'a str,
    pub span: Span,
    pub layers: Layers,
    pub found: Found,
    pub value: Value<'a>,
    /// It has a fallback, or is only tested for being set.
    pub guarded: bool,
    /// An operator changes the value, as in `${name%suffix}`.
    pub is_edited: bool,
    /// A name inside arithmetic, with no dollar sign.
    pub bare: bool,
    /// How many calls came before it.
    pub calls_before: usize,
    pub context: &'a Context<'a>,
}

#[derive(Debug, Clone, Copy)]
pub struct Assignment<'a> {
    pub name: &'a str,
    pub value: Value<'a>,
    pub span: Span,
    pub exported: bool,
    pub calls_before: usize,
    pub context: &'a Context<'a>,
}

/// Text replaced in a value, by `sed`, `tr` or `${x//from/to}`.
#[derive(Debug, Clone, Copy)]
pub struct Rewrite<'a> {
    pub span: Span,
    pub input: Marks,
    pub from: &'a str,
    pub to: &'a str,
}

/// An index past the end of an array.
#[derive(Debug, Clone, Copy)]
pub struct Subscript<'a> {
    pub array: &'a str,
    pub span: Span,
    pub context: &'a Context<'a>,
    pub length: usize,
    pub index: Value<'a>,
}

#[derive(Debug, Default)]
pub struct Trace<'a> {
    pub doubts: Register,
    pub calls: Vec<Call<'a>>,
    pub reads: Vec<Read<'a>>,
    pub assignments: Vec<Assignment<'a>>,
    pub rewrites: Vec<Rewrite<'a>>,
    /// Reads of an array, with no fallback, by a number that is known only by its bounds.
    pub subscripts: Vec<Subscript<'a>>,
    /// The reads, by their positions, of what the script stops without and does not have.
    pub required: Vec<usize>,
    /// The commands before each `||`, with the pipeline that runs if they fail. It is there even if it was not followed.
    pub guards: Vec<(Span, Block<'a>)>,
    /// The arrays whose length the script asks for.
    pub measured: Vec<&'a str>,
    /// Values that arithmetic needed to be numbers, and were not.
    pub non_numbers: Vec<(Span, Value<'a>)>,
    /// The here-documents, as their commands got them.
    pub documents: Vec<(Span, Value<'a>)>,
    /// Each simple command that was reached.
    pub reached: Vec<Span>,
    /// The code that was parsed along the way: strings, sourced files and wrapper scripts.
    pub scripts: Vec<Block<'a>>,
    /// How much of that there has been.
    pub parsed: crate::shell::syntax::Size,
    pub oddities: Vec<Oddity<'a>>,
    pub syntax_errors: Vec<(Text<'a>, String)>,
    /// Where code ran that could not be seen.
    pub unseen: Vec<Span>,
    /// The statement at which the script is sure to end.
    pub exit: Option<Span>,
    /// The budget ran out.
    pub exhausted: bool,
    /// How much of the budget went.
    pub spent: usize,
    /// The body of each function that was defined, by its name.
    pub functions: FxHashMap<&'a str, Text<'a>>,
}

impl<'a> Trace<'a> {
    /// Notes that the latest reads, as far as they lie in `span`, do no harm if their variables are unset.
    pub fn guard_reads(&mut self, span: Span) {
        self.reads
            .iter_mut()
            .rev()
            .take_while(|read| span.contains(read.span))
            .for_each(|read| read.guarded = true);
    }

    pub(super) fn marks_read(&self, reads: std::ops::Range<usize>) -> Marks {
        self.reads[reads]
            .iter()
            .fold(Marks::NONE, |marks, read| marks | read.value.marks())
    }

    /// Room that is never touched costs nothing, where growing would copy what loops have recorded.
    pub(super) fn with_room() -> Self {
        const ROOM: usize = 512;
        Trace {
            calls: Vec::with_capacity(ROOM),
            reads: Vec::with_capacity(ROOM),
            assignments: Vec::with_capacity(ROOM),
            reached: Vec::with_capacity(ROOM),
            ..Trace::default()
        }
    }
}
