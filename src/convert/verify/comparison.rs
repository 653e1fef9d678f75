//! Compares one launch or command of the result with the original's.

use crate::convert::emit::Draft;
use crate::convert::outcome::{Outcome, decline};
use crate::convert::plan::header::number;
use crate::convert::plan::{LaunchPlan, OVERWRITTEN, THREAD_COUNT};
use crate::convert::read::branches::{self, possibilities};
use crate::convert::read::environment;
use crate::convert::workload::{Rendezvous, Style, Variable};
use crate::job::{Job, Launch, marks};
use crate::lint::wording::brief;
use crate::lint::wording::plural;
use crate::shell::eval::{Assignment, Call};
use crate::shell::{Arg, Kind, Marks, Part, Quote, Value};
use crate::text::source::Span;
use crate::tools::{commands, interpreter};

pub const SIMPLIFY: &str = "simplify the launch, or convert it by hand";

pub fn differs<T>(job: &Job, at: Span, what: &str) -> Outcome<T> {
    decline(
        job,
        at,
        format!("the result would not be the same job: {what}"),
        SIMPLIFY,
    )
}

pub struct Comparison<'d, 'j, 'a> {
    pub draft: &'d Draft<'j, 'a>,
}

impl<'a> Comparison<'_, '_, 'a> {
    /// Unknown parts are equal if they are the same text, or stand in the same place.
    fn same(&self, before: Value, after: Value) -> bool {
        let spelt = |value: Value, by_place: &dyn Fn(Span) -> Option<u32>| -> String {
            let spell = |part: &Part| match part.kind {
                Kind::Written | Kind::Computed => part.text.into(),
                Kind::Symbol(symbol) => format!("\0{symbol:?}"),
                Kind::Number(bounds) if bounds.sample.is_some() => {
                    format!("\0{bounds:?}{:?}", part.marks.only(marks::BY_NODE))
                }
                _ => by_place(part.span)
                    .filter(|_| !part.marks.any(Marks::INHERITED))
                    .map_or(format!("\0{}", part.text), |at| format!("\0{at}")),
            };
            value.parts.iter().map(spell).collect()
        };
        spelt(before, &|_| None) == spelt(after, &|_| None)
            || spelt(before, &|span| {
                span.in_script().then(|| self.draft.moved(span.start))
            }) == spelt(after, &|span| span.in_script().then_some(span.start))
    }

    /// Where one analysis picked a possibility for a word, the other may have left it open.
    pub fn same_words(&self, before: &[Arg], after: &[Arg]) -> bool {
        let same = |(before, after): (&Arg, &Arg)| match [before, after]
            .map(|arg| arg.value.has(Marks::PICKED))
        {
            [true, false] => possibilities(after.value)
                .into_iter()
                .any(|after| self.same(before.value, after)),
            [false, true] => possibilities(before.value)
                .into_iter()
                .any(|before| self.same(before, after.value)),
            _ => self.same(before.value, after.value),
        };
        before.len() == after.len() && before.iter().zip(after).all(same)
    }

    fn differs(&self, launch: &Launch, what: &str) -> Outcome<()> {
        differs(self.draft.job, self.draft.job.launch_span(launch), what)
    }

