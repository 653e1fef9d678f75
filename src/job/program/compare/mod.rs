//! Questions that set what the sample workers do against each other and against their launch.

mod devices;
mod failures;
mod groups;

use super::effects::{Child, Device, Effects, Failure, Group};
use super::{Behaviour, Worker};
use crate::job::Launch;
use crate::python::Reach;

/// Rules about the script judge these variables, unless the program is seen to ignore them.
const JUDGED_IN_SCRIPT: [&str; 5] = [
    "RANK",
    "LOCAL_RANK",
    "WORLD_SIZE",
    "MASTER_ADDR",
    "MASTER_PORT",
];

/// A worker, or a process that one has spawned.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Process {
    pub worker: Worker,
    pub child: Option<Child>,
}

/// A process in a process group.
#[derive(Debug, Clone, Copy)]
pub struct Member<'b> {
    pub process: Process,
    pub group: &'b Group,
    pub effects: &'b Effects,
}

impl Effects {
    /// Does the worker take its own rank, and its own GPU if any? If the first and the last do, so do those between.
    pub(super) fn is_in_place(&self, worker: Worker) -> bool {
        let has_rank = |group: &Group| group.rank.n == Some(worker.rank as i64);
        let is_own = |device: &Device| {
            !device.is_own_view
                && device.index.n.is_none_or(|n| n == worker.local as i64)
                && device.visible.is_none_or(|seen| worker.local < seen)
        };
        !self.groups.is_empty()
            && self.groups.iter().all(has_rank)
            && self.devices.iter().all(is_own)
            && self.launchers.is_empty()
            && self.failure.as_ref().is_none_or(Failure::is_plain_exit)
    }
}

impl Behaviour<'_> {
    /// Would any rule speak up, or does a rule about the script need to know what the program does not do?
    pub(super) fn is_suspect(&self, launch: &Launch) -> bool {
        let first = self.first();
        let seems_unused =
            |name: &&str| launch.environment.exported(name).is_some() && first.read(name).is_none();
        let may_be_excused = launch.is_plain_group()
            && first.is_whole()
            && JUDGED_IN_SCRIPT.iter().any(seems_unused);
        let ends_early = self.samples.iter().any(|(_, own)| {
            own.failure
                .as_ref()
                .is_some_and(|failure| !failure.is_plain_exit())
        });
        ends_early
            || may_be_excused
            || !first.complaints.is_empty()
            || first.lightning.is_some_and(|(_, fault)| fault.is_some())
            || launch.is_direct() && first.lightning_tasks.is_some()
            || self.failure().is_some()
            || self.duplicate_rank().is_some()
            || self.wrong_size().is_some()
            || self.trains_alone().is_some()
            || self.default_rank_test().is_some()
            || self.local_master().is_some()
            || self.replaced_port(launch).is_some()
            || self.missing_device().is_some()
            || self.short_server().is_some()
            || self.shared_device().is_some()
            || self.unused_gpus(launch).is_some()
            || self.crowded_gpu(launch).is_some()
            || self.launcher_per_worker().is_some()
    }

    /// Was all of the program followed, and does no worker look at this variable?
    pub fn ignores(&self, name: &str) -> bool {
        self.reach == Reach::Everything
            && self
                .samples
                .iter()
                .all(|(_, own)| own.is_whole() && own.read(name).is_none())
    }

    /// Is the program seen to start work on other nodes by its own means?
    pub fn reaches_nodes(&self) -> bool {
        self.first().reaches_nodes
    }
}
