use super::reporting::{complaints, refusal, shown, written};
use crate::lint::rules::prelude::*;
use crate::python::argparse::Fault;

const OLD_TORCH: &str = "torch is older than 2.0";

pub fn check(report: &mut Report) {
    let job = report.job;
    for started @ (launch, behaviour) in job.behaviours() {
        let mut unknown = complaints(job, started)
            .filter_map(|found| Some((found, message(&found.1.fault, &shown(&found.1.name))?)));
        let Some((first @ (_, complaint, argument), message)) = unknown.next() else {
            continue;
        };
        let is_added = *argument == Some(0) && launch.adds_local_rank();
        let (message, help) = match launch.worker_launcher().filter(|_| is_added) {
            Some(launcher) => (
                format!(
                    "the launcher adds `{}` to the arguments, and {message}",
                    complaint.name
                ),
                if launcher.is_legacy() {
                    "use torchrun, or declare the option"
                } else {
                    "add `--no_local_rank`, or declare the option"
                },
            ),
            None => (
                message,
                "use the name that the program declares, or leave it out",
            ),
        };
        let has_old_spelling = matches!(&complaint.fault, Fault::Unknown(Some(own)) | Fault::NearMiss(own) if own == "--local_rank");
        let finding = refusal(report, started, first, "parsed here", message)
            .assuming_if(
                is_added && has_old_spelling,
                if behaviour.has_new_torch {
                    Doubt::Other(OLD_TORCH)
                } else {
                    Doubt::IfItHasRun(OLD_TORCH)
                },
            )
            .assuming_if(
                matches!(complaint.fault, Fault::NearMiss(_)),
                Doubt::Other("a library adds it"),
            )
            .help(help);
        for word in unknown.filter_map(|((_, _, argument), _)| written(launch, *argument)) {
            finding.also(word.span(), "nor this");
        }
    }
}

fn message(fault: &Fault, name: &str) -> Option<String> {
    Some(match fault {
        Fault::Unknown(None) => format!("the program has no option `{name}`"),
        Fault::Unknown(Some(near)) | Fault::NearMiss(near) => {
            format!("the program has `{}`, and no option `{name}`", shown(near))
        }
        Fault::Ambiguous(options) => {
            format!("`{name}` could be any of {}", shown(&options.join(", ")))
        }
        Fault::Extra => format!("nothing in the program takes the argument `{name}`"),
        _ => return None,
    })
}
