//! The address of a converted launch's rendezvous.

use super::Route;
use super::adapter::{Fitted, follows_launcher, is_its_own_task};
use crate::convert::outcome::Outcome;
use crate::convert::read::{is_first_node, is_local, program};
use crate::convert::words::Word;
use crate::convert::workload::{Rendezvous, Style};
use crate::job::marks;
use crate::job::{Backend, Job, Launch};
use crate::shell::{Marks, Value};
use crate::slurm::variables::{FIRST_NODE, PORT_OF_JOB};

const STATIC_PORT: u16 = 29500;
const C10D_PORT: u16 = 29400;
/// Outside the range from which scripts and Lightning draw their ports, and with the one above it free.
const SPARE_PORT: &str = "$((30000 + SLURM_JOB_ID % 1000 * 2))";
const PORT_BELOW_ANY: &str = "$((${MASTER_PORT:-30001 + SLURM_JOB_ID % 1000 * 2} - 1))";

#[derive(Default)]
pub struct Address {
    /// Absent on one node, where a launcher's defaults do.
    pub host: Option<Word>,
    pub port: Option<Word>,
    /// The launchers draw their ranks, so none needs to be told its own.
    pub is_dynamic: bool,
    /// The assignments that it needs.
    pub definitions: Vec<String>,
}

impl Address {
    /// Assigns `value` to `wanted`, with a number after that name if the script gives it another value.
    pub fn define(&mut self, job: &Job, wanted: &str, value: &str) -> Word {
        let is_free = |name: &String| {
            job.trace
                .assignments
                .iter()
                .all(|set| set.name != name || job.text(set.span) == format!("{name}={value}"))
        };
        let name = [wanted.into()]
            .into_iter()
            .chain((2..).map(|n| format!("{wanted}{n}")))
            .find(is_free)
            .unwrap_or_default();
        self.definitions.push(format!("{name}={value}"));
        Word::batch(format!("${name}"))
    }

    /// Puts a comment after the last definition.
    fn remark(&mut self, text: &str) {
        if let Some(line) = self.definitions.last_mut() {
            *line += &format!("  # {text}");
        }
    }
}