    /// The first exported variable that `after` sees otherwise.
    fn changed_variable(
        &self,
        before: &Launch<'a>,
        after: &Launch<'a>,
        matters: impl Fn(&str, Span) -> bool,
    ) -> Option<&'a str> {
        let exported = before
            .environment
            .variables
            .iter()
            .filter(|(name, variable)| variable.exported && matters(name, variable.span));
        let mut changed = exported.filter(|(name, variable)| {
            let now = after.environment.exported(name).map(|(value, _)| value);
            variable
                .value()
                .is_some_and(|value| now.is_none_or(|now| !self.same(value, now)))
        });
        changed.next().map(|(name, _)| *name)
    }

    /// Is this one of the script's own variables, and not one that holds the launch?
    fn is_the_scripts(&self, name: &str, span: Span) -> bool {
        let job = self.draft.job;
        let is_launch = |part: &Part| {
            self.draft.replaces(part.span)
                || self
                    .draft
                    .edits
                    .iter()
                    .any(|edit| edit.span.range().is_empty() && part.span.contains(edit.span))
        };
        let holds_launch = || {
            job.trace.assignments.iter().any(|set| {
                set.span == span
                    && set.value.text.contains(' ')
                    && set.value.parts.iter().any(is_launch)
            })
        };
        let is_edited = self.draft.touches(span) && !job.text(span).contains("SLURM_");
        name == "PWD"
            || span != Span::NOWHERE && !self.draft.replaces(span) && !is_edited && !holds_launch()
    }

    pub fn untouched(&self, before: &Launch<'a>, after: &Launch<'a>) -> Outcome<()> {
        let shape = |launch: &Launch| {
            [
                launch.layout.nodes,
                launch.layout.tasks,
                launch
                    .layout
                    .visible_gpus()
                    .filter(|_| !commands::is_housekeeping(launch.program.name())),
            ]
            .map(number)
        };
        if shape(before) != shape(after) && !before.is_direct() {
            return self.differs(before, "this step would have other nodes, tasks or GPUs");
        }
        if !self.same_words(before.program.words, after.program.words) {
            return self.differs(
                before,
                &format!("`{}` would get other arguments", before.program.name()),
            );
        }
        let changed =
            self.changed_variable(before, after, |name, span| self.is_the_scripts(name, span));
        changed.map_or(Ok(()), |name| {
            self.differs(before, &format!("the program would see another {name}"))
        })
    }

    pub fn converted(
        &self,
        plan: &LaunchPlan<'_, 'a>,
        new: &Job<'a>,
        after: &Launch<'a>,
    ) -> Outcome<()> {
        let (route, before) = (&plan.route, plan.route.launch);
        if new.launcher_name(after) != Some(route.to.name())
            || [before.workers(), before.nodes()].map(number)
                != [after.workers(), after.nodes()].map(number)
        {
            let shape = |launch: &Launch| match launch.workers().zip(launch.nodes()) {
                Some((workers, nodes)) => {
                    format!(
                        "{} on {}",
                        plural(workers.n, "worker"),
                        plural(nodes.n, "node")
                    )
                }
                None => "a number of workers that cannot be worked out".into(),
            };
            return self.differs(
                before,
                &format!(
                    "{} would start {}, where the script has {}",
                    route.to.name(),
                    shape(after),
                    shape(before)
                ),
            );
        }
        if !self.same_words(&essence(before), &essence(after)) {
            if let Some(arg) = before
                .program
                .words
                .iter()
                .find(|arg| arg.value.has(Marks::PICKED))
            {
                return branches::undecided(self.draft.job, arg, "gives the program");
            }
            return self.differs(
                before,
                &format!(
                    "the program would run as `{}`",
                    brief(
                        &after
                            .program
                            .words
                            .iter()
                            .map(Arg::text)
                            .collect::<Vec<_>>()
                            .join(" ")
                    )
                ),
            );
        }
        if !self.same_address(plan, after) {
            return self.differs(
                before,
                "the workers would look for each other at another address",
            );
        }
        if let Some(name) = self.overwritten(plan, after) {
            let reason = format!(
                "accelerate must be given {name}, which is not yet set where its options are written"
            );
            return decline(self.draft.job, route.span(), reason, "export it further up");
        }
        self.same_environment(plan, after)
    }

    /// A variable that accelerate's option of the same meaning would give another value.
    fn overwritten(&self, plan: &LaunchPlan<'_, 'a>, after: &Launch<'a>) -> Option<&'static str> {
        let launcher = after
            .launcher
            .as_deref()
            .filter(|_| plan.route.to == Style::Accelerate)?;
        let differs = |(option, variable): &(&str, &str)| {
            let told = launcher.options.get(option).map(|own| own.value());
            let was = plan.route.environment().exported(variable).map(|own| own.0);
            told.zip(was).is_some_and(|(told, was)| {
                was.known().is_some() && !told.text.eq_ignore_ascii_case(was.text)
            })
        };
        OVERWRITTEN
            .into_iter()
            .chain([THREAD_COUNT])
            .find(differs)
            .map(|own| own.1)
    }

    fn same_address(&self, plan: &LaunchPlan<'_, 'a>, after: &Launch<'a>) -> bool {
        let (route, rendezvous) = (&plan.route, plan.route.workload.rendezvous);
        let is_own = plan
            .adapter
            .as_ref()
            .is_some_and(|adapter| adapter.opens_port);
        let (
            Rendezvous::At {
                host,
                port,
                is_dynamic,
            },
            false,
        ) = (rendezvous, is_own)
        else {
            return true;
        };
        let exported = |name| after.environment.exported(name).map(|(value, _)| value);
        let now = after.launcher.as_deref().map_or(
            [exported("MASTER_ADDR"), exported("MASTER_PORT")],
            |launcher| {
                [launcher.rendezvous.host, launcher.rendezvous.port]
                    .map(|given| given.map(|given| given.value))
            },
        );
        let host = if is_dynamic && plan.address.is_dynamic {
            host
        } else {
            rendezvous.rank_zero_host()
        };
        let host = host.filter(|_| !route.workload.is_on_one_node || now[0].is_some());
        [host, port]
            .into_iter()
            .zip(now)
            .all(|(was, now)| was.is_none_or(|was| now.is_some_and(|now| self.same(was, now))))
    }

    fn same_environment(&self, plan: &LaunchPlan<'_, 'a>, after: &Launch<'a>) -> Outcome<()> {
        let (job, route, before) = (self.draft.job, &plan.route, plan.route.launch);
        let (given, adapter) = (
            &route.workload.environment,
            plan.adapter.clone().unwrap_or_default(),
        );
        let knows_gpus =
            before.layout.gpus_per_node.is_some() && after.layout.gpus_per_node.is_some();
        let adapters = environment::adapter_spans(before);
        let changed = self.changed_variable(before, after, |name, span| match name {
            "MASTER_ADDR" | "MASTER_PORT"
                if before.launcher.is_some() || route.to.starts_workers() =>
            {
                false
            }
            // The program's effects show whether it still gets the same GPU.
            "CUDA_VISIBLE_DEVICES" => {
                knows_gpus
                    && !(route.has_srun() != route.has_srun_after()
                        && environment::lists_all_gpus(before))
                    && !((plan.rests_on_program || route.goal.reads.is_some())
                        && given.has_own_gpu
                        && !adapter.picks_gpu)
            }
            "SRUN_CPUS_PER_TASK" | "SLURM_CPUS_PER_TASK" => false,
            _ if given.settings.iter().any(|setting| setting.0 == name) => false,
            "OMP_NUM_THREADS" => true,
            // An earlier adapter spelt these in the old launcher's variables, and the plan has given each anew.
            _ if Variable::named(name).is_some()
                && adapters.iter().any(|own| own.contains(span)) =>
            {
                false
            }
            "PATH"
                if after
                    .environment
                    .exported(name)
                    .is_some_and(|(path, _)| path.text.ends_with(":.")) =>
            {
                false
            }
            "SLURM_NTASKS_PER_NODE" if route.to == Style::Srun => false,
            _ if self.is_the_scripts(name, span)
                && !route.source.mappings.iter().any(|own| own.contains(span))
                && !adapters.iter().any(|own| own.contains(span)) =>
            {
                true
            }
            _ if plan.lost.iter().any(|variable| variable.name == name)
                || adapter.hidden.contains(&name) =>
            {
                false
            }
            _ => {
                route.goal.reads.is_none()
                    && given.relied_on.iter().any(|variable| variable.name == name)
            }
        });
        let Some(name) = changed else { return Ok(()) };
        let is_export = |set: &&Assignment| {
            set.name == name && set.context.realm == 0 && set.calls_before <= before.call
        };
        if name == "CUDA_VISIBLE_DEVICES"
            && route.has_srun() != route.has_srun_after()
            && let Some(export) = job.trace.assignments.iter().rfind(is_export)
        {
            let reason = format!(
                "srun replaces this {name} with the job's GPUs, and without srun the workers get it as it is"
            );
            return decline(
                job,
                export.span,
                reason,
                "remove it, since Slurm sets it to the job's GPUs",
            );
        }
        if let Some(export) = job
            .trace
            .assignments
            .iter()
            .rfind(is_export)
            .filter(|_| route.to.variables().iter().any(|own| own.name == name))
        {
            let reason = format!(
                "{} sets {name} for each worker, so the program would see another {name} than this",
                route.to.name()
            );
            return decline(job, export.span, reason, "remove it");
        }
        self.differs(before, &format!("the program would see another {name}"))
    }

    /// A command of the batch shell, other than a launch, that would not run as it did.
    pub fn changed_command(&self, new: &Job<'a>) -> Option<Call<'a>> {
        let old = self.draft.job;
        let is_other = |job: &Job, call: &Call| {
            // A new srun may take in the shell that chooses the launcher's software.
            (call.context.realm == 0 || commands::activates(call))
                && commands::is_housekeeping(call.name())
                && !commands::looks_up_program(call)
                && job.in_script(call.span()) == call.span()
        };
        let mut later = new.program_calls().filter(|call| is_other(new, call));
        let mut earlier = old.program_calls().filter(|call| {
            call.context.realm == 0 && is_other(old, call) && !self.draft.replaces(call.span())
        });
        earlier
            .find(|before| {
                !later.any(|after| {
                    after.span().start == self.draft.moved(before.span().start)
                        && self.same_words(before.args, after.args)
                })
            })
            .copied()
    }
}

/// A program's words without its interpreter, and without the rank argument that a launcher or an adapter puts in.
fn essence<'a>(launch: &Launch<'a>) -> Vec<Arg<'a>> {
    let is_interpreter = |arg: &Arg| {
        arg.program().is_some_and(interpreter::is_python)
            || arg.program().is_none()
                && launch
                    .program
                    .words
                    .get(1)
                    .is_some_and(|next| next.text() == "-u")
    };
    let start = if launch.program.words.first().is_some_and(is_interpreter) {
        1 + usize::from(
            launch
                .program
                .words
                .get(1)
                .is_some_and(|flag| flag.text() == "-u"),
        )
    } else {
        0
    };
    let is_injected = |arg: &&Arg| {
        ["--local_rank=", "--local-rank="]
            .iter()
            .any(|flag| arg.text().starts_with(flag))
            && arg
                .value
                .parts
                .iter()
                .any(|part| part.layers.outermost() == Some(Quote::Single))
    };
    launch.program.words[start..]
        .iter()
        .filter(|arg| !is_injected(arg))
        .copied()
        .collect()
}
