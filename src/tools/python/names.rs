//! What can be told about Python code from the names in it.

use crate::text::bytes::{Stems, last_dotted};

/// Code that holds none of these cannot take part in setting a worker up, short of calling other code that does.
#[rustfmt::skip]
pub const SET_UP_WORDS: &[&str] = &[
    "environ", "getenv", "dist.", "distributed", "Distributed", "_rank", "world_size", "set_device", "device_count",
    "cuda:", "spawn", "Process", "subprocess", "argument", "Argument", "parse_", "Trainer", "Accelerator", "Fabric",
    "deepspeed", "MPI", "hvd.", "DataLoader", "cpu_count", "Pool", "setup", "launch", "def main", "ray.init",
    "LightningCLI", "init_dist", "LLM(",
];

/// A program that builds one of Lightning's trainers, or hands its configuration to code that does, holds one of these.
pub const TRAINER_WORDS: [&str; 7] = [
    "trainer",
    "Trainer",
    "fabric",
    "Fabric",
    "CLI",
    "import train",
    ".train import",
];

/// A program that holds one of these does not run with Lightning 2. No release of Bolts installs with it.
pub const OLD_LIGHTNING_WORDS: [&str; 8] = [
    "pl_bolts",
    "Trainer.from_argparse_args",
    "Trainer.add_argparse_args",
    "Trainer(gpus=",
    "def training_epoch_end",
    "def validation_epoch_end",
    "DDPPlugin",
    "LightningLoggerBase",
];

/// A program that spreads a model, or processes of its own, over the GPUs that it sees holds one of these.
pub const SPREADING_WORDS: [&str; 5] = [
    "device_map",
    "tensor_parallel_size",
    "nn.DataParallel",
    "mp.spawn(",
    "multiprocessing.spawn(",
];

/// Modules that only prepare or report, when `python -m` runs them.
#[rustfmt::skip]
pub fn is_chore(module: &str) -> bool {
    matches!(
        module,
        "pip" | "venv" | "virtualenv" | "ensurepip" | "uv" | "ipykernel" | "site" | "compileall" | "py_compile"
            | "json.tool" | "zipfile" | "tarfile" | "torch.utils.collect_env"
    )
}

/// Libraries that set no rank variable and form no process group, except in the calls that `function` lists.
#[rustfmt::skip]
pub fn is_inert(package: &str) -> bool {
    matches!(
        package,
        "torch" | "torchvision" | "torchaudio" | "torchmetrics" | "numpy" | "scipy" | "pandas" | "sklearn" | "matplotlib"
            | "seaborn" | "PIL" | "cv2" | "tqdm" | "wandb" | "tensorboard" | "tensorboardX" | "mlflow" | "yaml" | "einops"
            | "h5py" | "psutil" | "joblib" | "rich" | "loguru" | "packaging" | "typing_extensions" | "tiktoken"
            | "safetensors" | "huggingface_hub" | "omegaconf" | "hostlist" | "mpi4py" | "horovod" | "jax" | "flax" | "optax"
    )
}

/// Libraries that are taken for the real thing even where the repository has a folder of their name.
pub fn is_framework(package: &str) -> bool {
    is_inert(package)
        || matches!(
            package,
            "lightning"
                | "pytorch_lightning"
                | "lightning_fabric"
                | "accelerate"
                | "transformers"
                | "trl"
                | "deepspeed"
                | "hydra"
        )
}

/// The same holds of these as of `is_inert`'s, but repositories also give their names to folders of their own.
pub fn is_inert_if_installed(package: &str) -> bool {
    matches!(
        package,
        "datasets"
            | "timm"
            | "peft"
            | "diffusers"
            | "tokenizers"
            | "evaluate"
            | "webdataset"
            | "xarray"
    )
}

/// Libraries that set rank variables as soon as they are imported.
pub fn sets_up_on_import(package: &str) -> bool {
    matches!(package, "idr_torch" | "ezpz" | "smdistributed" | "unsloth")
}

/// Does the name of an unseen function suggest that it sets workers up, or runs the whole training?
pub fn may_set_up(path: &str) -> bool {
    static PARTS: Stems = Stems::new(&[
        "dist", "ddp", "slurm", "launch", "spawn", "parallel", "setup", "rank", "dotenv",
        "environ", "strategy",
    ]);
    static HARMLESS: Stems = Stems::new(&["sampler", "logg", "kwargs", "weight", "print"]);
    const ENDS: [&str; 8] = [
        "trainer",
        "runner",
        "cli",
        "main",
        "export",
        "instantiate",
        "from_argparse_args",
        "pretrain",
    ];
    const WHOLE: [&str; 6] = ["", "run", "exec", "import_module", "run_path", "run_module"];
    let name = last_dotted(path);
    let has_at = |start: usize, word: &str| {
        let own = name.get(start..start + word.len());
        own.is_some_and(|own| own.eq_ignore_ascii_case(word))
    };
    let is_suggestive = PARTS.any_in(name)
        || (ENDS.iter()).any(|end| has_at(name.len().saturating_sub(end.len()), end))
        || has_at(0, "init")
        || WHOLE.iter().any(|own| name.eq_ignore_ascii_case(own));
    is_suggestive && !HARMLESS.any_in(name) && path != "hydra.main"
}

