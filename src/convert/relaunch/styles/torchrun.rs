//! torchrun. Options are spelt with underscores, which every version takes.

use super::{Order, Written};
use crate::convert::relaunch::words::{Word, line, option};

pub fn write(order: &Order) -> Written {
    let mut options = vec![option("nnodes", order.nodes()), option("nproc_per_node", order.workers())];
    match (order.host.clone(), order.port.clone()) {
        (None, None) => options[0] = line("--standalone"),
        (Some(host), Some(port)) if order.drawn => options.extend([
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
    options.extend(order.form_option("--module"));
    Written { name: order.name("torchrun", "torch.distributed.run"), options, ..Written::default() }
}
