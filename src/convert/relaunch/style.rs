//! The launcher styles, and what each gives its workers.

/// A way of starting one worker for each GPU.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Style {
    Torchrun,
    Srun,
    Accelerate,
    Deepspeed,
    Mpirun,
}

/// The variables that a program takes its rank from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Reads {
    /// RANK, LOCAL_RANK and WORLD_SIZE
    Torch,
    /// SLURM_PROCID, SLURM_LOCALID and SLURM_NTASKS
    Slurm,
}

impl Style {
    pub const ALL: [Style; 5] = [Style::Torchrun, Style::Srun, Style::Accelerate, Style::Deepspeed, Style::Mpirun];

    pub fn name(self) -> &'static str {
        match self {
            Style::Torchrun => "torchrun",
            Style::Srun => "srun",
            Style::Accelerate => "accelerate",
            Style::Deepspeed => "deepspeed",
            Style::Mpirun => "mpirun",
        }
    }

    /// It runs once on each node, and starts that node's workers.
    pub fn starts_workers(self) -> bool {
        !matches!(self, Style::Srun | Style::Mpirun)
    }

    /// It listens on the meeting's port itself.
    pub fn holds_port(self) -> bool {
        matches!(self, Style::Torchrun | Style::Accelerate)
    }

    /// Does any style give its workers a rank or a count under this name?
    pub fn is_rank_variable(name: &str) -> bool {
        Style::ALL.iter().any(|style| style.rank_variables().contains(&name))
    }

    /// Its names for a worker's rank, its rank on the node, the number of workers, that on the node, and the node's rank.
    pub fn rank_variables(self) -> [&'static str; 5] {
        match self {
            Style::Torchrun | Style::Accelerate => {
                ["RANK", "LOCAL_RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE", "GROUP_RANK"]
            }
            Style::Deepspeed => ["RANK", "LOCAL_RANK", "WORLD_SIZE", "LOCAL_SIZE", "CROSS_RANK"],
            Style::Srun => ["SLURM_PROCID", "SLURM_LOCALID", "SLURM_NTASKS", "SLURM_NTASKS_PER_NODE", "SLURM_NODEID"],
            Style::Mpirun => [
                "OMPI_COMM_WORLD_RANK",
                "OMPI_COMM_WORLD_LOCAL_RANK",
                "OMPI_COMM_WORLD_SIZE",
                "OMPI_COMM_WORLD_LOCAL_SIZE",
                "",
            ],
        }
    }
}
