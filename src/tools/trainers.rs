//! What each training and serving framework calls its parallel sizes and its batch, and what it demands of them.
//!
//! A name is an option, a Hydra override or a path of keys in a configuration, with `_` for `-`.

use Quantity::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quantity {
    Tensor,
    Pipeline,
    Context,
    Expert,
    /// The tensor parallel size inside an expert.
    ExpertTensor,
    /// Whole copies of the model.
    Data,
    /// Workers that each hold a shard of one copy, and each take their own samples.
    Shard,
    /// Samples for each replica in one pass.
    MicroBatch,
    /// Passes for each step of the optimiser.
    Accumulation,
    GlobalBatch,
    Nodes,
    /// For each node.
    Devices,
}

impl Quantity {
    pub const COUNT: usize = Devices as usize + 1;

    pub fn name(self) -> &'static str {
        match self {
            Tensor => "tensor",
            Pipeline => "pipeline",
            Context => "context",
            Expert => "expert",
            ExpertTensor => "expert tensor",
            Data => "data",
            Shard => "shard",
            MicroBatch => "micro batch",
            Accumulation => "accumulation",
            GlobalBatch => "global batch",
            Nodes => "nodes",
            Devices => "devices",
        }
    }
}

/// Where a framework's workers come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Workers {
    /// srun or a launcher starts them.
    Launched,
    /// It starts one for each GPU that its parallel sizes multiply to.
    Own,
    /// It takes `Nodes` times `Devices` from a Ray cluster.
    FromRay,
}

#[derive(Debug)]
pub struct Trainer {
    pub name: &'static str,
    /// A command, a module or a script whose name starts so is this framework's own.
    pub programs: &'static [&'static str],
    /// A program that is given any of these settings is likely to use it.
    pub signs: &'static [&'static str],
    /// Of several names the first that is given counts.
    pub names: &'static [(Quantity, &'static [&'static str])],
    pub workers: Workers,
    /// Each of these products has to divide the number of workers.
    pub meshes: &'static [&'static [Quantity]],
    /// Takes the workers that the first mesh leaves over. If it is given, none may be left.
    pub rest: Option<Quantity>,
    /// What the job leaves out comes from a file or a recipe, so it need not be 1.
    pub has_recipes: bool,
    /// With one of these settings, the sizes or the batch follow other rules.
    pub exceptions: &'static [&'static str],
}

const PLAIN: Trainer = Trainer {
    name: "",
    programs: &[],
    signs: &[],
    names: &[],
    workers: Workers::Launched,
    meshes: &[],
    rest: None,
    has_recipes: false,
    exceptions: &[],
};

const MEGATRON_MESHES: &[&[Quantity]] = &[
    &[Tensor, Pipeline, Context],
    &[ExpertTensor, Expert, Pipeline],
];

pub static MEGATRON: Trainer = Trainer {
    name: "Megatron",
    programs: &[
        "pretrain_gpt",
        "pretrain_bert",
        "pretrain_t5",
        "pretrain_mamba",
        "pretrain_vlm",
    ],
    signs: &[
        "tensor_model_parallel_size",
        "pipeline_model_parallel_size",
        "expert_model_parallel_size",
    ],
    names: &[
        (Tensor, &["tensor_model_parallel_size"]),
        (Pipeline, &["pipeline_model_parallel_size"]),
        (
            Context,
            &["context_parallel_size", "ds_sequence_parallel_size"],
        ),
        (Expert, &["expert_model_parallel_size"]),
        (
            ExpertTensor,
            &["expert_tensor_parallel_size", "tensor_model_parallel_size"],
        ),
        (MicroBatch, &["micro_batch_size"]),
        (GlobalBatch, &["global_batch_size"]),
    ],
    meshes: MEGATRON_MESHES,
    exceptions: &[
        "decrease_batch_size_if_needed",
        "encoder_tensor_model_parallel_size",
        "encoder_pipeline_model_parallel_size",
        "tensor_parallel_num_weight_shards",
        "use_checkpoint_args",
        "use_mp_args_from_checkpoint_args",
        "yaml_cfg",
    ],
    ..PLAIN
};

