//! torchrun. Options are spelt with underscores, which every version takes.

use super::{Order, Written};
use crate::convert::relaunch::words::{Line, Word, line, option};
use crate::convert::relaunch::work::Work;

pub fn write(order: &Order) -> Written {
    let mut options = vec![option("nnodes", order.nodes()), option("nproc_per_node", order.workers())];
    match (order.address.host.clone(), order.address.port.clone()) {
        (None, None) => options[0] = line("--standalone"),
        (Some(host), Some(port)) if order.address.drawn => options.extend([
            line("--rdzv_backend=c10d"),
            option("rdzv_endpoint", host.then(Word::text(":")).then(port)),
            option("rdzv_id", Word::batch("$SLURM_JOB_ID")),
        ]),
        (host, port) => {
            options.extend((!order.work.one_node).then(|| option("node_rank", Word::task("$SLURM_NODEID"))));
            options.extend(
                host.map(|host| option("master_addr", host))
                    .into_iter()
                    .chain(port.map(|port| option("master_port", port))),
            );
        }
    }
    options.extend(order.form_option());
    Written { name: order.name("torchrun", "torch.distributed.run"), options, ..Written::default() }
}

/// Puts `--` first, since torchrun's parser fails on a program's option that starts like two of its own.
pub fn end_options(work: &Work, worker: &mut Vec<Line>) {
    if let Some(first) = worker.first_mut() {
        first.insert(0, Word::text("--"));
    } else if work.worker.iter().any(|arg| arg.text().starts_with("--") || arg.is_loose()) {
        worker.push(line("--"));
    }
}
