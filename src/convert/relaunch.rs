//! Changes a script's launcher: read, plan, emit and verify.

use bumpalo::Bump;
use rustc_hash::FxHashSet;

use super::emit::{self, Depth, Draft};
use super::outcome::{Error, Note, Notes, Outcome, Product, START};
use super::plan::{self, Fit, Plan};
use super::read::{self, Source, branches};
use super::verify;
use super::workload::Goal;
use crate::job::{Job, Launch, Launcher, LauncherKind, Site, Subject};
use crate::lint;
use crate::shell::eval::GivenTest;
use crate::text::edit::Edit;
use crate::text::source::{self, Span, Unreadable};

const KEEPS_LAUNCHER: &str = "this launch does not run as the job stands, and keeps its launcher";

/// A conversion, and the launches that it had to leave, because they do not run as the job stands.
struct Converted {
    product: Product,
    left: Vec<Span>,
    edits: Vec<Edit>,
    /// What the edits of commands and directives span.
    extent: Option<Span>,
}

/// `bytes` are the file behind `subject`. A script that already has the style comes back unchanged.
pub fn relaunch<'a>(
    arena: &'a Bump,
    subject: Subject<'a>,
    bytes: &[u8],
    goal: Goal,
) -> Result<Product, Error> {
    let subject = for_conversion(subject, goal);
    let job = Job::analyse(arena, subject)?;
    // A launch behind a switch at the top of the script is converted as if the switch could go either way.
    let open_tests = branches::tests_before_launches(&job);
    let opened = (!open_tests.is_empty())
        .then(|| with_tests(&job, &open_tests))
        .transpose()?;
    let Converted {
        mut product, left, ..
    } = match opened.and_then(|opened| convert(&opened, bytes, goal).ok()) {
        Some(converted) => converted,
        None => match arm_by_arm(&job, bytes, goal) {
            Some(product) => return Ok(product),
            None => convert(&job, bytes, goal).map_err(|why| verify::with_fault(&job, why))?,
        },
    };
    let other_size = (!left.is_empty())
        .then(|| at_other_size(&job, &product.bytes, goal))
        .flatten();
    let told = match other_size {
        Some(_) => "this launch runs with another number of nodes, and was converted for that",
        None => KEEPS_LAUNCHER,
    };
    product.notes.extend(
        left.into_iter()
            .map(|span| Note::Line(job.line(span), told.into())),
    );
    Ok(Product {
        bytes: other_size.unwrap_or(product.bytes),
        ..product
    })
}

fn for_conversion(subject: Subject, goal: Goal) -> Subject {
    // torchrun and accelerate give their workers the same variables, so the program has no say.
    let gets_the_same = |launch: &Launch| {
        let is_elastic = |own: &Launcher| {
            matches!(own.kind, LauncherKind::Torchrun | LauncherKind::Accelerate)
                && !own.is_legacy()
        };
        launch.launcher.as_deref().is_some_and(is_elastic)
            && launch.wrappers.iter().all(|own| !own.under_launcher)
    };
    Subject {
        for_conversion: true,
        skims_program: match goal.style.is_elastic() {
            true => gets_the_same,
            false => |_| false,
        },
        ..subject
    }
}

fn with_tests<'a>(job: &Job<'a>, tests: &[GivenTest]) -> Result<Job<'a>, Unreadable> {
    let given_tests = &*job.arena.alloc_slice_copy(tests);
    Job::analyse(
        job.arena,
        Subject {
            given_tests,
            ..job.subject
        },
    )
}

/// Converts a launch that a branch puts into a variable, once for each arm. That is sound if no arm needs a change outside itself.
fn arm_by_arm(job: &Job, bytes: &[u8], goal: Goal) -> Option<Product> {
    let (mut edits, mut notes) = (Vec::new(), Notes::default());
    let arms = branches::arms_that_choose_launch(job)?;
    for arm in &arms {
        let taken = with_tests(job, &arm.tests).ok()?;
        if taken.launches.iter().all(Launch::is_direct) {
            continue;
        }
        // An arm may be written for another number of nodes. What holds for several holds for one, so that comes first.
        let attempt = |job: &Job| convert(job, bytes, goal).ok();
        let resized = || with_other_size(&taken, job.subject.file, attempt);
        let converted = if arm.goes_by_nodes && job.allocation.nodes?.n == 1 {
            resized().or_else(|| attempt(&taken))
        } else {
            attempt(&taken).or_else(resized)
        }?;
        let Some(extent) = converted.extent else {
            continue;
        };
        arm.lines.filter(|lines| lines.contains(extent))?;
        edits.extend(converted.edits);
        let own = converted.product.notes.into_iter();
        own.for_each(|note| notes.add(note));
        let is_in_arm = |span| {
            arms.iter()
                .any(|arm| arm.lines.is_some_and(|own| own.contains(span)))
        };
        for span in converted.left.into_iter().filter(|&span| !is_in_arm(span)) {
            notes.tell(job, span, KEEPS_LAUNCHER);
        }
    }
    // Each arm tidies the comments outside it in the same way.
    let mut seen = FxHashSet::default();
    edits.retain(|edit: &Edit| seen.insert((edit.span, edit.text.clone())));
    let mut draft = Draft::new(job, Depth::Written);
    draft.edits = edits;
    draft.skims_program = |_| true;
    let (bytes, new) = draft.apply(bytes, START).ok()?;
    let faults = lint::findings(&new);
    let is_sound = !draft.edits.is_empty() && verify::new_fault(job, &faults).is_none();
    is_sound.then_some(Product {
        bytes,
        notes: notes.list,
        faults,
    })
}

