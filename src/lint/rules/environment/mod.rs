//! Variables, modules and secrets.

mod conda_activate;
mod export_restricts_srun;
mod nccl_setting;
mod script_directory;
mod secret;
mod slurm_variable_format;
mod slurm_variable_unset;
mod unknown_variable;

crate::lint::registry::group! { "environment":
    "slurm-variable-unset" => slurm_variable_unset, WholeJob;
    "slurm-variable-format" => slurm_variable_format, Any;
    "unknown-variable" => unknown_variable, Any;
    "nccl-setting" => nccl_setting, Any;
    "export-restricts-srun" => export_restricts_srun, WholeJob;
    "conda-activate" => conda_activate, WholeJob;
    "script-directory" => script_directory, WholeJob;
    "secret" => secret, Any;
}
