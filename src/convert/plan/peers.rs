//! Programs whose workers would no longer find each other, or would start to.

use super::Route;
use crate::convert::outcome::{Outcome, decline, place};
use crate::convert::read::names_address;
use crate::convert::workload::Style;
use crate::job::program::effects::Framework;
use crate::shell::Arg;

/// Declines a program that finds its peers through MPI or JAX, and not at an address.
pub fn check(route: &Route) -> Outcome<()> {
    let Route {
        job,
        launch,
        to,
        goal,
        ..
    } = *route;
    if route.keeps_tasks() {
        return Ok(());
    }
    let reason = |how: &str| {
        format!(
            "the program {how} its peers through MPI or JAX, which {} does not serve in the same way",
            to.name()
        )
    };
    let seen = job.behaviour(launch);
    if let Some(behaviour) = seen {
        let first = behaviour.first();
        // DeepSpeed asks MPI only for want of torch's variables.
        let falls_back = first
            .groups
            .iter()
            .any(|group| group.framework == Framework::Deepspeed)
            && !job.python_mentions("mpi4py");
        if first.uses_mpi && !falls_back
            || first
                .groups
                .iter()
                .any(|group| group.framework == Framework::Jax)
        {
            return decline(
                job,
                route.span(),
                reason("finds"),
                format!("keep {}", route.old_name()),
            );
        }
        if let Some((site, _)) = behaviour
            .trains_alone()
            .filter(|_| goal.reads.is_none() && to.starts_workers() && !first.groups.is_empty())
        {
            let reason = format!(
                "each task now trains alone ({}), and under {} they would train together",
                place(job, site.span),
                to.name()
            );
            return decline(
                job,
                route.span(),
                reason,
                "if that is what you want, give --program-reads torch",
            );
        }
    }
    if route.launcher().is_some() || route.source.behaviour.is_some() {
        return Ok(());
    }
    if (route.source.outline.as_ref()).is_some_and(|own| own.joins_mpi) && to != Style::Mpirun {
        let help = "if it does not, say what the program reads with --program-reads";
        return decline(job, route.span(), reason("seems to find"), help);
    }
    let naming = |names: &[&str]| {
        let has_name = |arg: &&Arg| {
            arg.text()
                .split(|c: char| !c.is_ascii_alphanumeric())
                .any(|word| names.contains(&word))
        };
        launch.program.words.iter().find(has_name).map(Arg::span)
    };
    let option = route
        .step
        .and_then(|step| step.options.get("mpi"))
        .map(|option| (option.value(), option.span()));
    let plugin = option
        .or(launch.environment.exported("SLURM_MPI_TYPE"))
        .filter(|plugin| plugin.0.known() != Some("none"));
    if let Some(span) = plugin
        .map(|plugin| plugin.1)
        .or(naming(&["horovod", "mpi4py", "jax"]))
    {
        return decline(
            job,
            span,
            reason("seems to find"),
            "if it does not, remove this",
        );
    }
    // Weaker signs count only where the workers have no other way to find each other.
    let hints_at_mpi = route
        .workload
        .environment
        .relied_on
        .iter()
        .any(|own| own.name.contains("MPI"))
        || naming(&["mpi"]).is_some();
    let has_peers = launch.workers().is_none_or(|workers| workers.n > 1);
    let has_address =
        launch.environment.exported("MASTER_ADDR").is_some() || names_address(route.source.worker);
    if hints_at_mpi
        && has_peers
        && !has_address
        && goal.reads.is_none()
        && !goal.is_stated
        && to != Style::Mpirun
    {
        let reason = format!(
            "the workers get no address and seem to use MPI, which may not work under {}",
            to.name()
        );
        return decline(
            job,
            route.span(),
            reason,
            "if they do not, say what the program reads with --program-reads",
        );
    }
    Ok(())
}
