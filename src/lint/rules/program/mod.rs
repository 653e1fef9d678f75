//! What the Python program does, against the way it is started.

mod device_out_of_range;
mod duplicate_rank;
mod launcher_in_program;
mod lightning_layout;
mod loaders_bound_to_core;
mod local_master_addr;
mod master_port_replaced;
mod missing_program_option;
mod missing_worker_variable;
mod pool_exceeds_cpus;
mod process_group_size;
mod program_option_value;
mod program_stops;
pub(super) mod reporting;
mod shared_device;
mod unknown_program_option;
mod unused_gpus;
mod workers_all_rank_zero;
mod workers_train_alone;

crate::lint::registry::group! { "program":
    "missing-worker-variable" => missing_worker_variable, WholeJob;
    "program-stops" => program_stops, WholeJob;
    "lightning-layout" => lightning_layout, WholeJob;
    "duplicate-rank" => duplicate_rank, WholeJob;
    "process-group-size" => process_group_size, WholeJob;
    "workers-train-alone" => workers_train_alone, WholeJob;
    "workers-all-rank-zero" => workers_all_rank_zero, WholeJob;
    "local-master-addr" => local_master_addr, WholeJob;
    "master-port-replaced" => master_port_replaced, WholeJob;
    "launcher-in-program" => launcher_in_program, WholeJob;
    "device-out-of-range" => device_out_of_range, WholeJob;
    "shared-device" => shared_device, WholeJob;
    "unused-gpus" => unused_gpus, WholeJob;
    "pool-exceeds-cpus" => pool_exceeds_cpus, WholeJob;
    "loaders-bound-to-core" => loaders_bound_to_core, WholeJob;
    "unknown-program-option" => unknown_program_option, Any;
    "missing-program-option" => missing_program_option, Any;
    "program-option-value" => program_option_value, Any;
}