static NEMO: Trainer = Trainer {
    name: "NeMo",
    programs: &["megatron_gpt_", "megatron_t5_", "megatron_bert_"],
    signs: &[
        "model.tensor_model_parallel_size",
        "model.pipeline_model_parallel_size",
        "model.global_batch_size",
        "trainer.strategy.tensor_model_parallel_size",
        "trainer.strategy.pipeline_model_parallel_size",
    ],
    names: &[
        (
            Tensor,
            &[
                "model.tensor_model_parallel_size",
                "trainer.strategy.tensor_model_parallel_size",
            ],
        ),
        (
            Pipeline,
            &[
                "model.pipeline_model_parallel_size",
                "trainer.strategy.pipeline_model_parallel_size",
            ],
        ),
        (
            Context,
            &[
                "model.context_parallel_size",
                "trainer.strategy.context_parallel_size",
            ],
        ),
        (
            Expert,
            &[
                "model.expert_model_parallel_size",
                "trainer.strategy.expert_model_parallel_size",
            ],
        ),
        (
            ExpertTensor,
            &[
                "model.expert_tensor_parallel_size",
                "trainer.strategy.expert_tensor_parallel_size",
            ],
        ),
        (
            MicroBatch,
            &[
                "model.micro_batch_size",
                "data.micro_batch_size",
                "train.micro_batch_size",
            ],
        ),
        (
            GlobalBatch,
            &[
                "model.global_batch_size",
                "data.global_batch_size",
                "train.global_batch_size",
            ],
        ),
        (Nodes, &["trainer.num_nodes"]),
        (Devices, &["trainer.devices"]),
    ],
    meshes: MEGATRON_MESHES,
    has_recipes: true,
    // The encoder then has workers of its own.
    exceptions: &[
        "trainer.strategy.encoder_tensor_model_parallel_size",
        "trainer.strategy.encoder_pipeline_model_parallel_size",
    ],
    ..PLAIN
};

/// Older releases keep the sizes under `training` and `experimental`.
static TORCHTITAN: Trainer = Trainer {
    name: "torchtitan",
    programs: &["torchtitan."],
    signs: &[
        "parallelism.data_parallel_shard_degree",
        "parallelism.data_parallel_replicate_degree",
        "parallelism.tensor_parallel_degree",
        "parallelism.pipeline_parallel_degree",
        "parallelism.context_parallel_degree",
        "training.tensor_parallel_degree",
    ],
    names: &[
        (
            Tensor,
            &[
                "parallelism.tensor_parallel_degree",
                "training.tensor_parallel_degree",
            ],
        ),
        (
            Pipeline,
            &[
                "parallelism.pipeline_parallel_degree",
                "experimental.pipeline_parallel_degree",
            ],
        ),
        (
            Context,
            &[
                "parallelism.context_parallel_degree",
                "experimental.context_parallel_degree",
            ],
        ),
        (Expert, &["parallelism.expert_parallel_degree"]),
        (
            Data,
            &[
                "parallelism.data_parallel_replicate_degree",
                "training.data_parallel_replicate_degree",
            ],
        ),
        (
            Shard,
            &[
                "parallelism.data_parallel_shard_degree",
                "training.data_parallel_shard_degree",
                "training.data_parallel_degree",
            ],
        ),
        (
            MicroBatch,
            &["training.local_batch_size", "training.batch_size"],
        ),
        (GlobalBatch, &["training.global_batch_size"]),
    ],
    meshes: &[
        &[Data, Shard, Tensor, Pipeline, Context],
        &[Data, Expert, Pipeline],
    ],
    rest: Some(Shard),
    has_recipes: true,
    ..PLAIN
};

static NANOTRON: Trainer = Trainer {
    name: "nanotron",
    programs: &["run_train.py"],
    signs: &["parallelism.dp"],
    names: &[
        (Tensor, &["parallelism.tp"]),
        (Pipeline, &["parallelism.pp"]),
        (Context, &["parallelism.context_parallel_size"]),
        (Data, &["parallelism.dp"]),
        (MicroBatch, &["tokens.micro_batch_size"]),
        (Accumulation, &["tokens.batch_accumulation_per_replica"]),
    ],
    meshes: &[&[Data, Tensor, Pipeline, Context]],
    rest: Some(Data),
    has_recipes: true,
    ..PLAIN
};

static VERL: Trainer = Trainer {
    name: "verl",
    programs: &["verl.trainer.main_"],
    signs: &["trainer.n_gpus_per_node", "trainer.nnodes"],
    names: &[
        (
            Tensor,
            &["actor_rollout_ref.rollout.tensor_model_parallel_size"],
        ),
        (
            Context,
            &["actor_rollout_ref.actor.ulysses_sequence_parallel_size"],
        ),
        (GlobalBatch, &["data.train_batch_size"]),
        (Nodes, &["trainer.nnodes"]),
        (Devices, &["trainer.n_gpus_per_node"]),
    ],
    workers: Workers::FromRay,
    meshes: &[&[Tensor], &[Context]],
    has_recipes: true,
    // The rollouts then have GPUs of their own.
    exceptions: &[
        "rollout.nnodes",
        "rollout.n_gpus_per_node",
        "actor_rollout_ref.hybrid_engine",
    ],
    ..PLAIN
};