/// Converts the launches that a script has for one node if the job has several, or the other way round.
fn at_other_size(job: &Job, bytes: &[u8], goal: Goal) -> Option<Vec<u8>> {
    let text = source::decode(bytes).ok()?;
    let converted = with_other_size(job, &text, |other| convert(other, bytes, goal).ok())?;
    let converted = converted.product.bytes;
    let header = |text: &[u8]| {
        text.split(|&byte| byte == b'\n')
            .filter(|line| line.starts_with(b"#SBATCH"))
            .flatten()
            .copied()
            .collect::<Vec<u8>>()
    };
    (converted != bytes && header(&converted) == header(bytes)).then_some(converted)
}

/// Analyses `text` as submitted with two nodes if the job has one, and otherwise with one.
fn with_other_size<T>(job: &Job, text: &str, run: impl FnOnce(&Job) -> Option<T>) -> Option<T> {
    let (own, arena) = (job.subject, Bump::new());
    let nodes = if job.allocation.nodes?.n == 1 { 2 } else { 1 };
    let site = Site {
        sbatch_args: format!("{} --nodes={nodes}", own.site.sbatch_args),
        ..own.site.clone()
    };
    let subject = Subject {
        for_conversion: true,
        skims_program: own.skims_program,
        given_tests: own.given_tests,
        ..Subject::file(&arena, own.name, text, &site, own.repository)
    };
    run(&Job::analyse(&arena, subject).ok()?)
}

fn convert(job: &Job, bytes: &[u8], goal: Goal) -> Outcome<Converted> {
    let mut notes = Notes::default();
    let sources = read::sources(job, goal, &mut notes)?;
    if sources.is_empty() {
        let product =
            Product::unchanged(job, bytes, &format!("already uses {}", goal.style.name()));
        return Ok(Converted {
            product,
            left: Vec::new(),
            edits: Vec::new(),
            extent: None,
        });
    }
    // A command that a variable holds may leave no room for a launcher.
    let is_in_variable = |own: &Source| own.is_inline && own.call.text.layers().single().is_none();
    fit(job, bytes, goal, &sources, &notes).or_else(|declined| {
        match sources.iter().any(is_in_variable) {
            true => convert(
                job,
                bytes,
                Goal {
                    may_enter_task: false,
                    ..goal
                },
            ),
            false => Err(declined),
        }
    })
}

/// Tries ever fuller adapters, until the program does what it did.
fn fit<'a>(
    job: &Job<'a>,
    bytes: &[u8],
    goal: Goal,
    sources: &[Source<'_, 'a>],
    notes: &Notes,
) -> Outcome<Converted> {
    let attempt = |fit| {
        let plan = plan::plan(job, sources, goal, fit, notes.clone())?;
        // A launcher is best rewritten where it is written. Where that cannot work, the command that uses it may do.
        let has_launcher = sources
            .iter()
            .any(|source| source.launch.launcher.is_some());
        let [preferred, fallback] = if has_launcher {
            [Depth::Written, Depth::Command]
        } else {
            [Depth::Command, Depth::Written]
        };
        let fitting =
            write(job, &plan, bytes, preferred).or_else(|_| write(job, &plan, bytes, fallback))?;
        Ok((
            fitting,
            plan.launches.iter().any(|own| own.rests_on_program),
        ))
    };
    for fit in [Fit::Plain, Fit::Needed] {
        match attempt(fit)? {
            (Err(_), true) => {}
            (result, _) => return result,
        }
    }
    attempt(Fit::Everything)?.0
}

/// The outer result says whether the plan could be written, and the inner whether it suits the program.
fn write<'a>(
    job: &Job<'a>,
    plan: &Plan<'_, 'a>,
    bytes: &[u8],
    depth: Depth,
) -> Outcome<Outcome<Converted>> {
    let (mut draft, at) = (
        emit::script(job, plan, depth)?,
        plan.launches[0].route.span(),
    );
    let (bytes, new) = draft.apply(bytes, at)?;
    let converted: Vec<&Launch> = verify::same_job(&draft, &new, plan, at)?;
    let fits = plan
        .launches
        .iter()
        .zip(converted)
        .try_for_each(|(own, after)| verify::same_effects(own, &new, after));
    Ok(fits.and_then(|()| {
        let faults = lint::findings(&new);
        verify::compare_faults(job, &faults, at, &mut draft.notes)?;
        Ok(Converted {
            product: Product {
                bytes,
                notes: draft.notes.list,
                faults,
            },
            left: plan.left.clone(),
            edits: draft.edits,
            extent: draft.extent,
        })
    }))
}
