//! How the program is started.

mod container;
mod deepspeed_hosts;
mod deprecated_launcher;
mod launcher_arguments;
mod launcher_per_task;
mod launcher_without_srun;
mod mpi_plugin;
mod nodes_mismatch;
mod program_arguments;
mod ray_start;
mod srun_runs_no_program;
mod trainer_layout;
mod workers_gpus_mismatch;
mod world_size_mismatch;

crate::lint::registry::group! { "launch":
    "launcher-per-task" => launcher_per_task, Any;
    "workers-gpus-mismatch" => workers_gpus_mismatch, Any;
    "launcher-without-srun" => launcher_without_srun, WholeJob;
    "nodes-mismatch" => nodes_mismatch, Any;
    "world-size-mismatch" => world_size_mismatch, Any;
    "launcher-arguments" => launcher_arguments, Any;
    "deprecated-launcher" => deprecated_launcher, Any;
    "deepspeed-hosts" => deepspeed_hosts, Any;
    "trainer-layout" => trainer_layout, Any;
    "ray-start" => ray_start, Any;
    "program-arguments" => program_arguments, Any;
    "srun-runs-no-program" => srun_runs_no_program, Any;
    "container" => container, Any;
    "mpi-plugin" => mpi_plugin, Any;
}
