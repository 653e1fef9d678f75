//! The YAML spec, through the real binary.

mod checking;
mod errors;
mod launcher;
mod lifting;
mod resize;

use crate::common::{Folder, Ran};
use serde_json::{Value, json};

fn convert(name: &str, text: &str, to: &str) -> Ran {
    Folder::with(&[(name, text)]).run(&["convert", name, "--to", to])
}

fn succeeded(ran: Ran) -> String {
    assert_eq!(ran.code, 0, "{ran:?}");
    ran.stdout
}

fn spec_of(script: &str) -> String {
    succeeded(convert("job.sh", script, "yaml"))
}

fn script_of(spec: &str) -> String {
    succeeded(convert("job.yaml", spec, "sbatch"))
}

fn plan(name: &str, text: &str) -> Value {
    Folder::with(&[(name, text)])
        .run(&["plan", name, "--format", "json"])
        .json()
}

fn first_launch(plan: &Value) -> &Value {
    plan["commands"]
        .as_array()
        .unwrap()
        .iter()
        .find(|command| !command["launch"].is_null())
        .unwrap()
}

fn line_of(text: &str, needle: &str) -> usize {
    text.lines().position(|line| line.contains(needle)).unwrap() + 1
}

/// The launcher, the workers, and the job's GPUs and CPUs.
fn shape(plan: &Value) -> Value {
    let launch = &first_launch(plan)["launch"];
    json!([
        launch["launcher"],
        launch["workers"],
        plan["allocation"]["gpus"],
        plan["allocation"]["cpus"]
    ])
}
