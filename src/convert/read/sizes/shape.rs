//! A job's shape, and how a count follows it.

use crate::job::Job;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    pub nodes: u64,
    /// On each node. 0 for a job that has none, or whose number is not known.
    pub gpus: u64,
}

/// What a count is in proportion to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Scale {
    pub nodes: bool,
    pub gpus: bool,
}

impl Scale {
    pub const NODES: Scale = Scale {
        nodes: true,
        gpus: false,
    };
    pub const GPUS: Scale = Scale {
        nodes: false,
        gpus: true,
    };
    pub const BOTH: Scale = Scale {
        nodes: true,
        gpus: true,
    };

    pub fn of(self, shape: Shape) -> u64 {
        (if self.nodes { shape.nodes } else { 1 }).saturating_mul(if self.gpus {
            shape.gpus.max(1)
        } else {
            1
        })
    }

    /// The factors that `other` does not account for.
    pub fn without(self, other: Scale) -> Scale {
        Scale {
            nodes: self.nodes && !other.nodes,
            gpus: self.gpus && !other.gpus,
        }
    }

    /// What `count` becomes, if that is a whole number.
    pub fn apply(self, count: u64, old: Shape, new: Shape) -> Option<u64> {
        let product = count.checked_mul(self.of(new))?;
        product
            .is_multiple_of(self.of(old))
            .then(|| product / self.of(old))
    }
}

impl Shape {
    pub fn of(job: &Job) -> Option<Shape> {
        Some(Shape {
            nodes: job.allocation.nodes?.n,
            gpus: job.allocation.gpus_per_node.map_or(0, |gpus| gpus.n),
        })
    }
}