pub fn choose(route: &Route, fitted: &Fitted) -> Outcome<Address> {
    let adapter = fitted.adapter.as_ref();
    let (job, to, one_node) = (route.job, route.to, route.workload.is_on_one_node);
    let mut address = Address::default();
    // c10d spares a shell for each task. It picks its server by name, and may number the nodes otherwise than Slurm.
    let is_textbook = to == Style::Torchrun
        && route.launcher().is_none()
        && (adapter.is_none() || fitted.rests_on_program || follows_launcher(route))
        && !knows_node(route)
        && route.source.call.context.realm == 0;
    match route.workload.rendezvous {
        // The program has both its address and its port, so torchrun may meet wherever it likes.
        _ if one_node
            && to == Style::Torchrun
            && adapter.is_some_and(|adapter| adapter.opens_port && !adapter.names_port)
            && route.source.behaviour.is_some_and(program::meets_locally) => {}
        _ if adapter.is_some_and(|adapter| adapter.opens_port) => {
            if !one_node
                || route.environment().is_open()
                || route.environment().get("MASTER_ADDR").is_some()
            {
                address.host = Some(own_host(route, &mut address).0);
            }
            let may_be_set =
                route.environment().is_open() || route.environment().get("MASTER_PORT").is_some();
            let names_port = adapter.is_some_and(|adapter| adapter.names_port);
            let port = match steady(route, "MASTER_PORT") {
                Some(_) => "$((MASTER_PORT - 1))",
                None if may_be_set && names_port => PORT_BELOW_ANY,
                None => SPARE_PORT,
            };
            address.port = Some(address.define(job, "launcher_port", port));
            address.remark(match route.source.behaviour {
                Some(_) => "the program opens a port of its own",
                None => "the program may open a port of its own",
            });
        }
        // The program finds its peers by itself, as it did.
        Rendezvous::Own if !to.starts_workers() && route.goal.reads.is_none() => {}
        Rendezvous::Own if one_node && to == Style::Torchrun => {}
        Rendezvous::Own => {
            // On one node, a launcher takes no host.
            if !one_node || !to.starts_workers() {
                let (host, value) = own_host(route, &mut address);
                (address.host, address.is_dynamic) =
                    (Some(host), is_textbook && value.is_none_or(is_first_node));
            }
            address.port = Some(match at_hand(route, "MASTER_PORT") {
                Some(_) => Word::batch("$MASTER_PORT"),
                None if to.starts_workers() => address.define(job, "launcher_port", PORT_OF_JOB),
                None => Word::batch(PORT_OF_JOB),
            });
        }
        Rendezvous::At {
            host,
            port,
            is_dynamic: was_dynamic,
        } => {
            // For one machine, accelerate gives c10d no endpoint, so that all such jobs of a node would meet.
            // An arm that was picked for the conversion may only ever run with more.
            let has_one = route.launch.nodes().is_some_and(|nodes| nodes.n == 1)
                && (one_node || job.subject.given_tests.is_empty());
            let keeps_dynamic = to == Style::Torchrun || to == Style::Accelerate && !has_one;
            address.is_dynamic = was_dynamic && keeps_dynamic
                || is_textbook && host.is_some_and(is_first_node) && !one_node;
            let spell = |name: &str, value: Value| match route.launcher() {
                Some(_) => Word::spell(job, value, route.span()),
                None => Ok(Word::batch(format!("${name}"))),
            };
            address.host = match if address.is_dynamic {
                host
            } else {
                route.workload.rendezvous.rank_zero_host()
            } {
                Some(host) => Some(spell("MASTER_ADDR", host)?),
                None if !to.starts_workers()
                    && steady(route, "MASTER_ADDR")
                        .is_some_and(|own| is_first_node(own) || one_node && is_local(own)) =>
                {
                    Some(Word::batch("$MASTER_ADDR"))
                }
                None if one_node => (!to.starts_workers()).then(|| Word::text("localhost")),
                None if let Some(own) = first_node_variable(job, route.launch) => Some(own),
                None if to.starts_workers() => Some(address.define(job, "head_node", FIRST_NODE)),
                None => Some(Word::batch(FIRST_NODE)),
            };
            address.port = match port {
                Some(port) => Some(spell("MASTER_PORT", port)?),
                None if has_port(job, route.launch)
                    && (!one_node || !to.starts_workers() || had_default_port(route)) =>
                {
                    Some(Word::batch("$MASTER_PORT"))
                }
                // It has the old launcher's default, and looks for a free port if that is taken.
                None if one_node && to == Style::Accelerate && had_default_port(route) => None,
                None if one_node => (to != Style::Torchrun).then(|| Word::batch(PORT_OF_JOB)),
                None => Some(Word::text(if was_dynamic {
                    C10D_PORT
                } else {
                    STATIC_PORT
                })),
            };
        }
    }
    Ok(address)
}

fn had_default_port(route: &Route) -> bool {
    route
        .launcher()
        .is_some_and(|launcher| launcher.rendezvous.backend == Backend::Static)
}

/// May a worker go by Slurm's number for its node? A node's only worker has that for its task's number too.
fn knows_node(route: &Route) -> bool {
    let (source, shell) = (route.source, &route.workload.environment.read_by_shell);
    let may_read = |name: &str| {
        shell.iter().any(|variable| variable.name == name)
            || source.outline.as_ref().is_some_and(|own| own.names(name))
            || (source.behaviour).is_some_and(|own| program::lookup(own, name).is_some())
            || source.may_also_read(route.job, name)
    };
    may_read("SLURM_NODEID")
        || is_its_own_task(route) && (source.behaviour.is_none() || may_read("SLURM_PROCID"))
}

/// A variable that the batch shell exports on every way here.
fn steady<'a>(route: &Route<'_, 'a>, name: &str) -> Option<Value<'a>> {
    route
        .environment()
        .exported(name)
        .and(assigned(route.job, route.launch, name))
}

