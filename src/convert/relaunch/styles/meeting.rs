//! Where the workers of a converted launch meet.

use super::Order;
use crate::convert::relaunch::words::Word;
use crate::convert::relaunch::work::{Meeting, Work};
use crate::convert::relaunch::{Outcome, Style, adapter};
use crate::job::Job;
use crate::shell::Value;
use crate::slurm::variables::{FIRST_NODE, PORT_OF_JOB};

/// The host, the port, and whether ranks are drawn there.
pub fn address(job: &Job, work: &Work, preparation: &mut Vec<String>) -> Outcome<(Option<Word>, Option<Word>, bool)> {
    let mut defined = Vec::new();
    let mut define = |wanted: &str, value: String| {
        let is_taken = |name: &String| {
            job.trace.assignments.iter().any(|set| set.name == name && job.text(set.span) != format!("{name}={value}"))
        };
        let name = [wanted.into()]
            .into_iter()
            .chain((2..).map(|n| format!("{wanted}{n}")))
            .find(|name| !is_taken(name))
            .unwrap_or_default();
        defined.push(format!("{name}={value}"));
        Word::batch(format!("${name}"))
    };
    let is_textbook = work.contract.declared && work.to == Style::Torchrun && work.launch.launcher.is_none();
    let (host, port, drawn) = match work.meeting {
        Meeting::Own
            if !work.to.starts_workers()
                && (work.contract.own_meeting || work.launch.launcher.is_none())
                && !work.contract.declared =>
        {
            (None, None, false)
        }
        Meeting::Own if work.one_node && work.contract.declared && work.to.starts_workers() => (None, None, false),
        Meeting::Own => {
            let port = if adapter::frees_port(work) {
                "$((${MASTER_PORT:-30001 + SLURM_JOB_ID % 1000 * 2} - 1))".into()
            } else {
                format!("${{MASTER_PORT:-{PORT_OF_JOB}}}")
            };
            (
                Some(define("head_node", format!("${{MASTER_ADDR:-{FIRST_NODE}}}"))),
                Some(define("launcher_port", port)),
                is_textbook,
            )
        }
        Meeting::At { host, port, drawn } => {
            let drawn = (drawn || is_textbook) && work.to.holds_port();
            let spell = |name: &str, value: Value| {
                if work.launch.launcher.is_none() {
                    Ok(Word::batch(format!("${name}")))
                } else {
                    work.spell(job, value)
                }
            };
            let host = match if drawn { host } else { work.rank_zero_host() } {
                Some(host) => Some(spell("MASTER_ADDR", host)?),
                None if work.one_node => (!work.to.starts_workers()).then(|| Word::text("localhost")),
                None if work.to.starts_workers() => Some(define("head_node", FIRST_NODE.into())),
                None => Some(Word::batch(FIRST_NODE)),
            };
            let default = match work.meeting {
                _ if work.one_node => Some(Word::batch(PORT_OF_JOB)).filter(|_| work.to != Style::Torchrun),
                Meeting::At { drawn: true, .. } => Some(Word::text(29400)),
                _ => Some(Word::text(29500)),
            };
            (host, port.map(|port| spell("MASTER_PORT", port)).transpose()?.or(default), drawn)
        }
    };
    let remark = if adapter::frees_port(work) { "  # the workers keep the port above for themselves" } else { "" };
    preparation.extend((!defined.is_empty()).then(|| defined.join("\n") + remark));
    Ok((host, port, drawn))
}

/// Without a launcher, the workers find the address in their environment.
pub fn exported_address(order: &Order) -> Option<String> {
    let environment = order.work.environment();
    let lines = [("MASTER_ADDR", &order.host), ("MASTER_PORT", &order.port)].into_iter().filter_map(|(name, word)| {
        let value = word.as_ref()?.assigned();
        let is_itself = value.trim_matches(['$', '{', '}']) == name;
        if is_itself {
            environment.exported(name).is_none().then(|| name.into())
        } else {
            Some(format!("{name}={value}"))
        }
    });
    let items: Vec<String> = lines.collect();
    (!items.is_empty())
        .then(|| format!("export {}", items.join(if items.concat().len() < 70 { " " } else { "\nexport " })))
}