/// Does the name of an unseen function suggest that it changes the object that it is given, short of setting up?
pub fn may_change_arguments(path: &str) -> bool {
    let name = last_dotted(path);
    [
        "update", "merge", "load", "parse", "set", "apply", "override",
    ]
    .iter()
    .any(|verb| name.starts_with(verb))
}

/// Variables that number the processes of a job, and that only a launcher, srun or mpirun can give each its own.
pub fn is_rank_variable(name: &str) -> bool {
    let launchers = [
        "RANK",
        "LOCAL_RANK",
        "GROUP_RANK",
        "WORLD_SIZE",
        "LOCAL_WORLD_SIZE",
        "TORCHELASTIC_RUN_ID",
    ];
    launchers.contains(&name) || name.starts_with("OMPI_COMM_WORLD_")
}

/// The fields of transformers' `TrainingArguments` in release 5, and those of release 4 that are still often given.
pub const TRAINING_ARGUMENTS: &str = "accelerator_config activation_checkpointing activation_checkpointing_kwargs adafactor adam_beta1 adam_beta2 \
    adam_epsilon auto_find_batch_size average_tokens_across_devices batch_eval_metrics bf16 bf16_full_eval data_seed \
    dataloader_drop_last dataloader_in_order dataloader_multiprocessing_context dataloader_num_workers \
    dataloader_persistent_workers dataloader_pin_memory dataloader_prefetch_factor ddp_backend ddp_broadcast_buffers \
    ddp_bucket_cap_mb ddp_find_unused_parameters ddp_static_graph ddp_timeout debug deepspeed disable_tqdm \
    dispatch_batches do_eval do_predict do_train enable_jit_checkpoint eval_accumulation_steps eval_delay \
    eval_do_concat_batches eval_on_start eval_steps eval_strategy eval_use_gather_object evaluation_strategy fp16 \
    fp16_backend fp16_full_eval fp16_opt_level fsdp fsdp_config fsdp_min_num_params \
    fsdp_transformer_layer_cls_to_wrap full_determinism generation_config generation_max_length generation_num_beams \
    gradient_accumulation_steps gradient_checkpointing gradient_checkpointing_kwargs greater_is_better \
    group_by_length half_precision_backend hub_always_push hub_model_id hub_private_repo hub_revision hub_strategy \
    hub_token ignore_data_skip include_for_metrics include_num_input_tokens_seen include_tokens_per_second \
    label_names label_smoothing_factor learning_rate length_column_name liger_kernel_config load_best_model_at_end \
    local_rank log_level log_level_replica log_on_each_node logging_dir logging_first_step logging_nan_inf_filter \
    logging_steps logging_strategy lr_scheduler_kwargs lr_scheduler_type max_grad_norm max_steps \
    metric_for_best_model neftune_noise_alpha no_cuda num_train_epochs optim optim_args optim_target_modules \
    output_dir overwrite_output_dir parallelism_config past_index per_device_eval_batch_size \
    per_device_train_batch_size per_gpu_eval_batch_size per_gpu_train_batch_size predict_with_generate \
    prediction_loss_only project push_to_hub remove_unused_columns report_to restore_callback_states_from_checkpoint \
    resume_from_checkpoint run_name save_on_each_node save_only_model save_safetensors save_steps save_strategy \
    save_total_limit seed sharded_ddp skip_memory_metrics sortish_sampler split_batches tf32 torch_compile \
    torch_compile_backend torch_compile_mode torch_empty_cache_steps torchdynamo trackio_bucket_id trackio_space_id \
    trackio_static_space_id train_sampling_strategy use_cache use_cpu use_liger_kernel warmup_ratio warmup_steps \
    weight_decay";

/// Making one of these forms the process group. TRL calls its own after their trainers, as in `SFTConfig`.
pub fn is_training_arguments(class: &str) -> bool {
    const OF_TRL: [&str; 9] = [
        "SFT", "DPO", "GRPO", "KTO", "ORPO", "CPO", "RLOO", "GKD", "Reward",
    ];
    let of_trl = class
        .strip_prefix("trl.")
        .and_then(|path| path.rsplit('.').next()?.strip_suffix("Config"));
    class.ends_with("TrainingArguments") || of_trl.is_some_and(|name| OF_TRL.contains(&name))
}
