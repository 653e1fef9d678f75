//! accelerate's settings, as the variables in which its launcher hands them to its library. As of accelerate 1.13.

use std::path::{Path, PathBuf};

use crate::convert::outcome::{Note, Notes, Outcome, decline};
use crate::convert::words::Word;
use crate::convert::workload::Goal;
use crate::job::marks::Resource;
use crate::job::{Job, Launch, Launcher};
use crate::shell::Value;
use crate::text::data::{self, Format, Kind, Node};
use crate::text::source::Span;

/// A setting, its variable, and the value that the launcher exports if it is not given.
type Row = (&'static str, &'static str, Option<&'static str>);

const COMMON: &[Row] = &[
    ("mixed_precision", "ACCELERATE_MIXED_PRECISION", Some("no")),
    ("dynamo_backend", "ACCELERATE_DYNAMO_BACKEND", Some("no")),
    ("dynamo_mode", "ACCELERATE_DYNAMO_MODE", Some("default")),
    (
        "dynamo_use_fullgraph",
        "ACCELERATE_DYNAMO_USE_FULLGRAPH",
        Some("false"),
    ),
    (
        "dynamo_use_dynamic",
        "ACCELERATE_DYNAMO_USE_DYNAMIC",
        Some("false"),
    ),
    (
        "dynamo_use_regional_compilation",
        "ACCELERATE_DYNAMO_USE_REGIONAL_COMPILATION",
        Some("false"),
    ),
    ("debug", "ACCELERATE_DEBUG_MODE", Some("false")),
    ("num_cpu_threads_per_process", "OMP_NUM_THREADS", None),
];
const FSDP: &[Row] = &[
    ("use_fsdp", "ACCELERATE_USE_FSDP", Some("true")),
    ("fsdp_version", "FSDP_VERSION", Some("1")),
    (
        "fsdp_sharding_strategy",
        "FSDP_SHARDING_STRATEGY",
        Some("FULL_SHARD"),
    ),
    (
        "fsdp_reshard_after_forward",
        "FSDP_RESHARD_AFTER_FORWARD",
        Some("true"),
    ),
    ("fsdp_offload_params", "FSDP_OFFLOAD_PARAMS", Some("false")),
    (
        "fsdp_min_num_params",
        "FSDP_MIN_NUM_PARAMS",
        Some("100000000"),
    ),
    ("fsdp_auto_wrap_policy", "FSDP_AUTO_WRAP_POLICY", None),
    (
        "fsdp_transformer_layer_cls_to_wrap",
        "FSDP_TRANSFORMER_CLS_TO_WRAP",
        None,
    ),
    ("fsdp_backward_prefetch", "FSDP_BACKWARD_PREFETCH", None),
    ("fsdp_state_dict_type", "FSDP_STATE_DICT_TYPE", None),
    (
        "fsdp_forward_prefetch",
        "FSDP_FORWARD_PREFETCH",
        Some("false"),
    ),
    ("fsdp_use_orig_params", "FSDP_USE_ORIG_PARAMS", Some("true")),
    (
        "fsdp_cpu_ram_efficient_loading",
        "FSDP_CPU_RAM_EFFICIENT_LOADING",
        Some("true"),
    ),
    (
        "fsdp_sync_module_states",
        "FSDP_SYNC_MODULE_STATES",
        Some("true"),
    ),
    (
        "fsdp_activation_checkpointing",
        "FSDP_ACTIVATION_CHECKPOINTING",
        Some("false"),
    ),
];
const DEEPSPEED: &[Row] = &[
    ("use_deepspeed", "ACCELERATE_USE_DEEPSPEED", Some("true")),
    ("zero_stage", "ACCELERATE_DEEPSPEED_ZERO_STAGE", None),
    (
        "gradient_accumulation_steps",
        "ACCELERATE_GRADIENT_ACCUMULATION_STEPS",
        None,
    ),
    ("gradient_clipping", "ACCELERATE_GRADIENT_CLIPPING", None),
    (
        "offload_optimizer_device",
        "ACCELERATE_DEEPSPEED_OFFLOAD_OPTIMIZER_DEVICE",
        None,
    ),
    (
        "offload_param_device",
        "ACCELERATE_DEEPSPEED_OFFLOAD_PARAM_DEVICE",
        None,
    ),
    ("zero3_init_flag", "ACCELERATE_DEEPSPEED_ZERO3_INIT", None),
    (
        "zero3_save_16bit_model",
        "ACCELERATE_DEEPSPEED_ZERO3_SAVE_16BIT_MODEL",
        None,
    ),
    (
        "deepspeed_config_file",
        "ACCELERATE_DEEPSPEED_CONFIG_FILE",
        None,
    ),
    (
        "deepspeed_moe_layer_cls_names",
        "ACCELERATE_DEEPSPEED_MOE_LAYER_CLS_NAMES",
        None,
    ),
];
/// Keys that the workload holds, or that never reach a worker on GPUs.
const IDLE: &str = "compute_environment distributed_type machine_rank main_process_ip main_process_port num_machines num_processes \
    rdzv_backend same_network gpu_ids main_training_function downcast_bf16 tpu_use_cluster tpu_use_sudo tpu_env tpu_name tpu_zone \
    use_cpu enable_cpu_affinity ipex deepspeed_multinode_launcher fsdp_backward_prefetch_policy command_file commands";
/// With these on the command line, a default file has nothing left to say.
const SETTLING: [&str; 5] = [
    "multi_gpu",
    "mixed_precision",
    "dynamo_backend",
    "num_machines",
    "num_processes",
];

fn rows() -> impl Iterator<Item = &'static Row> {
    [COMMON, FSDP, DEEPSPEED].into_iter().flatten()
}

