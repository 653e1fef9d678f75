//! deepspeed, started on each node by srun and so without ssh.

use super::{Order, Written};
use crate::convert::relaunch::adapter::SAVED_GPUS;
use crate::convert::relaunch::words::{Word, line, option};

pub const HOSTFILE: &str = "DEEPSPEED_HOSTS";
pub const HOSTFILE_WRITER: &str = "scontrol show hostnames \"$SLURM_JOB_NODELIST\" | sed 's/$/ slots=";

pub fn write(order: &Order) -> Written {
    let (work, mut written) = (order.work, Written::default());
    if !work.contract.declared {
        written.name =
            vec![Word::text("env"), Word::text(format!("{SAVED_GPUS}=")).then(Word::task("$CUDA_VISIBLE_DEVICES"))];
    }
    written.name.extend(order.name("deepspeed", "deepspeed.launcher.runner"));
    if work.one_node {
        written.options.push(option("num_gpus", order.workers()));
    } else {
        let count = order.workers();
        let slots = if count.is_text() { count.plain() } else { format!("'{}'", count.plain()) };
        written.preparation =
            Some(format!("export {HOSTFILE}=$PWD/hostfile.$SLURM_JOB_ID\n{HOSTFILE_WRITER}{slots}/' >\"${HOSTFILE}\""));
        written.options.extend([
            line("--no_ssh"),
            option("hostfile", Word::exported(HOSTFILE)),
            option("node_rank", Word::task("$SLURM_NODEID")),
        ]);
        written.options.extend(order.address.host.clone().map(|host| option("master_addr", host)));
    }
    written.options.extend(order.address.port.clone().map(|port| option("master_port", port)));
    written.options.extend((!order.adds_rank_argument).then(|| line("--no_local_rank")));
    written.options.extend(order.form_option());
    written
}
