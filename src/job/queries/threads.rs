//! How many threads a launch's program is told to run, and the CPUs that it has for them.

use crate::job::model::{Settings, ToolScript};
use crate::job::{Job, Launch, Step};
use crate::shell::Arg;
use crate::slurm::{Asked, Count};
use crate::text::source::Span;
use crate::tools::threaded::{self, COMMON_OPTIONS, LOADER_OPTIONS, Tool};

/// What says how many threads there are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// An option of a tool that is known, or its script.
    Tool,
    /// An option that has this meaning in most programs.
    CommonOption,
    /// The same, for the processes that load data. They often wait for the disk.
    Loader,
    Variable(&'static str),
}

#[derive(Debug, Clone, Copy)]
pub struct Threads {
    pub count: Count,
    pub source: Source,
}

impl<'a> Launch<'a> {
    pub(super) fn verb(&self) -> &'a str {
        self.program.words.get(1).map_or("", Arg::text)
    }

    /// The threaded tool that the program is, unless it is told to send its work elsewhere.
    pub fn tool(&self) -> Option<Tool> {
        let tool = threaded::named(self.program.name(), self.verb())?;
        (!self
            .program
            .words
            .iter()
            .any(|word| tool.is_sent_elsewhere_by(word.text())))
        .then_some(tool)
    }

    /// How many ranks its input file has it start with an mpirun of its own.
    pub fn own_ranks(&self) -> Option<Count> {
        self.inputs
            .script
            .filter(|script| script.language.spans_nodes)
            .and_then(count_in)
    }

    pub fn needs_mpi(&self) -> bool {
        threaded::needs_mpi(self.program.name())
    }
}

impl<'a> Job<'a> {
    /// The value of the option that tells a tool of its threads, with the place of both.
    pub fn thread_option(&self, launch: &Launch<'a>) -> Option<(Arg<'a>, Span)> {
        let tool = launch.tool()?;
        self.tool_option(launch, || tool.options())
    }

    /// The value of the first of these options, with the place of both.
    pub(super) fn tool_option<I: Iterator<Item = &'static str>>(
        &self,
        launch: &Launch<'a>,
        options: impl Fn() -> I,
    ) -> Option<(Arg<'a>, Span)> {
        // What follows these belongs to the command or the Julia script that the tool runs.
        let is_last = |word: &str| matches!(word, "--" | ":::") || word.ends_with(".jl");
        let mut words = launch
            .program
            .words
            .iter()
            .enumerate()
            .take_while(|(_, word)| !is_last(word.text()));
        words.find_map(|(at, word)| {
            options().find_map(|option| {
                let rest = word.text().strip_prefix(option)?;
                let is_short = option.len() == 2 && !rest.starts_with(char::is_alphabetic);
                let start = match rest.bytes().next() {
                    None => {
                        return launch
                            .program
                            .words
                            .get(at + 1)
                            .map(|value| (*value, word.span().to(value.span())));
                    }
                    Some(b'=') => option.len() + 1,
                    Some(_) if is_short => option.len(),
                    Some(_) => return None,
                };
                Some((
                    Arg {
                        value: word.value.from(self.arena, start),
                        ..*word
                    },
                    word.span(),
                ))
            })
        })
    }

    /// Each number of threads that one process of the launch is told of.
    pub fn threads(&self, launch: &Launch<'a>) -> Vec<Threads> {
        let number = |text: &str| text.parse().ok();
        let mut all = Vec::new();
        let mut add =
            |count: Option<Count>, source| all.extend(count.map(|count| Threads { count, source }));
        add(
            self.thread_option(launch)
                .and_then(|(arg, span)| Count::of(arg.value, span, number)),
            Source::Tool,
        );
        let has_one_node = self.allocation.nodes.is_some_and(|nodes| nodes.n == 1);
        let script = launch
            .inputs
            .script
            .filter(|script| has_one_node || !script.language.spans_nodes);
        add(script.and_then(count_in), Source::Tool);
        if threaded::named(launch.program.name(), launch.verb())
            .is_none_or(|tool| tool.options().next().is_none())
        {
            let options = Settings::new(self.arena, launch, &[]);
            for (names, source) in [
                (&COMMON_OPTIONS[..], Source::CommonOption),
                (&LOADER_OPTIONS[..], Source::Loader),
            ] {
                add(Asked::count(options.count(names)), source);
            }
        }
        for name in threaded::VARIABLES {
            let count = launch
                .environment
                .exported(name)
                .and_then(|(value, span)| Count::of(value, span, number));
            add(
                count.filter(|count| count.span != Span::NOWHERE),
                Source::Variable(name),
            );
        }
        all
    }

    /// How many workers share how many CPUs: on one node, or in all where the header leaves the nodes open.
    /// `None` also where the job holds whole nodes.
    pub fn cpu_share(&self, launch: &Launch) -> Option<(Count, Count)> {
        let takes_all_memory = self.header.options().known("mem") == Some("0");
        // A step that takes only what it asks for, and names no CPUs, has one for each task.
        let names_cpus = launch.layout.cpus_per_task.is_some()
            || self
                .request
                .cpus_per_task
                .or(self.request.cpus_per_gpu)
                .is_given();
        let is_bare = |step: &Step| {
            step.is_exact
                && !step.request.partial
                && !step
                    .request
                    .cpus_per_task
                    .or(step.request.cpus_per_gpu)
                    .is_given()
        };
        let has_one_each = !names_cpus
            && !self.request.asks_for_gpus()
            && self.step_of(launch).is_some_and(is_bare);
        let cpus = if has_one_each {
            launch.layout.tasks_per_node
        } else {
            launch.layout.cpus_per_node
        };
        let on_node = launch.workers_per_node().zip(cpus);
        let in_all = || {
            launch
                .workers()
                .zip(self.allocation.cpus)
                .filter(|_| self.allocation.nodes.is_none())
        };
        on_node
            .or_else(in_all)
            .filter(|_| !self.request.exclusive && !takes_all_memory)
    }
}

/// The largest number of threads that a script spells out.
fn count_in(script: ToolScript) -> Option<Count> {
    // A sweep runs one script thousands of times.
    let (n, span) = (*script.opened.file.parsed(|_| largest_count(script))?)?;
    Some(
        Count::new(
            n,
            Span {
                file: script.opened.number,
                ..span
            },
        )
        .given(script.doubts),
    )
}

fn largest_count(script: ToolScript) -> Option<(u64, Span)> {
    let counts = script.code().filter_map(|(span, code)| {
        let code = code.to_ascii_lowercase().replace([' ', '\t'], "");
        let n = script.language.counts.iter().find_map(|start| {
            let (before, rest) = code.split_once(start)?;
            // The default of a function's parameter need never be used.
            let in_signature = before.rsplit_once("function").is_some_and(|(_, list)| {
                list.is_empty() || list.starts_with('(') && !list.contains(')')
            });
            let (digits, after) = rest.split_at(
                rest.find(|c: char| !c.is_ascii_digit())
                    .unwrap_or(rest.len()),
            );
            digits
                .parse()
                .ok()
                .filter(|_| !in_signature && !after.starts_with(['*', '/', '+', '-', '%', ':']))
        })?;
        Some((n, span))
    });
    counts.max_by_key(|count| count.0)
}