/// A launcher is told its address in options, so it can use a variable that is not exported too.
fn at_hand<'a>(route: &Route<'_, 'a>, name: &str) -> Option<Value<'a>> {
    let is_given =
        |value: &Value| route.to.starts_workers() && !value.text.is_empty() && !is_local(*value);
    steady(route, name).or_else(|| assigned(route.job, route.launch, name).filter(is_given))
}

/// The script's own variable for the job's first node.
pub fn first_node_variable(job: &Job, launch: &Launch) -> Option<Word> {
    let variables = launch.outer_environment().variables.iter();
    // A loop's variable or `NO_PROXY` may hold it only by chance.
    let is_meant = |name: &str| {
        let name = name.to_ascii_lowercase();
        ["master", "head", "main", "primary"]
            .iter()
            .any(|own| name.contains(own))
    };
    let own = variables
        .filter(|(name, own)| own.items.len() == 1 && is_meant(name))
        .map(|own| own.0);
    let mut names = ["MASTER_ADDR"].into_iter().chain(own);
    let name = names.find(|name| set_above(job, launch, name).is_some_and(is_first_node))?;
    Some(Word::batch(format!("${name}")))
}

/// Does the script set a `MASTER_PORT` that can stand for the port which its launcher chose?
/// Where that looked for a free one, a constant could clash with another job's.
pub fn has_port(job: &Job, launch: &Launch) -> bool {
    let was_free = launch.launcher.as_deref().is_some_and(|own| {
        own.rendezvous.backend == Backend::Standalone
            || own
                .rendezvous
                .port
                .is_some_and(|port| port.value.text == "0")
    });
    set_above(job, launch, "MASTER_PORT").is_some_and(|own| {
        let may_clash = was_free && own.known().is_some() && !job.request.exclusive;
        !own.text.is_empty() && !may_clash
    })
}

/// A variable that is there where the launch is written, which may be in a string long before it runs.
fn set_above<'a>(job: &Job, launch: &Launch<'a>, name: &str) -> Option<Value<'a>> {
    let launcher = launch.launcher.iter().flat_map(|own| own.words.first());
    let first = launcher.chain(launch.program.words.first()).next()?;
    let set = launch.outer_environment().get(name)?.span;
    // One that is set for a single command, or in an inner shell, is not there when the launch's words are expanded.
    let mut sets = job.trace.assignments.iter();
    let is_of_batch_shell = sets.any(|own| own.span == set && own.context.process == 0)
        && !job.call(launch.call).span().contains(set);
    assigned(job, launch, name)
        .filter(|_| is_of_batch_shell && set.in_script() && set < first.value.span())
}

/// A variable that the batch shell sets on every way here.
fn assigned<'a>(job: &Job, launch: &Launch<'a>, name: &str) -> Option<Value<'a>> {
    let variable = launch.outer_environment().get(name)?;
    let (value, span) = (variable.value()?, variable.span);
    let mut sets = job.trace.assignments.iter();
    let is_of_task = sets.any(|set| set.span == span && set.context.realm > 0);
    (!variable.doubtful
        && !is_of_task
        && !value.has(marks::BY_NODE | marks::BY_PROCESS | Marks::PICKED))
    .then_some(value)
}

/// The script's `MASTER_ADDR` with its value, or else the first node.
fn own_host<'a>(route: &Route<'_, 'a>, address: &mut Address) -> (Word, Option<Value<'a>>) {
    let may_be_set =
        route.environment().is_open() || route.environment().get("MASTER_ADDR").is_some();
    match at_hand(route, "MASTER_ADDR") {
        Some(value) => (Word::batch("$MASTER_ADDR"), Some(value)),
        None if !may_be_set && let Some(own) = first_node_variable(route.job, route.launch) => {
            (own, None)
        }
        None if may_be_set => (
            address.define(
                route.job,
                "head_node",
                &format!("${{MASTER_ADDR:-{FIRST_NODE}}}"),
            ),
            Some(Value::EMPTY),
        ),
        None => {
            let host = address.define(route.job, "head_node", FIRST_NODE);
            if route.launch.nodes().is_some_and(|nodes| nodes.n == 1) {
                address.remark("so that `sbatch --nodes` can still grow the job");
            }
            (host, None)
        }
    }
}
