//! The address that a converted launch is given to meet at.

use crate::convert::relaunch::meeting::Meeting;
use crate::convert::relaunch::words::Word;
use crate::convert::relaunch::work::Work;
use crate::convert::relaunch::{Outcome, Style, adapter};
use crate::job::Job;
use crate::shell::Value;
use crate::slurm::variables::{FIRST_NODE, PORT_OF_JOB};

#[derive(Default)]
pub struct Address {
    /// Absent on one node, where a launcher's defaults do.
    pub host: Option<Word>,
    pub port: Option<Word>,
    /// The launchers draw their ranks, so none needs to be told its own.
    pub drawn: bool,
}

/// The variables that the address needs are added to `paragraphs`.
pub fn choose(job: &Job, work: &Work, paragraphs: &mut Vec<String>) -> Outcome<Address> {
    let mut defined = Vec::new();
    let mut define = |wanted: &str, value: &str| {
        let name = free_name(job, wanted, value);
        defined.push(format!("{name}={value}"));
        Word::batch(format!("${name}"))
    };
    let is_textbook = work.contract.declared && work.to == Style::Torchrun && work.launch.launcher.is_none();
    let address = match work.meeting {
        // The program meets by itself, as it did.
        Meeting::Own if !work.to.starts_workers() && !work.contract.declared => Address::default(),
        Meeting::Own if work.to.starts_workers() && work.contract.declared && work.one_node => Address::default(),
        Meeting::Own => {
            let port = if adapter::frees_port(work) {
                "$((${MASTER_PORT:-30001 + SLURM_JOB_ID % 1000 * 2} - 1))".into()
            } else {
                format!("${{MASTER_PORT:-{PORT_OF_JOB}}}")
            };
            Address {
                // On one node, deepspeed takes no host.
                host: (work.to != Style::Deepspeed || !work.one_node)
                    .then(|| define("head_node", &format!("${{MASTER_ADDR:-{FIRST_NODE}}}"))),
                port: Some(define("launcher_port", &port)),
                drawn: is_textbook,
            }
        }
        Meeting::At { host, port, drawn: was_drawn } => {
            let drawn = (was_drawn || is_textbook) && work.to.holds_port();
            let spell = |name: &str, value: Value| match work.launch.launcher {
                Some(_) => work.spell(job, value),
                None => Ok(Word::batch(format!("${name}"))),
            };
            let host = match if drawn { host } else { work.meeting.rank_zero_host() } {
                Some(host) => Some(spell("MASTER_ADDR", host)?),
                None if work.one_node => (!work.to.starts_workers()).then(|| Word::text("localhost")),
                None if work.to.starts_workers() => Some(define("head_node", FIRST_NODE)),
                None => Some(Word::batch(FIRST_NODE)),
            };
            let port = match port {
                Some(port) => Some(spell("MASTER_PORT", port)?),
                None if work.one_node => (work.to != Style::Torchrun).then(|| Word::batch(PORT_OF_JOB)),
                None => Some(Word::text(if was_drawn { 29400 } else { 29500 })),
            };
            Address { host, port, drawn }
        }
    };
    let remark = if adapter::frees_port(work) { "  # the workers keep the port above for themselves" } else { "" };
    paragraphs.extend((!defined.is_empty()).then(|| defined.join("\n") + remark));
    Ok(address)
}

/// `wanted`, with a number after it if the script gives that name another value.
fn free_name(job: &Job, wanted: &str, value: &str) -> String {
    let is_free = |name: &String| {
        job.trace.assignments.iter().all(|set| set.name != name || job.text(set.span) == format!("{name}={value}"))
    };
    [wanted.into()].into_iter().chain((2..).map(|n| format!("{wanted}{n}"))).find(is_free).unwrap_or_default()
}

impl Address {
    /// Without a launcher, the workers find the address in their environment.
    pub fn exports(&self, work: &Work) -> Option<String> {
        let item = |(name, word): (&str, &Option<Word>)| {
            let value = word.as_ref()?.assigned();
            if value.trim_matches(['$', '{', '}']) == name {
                work.environment().exported(name).is_none().then(|| name.into())
            } else {
                Some(format!("{name}={value}"))
            }
        };
        let items: Vec<String> =
            [("MASTER_ADDR", &self.host), ("MASTER_PORT", &self.port)].into_iter().filter_map(item).collect();
        let separator = if items.concat().len() < 70 { " " } else { "\nexport " };
        (!items.is_empty()).then(|| format!("export {}", items.join(separator)))
    }
}