static SGLANG: Trainer = Trainer {
    name: "SGLang",
    programs: &["sglang"],
    names: &[
        (Tensor, &["tp_size", "tensor_parallel_size", "tp"]),
        (Pipeline, &["pp_size", "pipeline_parallel_size", "pp"]),
        (Data, &["dp_size", "data_parallel_size", "dp"]),
        (Nodes, &["nnodes"]),
    ],
    workers: Workers::Own,
    meshes: &[&[Tensor, Pipeline, Data]],
    // Its data parallel groups then lie inside the tensor parallel one.
    exceptions: &["enable_dp_attention"],
    ..PLAIN
};

static VLLM: Trainer = Trainer {
    name: "vLLM",
    programs: &["vllm"],
    signs: &["tensor_parallel_size"],
    names: &[
        (Tensor, &["tensor_parallel_size", "tp"]),
        (Pipeline, &["pipeline_parallel_size", "pp"]),
        (
            Data,
            &[
                "data_parallel_size_local",
                "dpl",
                "data_parallel_size",
                "dp",
            ],
        ),
        (Nodes, &["nnodes"]),
    ],
    workers: Workers::Own,
    meshes: &[&[Tensor, Pipeline, Data]],
    // Each replica is then a server of its own.
    exceptions: &["data_parallel_rank", "dpn"],
    ..PLAIN
};

pub static HUGGING_FACE: Trainer = Trainer {
    name: "Hugging Face's Trainer",
    signs: &["per_device_train_batch_size"],
    names: &[
        (MicroBatch, &["per_device_train_batch_size"]),
        (Accumulation, &["gradient_accumulation_steps"]),
    ],
    exceptions: &[
        "auto_find_batch_size",
        "parallelism_config",
        "tp_size",
        "sequence_parallel_size",
    ],
    ..PLAIN
};

pub static LIGHTNING: Trainer = Trainer {
    name: "Lightning",
    signs: &[
        "trainer.devices",
        "trainer.num_nodes",
        "trainer.gpus",
        "fabric.devices",
        "fabric.num_nodes",
    ],
    names: &[
        (
            MicroBatch,
            &["data.batch_size", "data.init_args.batch_size"],
        ),
        (Accumulation, &["trainer.accumulate_grad_batches"]),
        (Nodes, &["trainer.num_nodes", "fabric.num_nodes"]),
        (
            Devices,
            &["trainer.devices", "fabric.devices", "trainer.gpus"],
        ),
    ],
    has_recipes: true,
    ..PLAIN
};

/// The keys of its own JSON file. It runs under another trainer as often as alone.
pub static DEEPSPEED: Trainer = Trainer {
    name: "DeepSpeed",
    signs: &["train_micro_batch_size_per_gpu", "zero_optimization"],
    names: &[
        (Tensor, &["tensor_parallel.autotp_size"]),
        (Context, &["sequence_parallel_size"]),
        (MicroBatch, &["train_micro_batch_size_per_gpu"]),
        (Accumulation, &["gradient_accumulation_steps"]),
        (GlobalBatch, &["train_batch_size"]),
    ],
    meshes: &[&[Tensor, Context]],
    exceptions: &["elasticity", "pipeline"],
    ..PLAIN
};

/// Those whose signs say most come first.
pub static TRAINERS: [&Trainer; 9] = [
    &VERL,
    &NEMO,
    &TORCHTITAN,
    &NANOTRON,
    &MEGATRON,
    &SGLANG,
    &HUGGING_FACE,
    &VLLM,
    &LIGHTNING,
];

/// The options with which programs are given DeepSpeed's file.
pub const DEEPSPEED_OPTIONS: [&str; 5] = [
    "deepspeed",
    "deepspeed_config",
    "deepspeed_config_file",
    "deepspeed_config_path",
    "ds_config",
];

/// The Trainer's settings, each with the key of DeepSpeed's file that must be the same, or `"auto"`.
pub const TRAINER_AND_DEEPSPEED: [(&str, &str); 11] = [
    (
        "per_device_train_batch_size",
        "train_micro_batch_size_per_gpu",
    ),
    ("gradient_accumulation_steps", "gradient_accumulation_steps"),
    ("max_grad_norm", "gradient_clipping"),
    ("learning_rate", "optimizer.params.lr"),
    ("learning_rate", "scheduler.params.warmup_max_lr"),
    ("adam_epsilon", "optimizer.params.eps"),
    ("weight_decay", "optimizer.params.weight_decay"),
    ("warmup_steps", "scheduler.params.warmup_num_steps"),
    ("max_steps", "scheduler.params.total_num_steps"),
    ("fp16", "fp16.enabled"),
    ("bf16", "bf16.enabled"),
];