/// Is this an option whose effect `variables` keeps?
pub fn is_setting(name: &str) -> bool {
    rows().any(|row| row.0 == name)
        || matches!(
            name,
            "config_file" | "gpu_ids" | "deepspeed_multinode_launcher"
        )
}

/// The keys of a configuration, with those of its sections among them.
type Keys = Vec<(String, Word)>;

/// What must be exported for the workers to get the same settings from another launcher.
pub fn variables(
    job: &Job,
    launch: &Launch,
    launcher: &Launcher,
    goal: Goal,
    notes: &mut Notes,
) -> Outcome<Vec<(&'static str, Word)>> {
    let (at, options) = (launcher.span(), &launcher.options);
    let keys = match launcher.configuration {
        Some(file) => {
            let sections = file.entries().flat_map(|(_, section)| section.entries());
            let scalars = file
                .entries()
                .chain(sections)
                .filter_map(|(key, data)| Some((key, data.arg()?.value)));
            let spell = |value: Value| {
                value
                    .known()
                    .map_or_else(|| Word::spell(job, value, at), |text| Ok(Word::text(text)))
            };
            notes.tell(
                job,
                at,
                "accelerate's configuration is no longer read; what it gave the workers is now exported",
            );
            scalars
                .map(|(key, value)| Ok((key.into(), spell(value)?)))
                .collect::<Outcome<_>>()?
        }
        None if goal.has_accelerate_defaults => default_keys(job, launch, launcher, notes)?,
        None => Vec::new(),
    };
    // Releases before 1.0 take this key under its old name, and a file that has it was written for one of those.
    let is_old_name = |key: &str, name: &str| {
        (key, name) == ("fsdp_backward_prefetch_policy", "fsdp_backward_prefetch")
            && !job
                .repository_files()
                .requires_at_least(&["accelerate"], [1, 0, 0])
    };
    let in_file = |name: &str| {
        keys.iter()
            .rfind(|key| key.0 == name || is_old_name(&key.0, name))
            .map(|key| key.1.clone())
    };
    let get = |name: &str| match options.get(name) {
        Some(option) if option.value.is_some() => {
            Word::spell(job, option.value(), option.span()).map(Some)
        }
        Some(_) => Ok(Some(Word::text("true"))),
        None => Ok(in_file(name)),
    };
    let mode = match options
        .any_of(&["multi_gpu", "use_fsdp", "use_deepspeed"])
        .map(|switch| switch.name())
    {
        Some(switch) => switch.trim_start_matches("use_").to_ascii_uppercase(),
        None => in_file("distributed_type").map_or("MULTI_GPU".into(), |kind| kind.assigned()),
    };
    let own = match &mode[..] {
        "MULTI_GPU" => &[],
        "FSDP" => FSDP,
        "DEEPSPEED" => DEEPSPEED,
        _ => return no_equivalent(job, at, &format!("distributed_type {mode}")),
    };
    let is_idle = |key: &str| {
        rows().any(|row| row.0 == key) || IDLE.split_whitespace().any(|idle| idle == key)
    };
    if let Some((key, _)) = keys.iter().find(|key| !is_idle(&key.0)) {
        return no_equivalent(job, at, key);
    }
    let every_gpu =
        (0..launch.layout.gpus_per_node.map_or(0, |gpus| gpus.n)).map(|id| id.to_string());
    let ids = options
        .known("gpu_ids")
        .map(String::from)
        .or(get("gpu_ids")?.map(|ids| ids.assigned()));
    if ids.is_some_and(|ids| ids != "all" && !ids.split(',').eq(every_gpu)) {
        return no_equivalent(job, at, "gpu_ids");
    }
    if get("mixed_precision")?.is_some_and(|precision| precision.assigned() == "fp8") {
        return no_equivalent(job, at, "fp8");
    }

    let mut variables = Vec::new();
    for &(name, variable, default) in COMMON {
        // The library has the same defaults, but the launcher's win over what the script exports.
        let is_exported = launcher.environment.exported(variable).is_some() && name != "debug";
        let value = get(name)?.or(default.map(Word::text));
        let is_default =
            |value: &Word| default.is_some_and(|text| value.assigned().eq_ignore_ascii_case(text));
        variables.extend(
            value
                .filter(|value| is_exported || !is_default(value))
                .map(|value| (variable, value)),
        );
    }
    for &(name, variable, default) in own {
        variables.extend(
            get(name)?
                .or(default.map(Word::text))
                .map(|value| (variable, value)),
        );
    }
    if mode == "DEEPSPEED" {
        variables.push(("PYTHONPATH", Word::batch("${PYTHONPATH:+$PYTHONPATH:}.")));
    }
    Ok(variables)
}

