//! `accelerate launch`.

use super::{Order, Written};
use crate::convert::relaunch::words::{Word, line, option};
use crate::convert::relaunch::{Outcome, decline};
use crate::job::Job;

pub fn write(job: &Job, order: &Order) -> Outcome<Written> {
    let work = order.work;
    if work.launch.workers().is_some_and(|workers| workers.n < 2) {
        return decline(
            job,
            job.launch_span(work.launch),
            "accelerate gives a lone worker no rank variables",
            "convert to torchrun",
        );
    }
    // Spelt out, so that the user's default configuration file cannot change them.
    let mut options = vec![line("--multi_gpu --mixed_precision=no --dynamo_backend=no")];
    options.extend([option("num_machines", order.nodes()), option("num_processes", order.all_workers())]);
    if !work.one_node {
        // c10d ignores the rank, but accelerate insists on having one.
        options.push(if order.address.drawn {
            line("--rdzv_backend=c10d --machine_rank=0")
        } else {
            option("machine_rank", Word::task("$SLURM_NODEID"))
        });
    }
    options.extend(order.address.host.clone().map(|host| option("main_process_ip", host)));
    options.extend(order.address.port.clone().map(|port| option("main_process_port", port)));
    options.extend(order.form_option());
    Ok(Written { name: order.name("accelerate launch", "accelerate.commands.launch"), options, ..Written::default() })
}
