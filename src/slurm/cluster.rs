//! What one cluster offers and demands. Users store this as a cluster profile.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::shell::options::Options;

/// A cluster's partitions and its policy.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cluster {
    /// The version of this format.
    #[schemars(range(min = 1, max = 1))]
    pub version: u32,
    /// The Slurm release, such as "24.11".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slurm: Option<String>,
    #[serde(default)]
    pub partitions: Vec<Partition>,
    /// Every QOS that exists. Leave it out to allow any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub qos: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub policy: Vec<Policy>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Partition {
    pub name: String,
    /// Jobs that name no partition go here.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub default: bool,
    /// The longest time limit, as sbatch spells it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_time: Option<String>,
    /// The most nodes that one job may have, if that is fewer than there are.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_nodes: Option<u64>,
    /// The QOS that this partition allows. Leave it out to allow any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub qos: Option<Vec<String>>,
    /// One entry for each kind of node.
    #[serde(default)]
    pub nodes: Vec<NodeKind>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NodeKind {
    /// How many such nodes there are.
    pub count: u64,
    /// CPUs on each.
    pub cpus: u64,
    /// Memory on each, as sbatch spells it.
    pub memory: String,
    /// GPUs on each, by type. The type `gpu` stands for GPUs that have none.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub gpus: BTreeMap<String, u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub features: Vec<String>,
}

/// One thing that the site requires or forbids. Give one of the four, as `name` or `name=value`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub require_option: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forbid_option: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub require_variable: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forbid_variable: Option<String>,
    /// The partitions that it applies to. Leave it out for all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub partitions: Vec<String>,
    /// Shown to the user.
    pub message: String,
}

impl NodeKind {
    /// Its GPUs of one type, or of all.
    pub fn gpu_count(&self, model: Option<&str>) -> u64 {
        self.gpus
            .iter()
            .filter(|(own, _)| model.is_none_or(|model| model == *own))
            .fold(0, |sum, (_, n)| sum.saturating_add(*n))
    }
}

impl Cluster {
    /// The partitions that a job may run in. Empty if that is not known.
    pub fn partitions_for(&self, options: &Options) -> Vec<&Partition> {
        let wanted = |partition: &&Partition| match options.get("partition") {
            Some(setting) => setting.known().is_some_and(|names| names.split(',').any(|name| name == partition.name)),
            None => partition.default,
        };
        self.partitions.iter().filter(wanted).collect()
    }

    /// How many GPUs a whole node has, if all the nodes that the job could get agree.
    pub fn gpus_on_node(&self, options: &Options) -> Option<u64> {
        let partitions = self.partitions_for(options);
        let mut counts = partitions.iter().flat_map(|partition| &partition.nodes).map(|kind| kind.gpu_count(None));
        counts.next().filter(|&first| first > 0 && counts.all(|count| count == first))
    }
}