fn no_equivalent<T>(job: &Job, at: Span, setting: &str) -> Outcome<T> {
    let reason = format!("only accelerate's own launcher can apply its setting `{setting}`");
    decline(
        job,
        at,
        reason,
        "remove it if the job can do without, and convert again",
    )
}

/// The keys of the file that accelerate reads when it is given none.
fn default_keys(
    job: &Job,
    launch: &Launch,
    launcher: &Launcher,
    notes: &mut Notes,
) -> Outcome<Keys> {
    let (at, path) = (launcher.span(), default_path(job, launcher));
    let Some(path) = path.as_deref().filter(|path| path.is_file()) else {
        let open: Vec<_> = SETTLING
            .iter()
            .filter(|name| !launcher.options.has(name))
            .map(|name| format!("--{name}"))
            .collect();
        if open.is_empty() {
            notes.add(Note::Assumes(
                "accelerate's default file, which is not on this machine, picks no GPUs".into(),
            ));
            return Ok(Vec::new());
        }
        let reason = format!(
            "accelerate takes {} from your default_config.yaml, which is not on this machine",
            open.join(", ")
        );
        return decline(
            job,
            at,
            reason,
            "write these options out, or give --no-accelerate-defaults if there is no such file",
        );
    };
    let is_small = path
        .metadata()
        .is_ok_and(|file| file.len() <= data::MAX_BYTES as u64);
    let text = is_small
        .then(|| std::fs::read_to_string(path).ok())
        .flatten();
    let Some(document) = text
        .and_then(|text| data::parse(&text, Format::Yaml).ok())
        .filter(|own| own.root().kind() == Kind::Map)
    else {
        return decline(
            job,
            at,
            format!(
                "accelerate's default file {} cannot be read",
                path.display()
            ),
            "repair it",
        );
    };
    let root = document.root();
    let scalar =
        |(key, value): (Node, Node)| Some((key.text()?.to_owned(), Word::text(value.text()?)));
    let keys: Keys = root
        .entries()
        .chain(root.entries().flat_map(|(_, section)| section.entries()))
        .filter_map(scalar)
        .collect();
    for (name, count) in [
        ("num_processes", launch.workers()),
        ("num_machines", launch.nodes()),
    ] {
        let told = root
            .get(name)
            .and_then(Node::text)
            .filter(|_| !launcher.options.has(name));
        if let Some(told) = told.filter(|told| told.parse().ok() != count.map(|count| count.n)) {
            let reason = format!(
                "{} sets {name} to {told}, which is not what the job asks for",
                path.display()
            );
            return decline(job, at, reason, format!("give --{name}"));
        }
    }
    notes.tell(
        job,
        at,
        format!("accelerate's defaults were taken from {}", path.display()),
    );
    Ok(keys)
}

/// `None` if the script puts it in a folder that cannot be worked out.
fn default_path(job: &Job, launcher: &Launcher) -> Option<PathBuf> {
    let variable = |name: &str| match launcher.environment.exported(name) {
        Some((value, _)) => Some(on_this_machine(value)),
        None => std::env::var(name).ok().map(Some),
    };
    let home = match (variable("HF_HOME"), variable("XDG_CACHE_HOME")) {
        (Some(home), _) => PathBuf::from(home?),
        (None, Some(cache)) => Path::new(&cache?).join("huggingface"),
        (None, None) => Path::new(&variable("HOME")??).join(".cache/huggingface"),
    };
    let path = home.join("accelerate/default_config.yaml");
    // A job is submitted from the working folder, or from its own.
    let beside = Path::new(job.subject.name).with_file_name(&path);
    Some(if path.is_file() { path } else { beside })
}

/// A value with this machine's variables in the place of those that the script does not set.
fn on_this_machine(value: Value) -> Option<String> {
    let texts =
        value
            .parts
            .iter()
            .map(|part| match part.symbol().and_then(Resource::from_symbol) {
                _ if part.is_text() => Some(part.text.to_owned()),
                Some(Resource::SubmitFolder) => Some(".".into()),
                _ if part.text == "~" => std::env::var("HOME").ok(),
                _ => std::env::var(part.text.strip_prefix('$')?.trim_matches(['{', '}'])).ok(),
            });
    texts.collect()
}
