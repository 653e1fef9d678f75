//! The readers of other programs' configuration, alone and behind a job that names the file or writes it.
#![no_main]

use sbatchlint::text::data::{self, Format, Node};

/// How many nodes are visited. Aliases may stand for a tree without bound.
const MAX_VISITED: usize = 4096;

const HEADER: &str = "#!/bin/bash\n#SBATCH --gres=gpu:4\n";
const TORCHRUN: &str = "torchrun --standalone --nproc_per_node=4";
const HYDRA_PROGRAM: &str = "import hydra, lightning
@hydra.main(config_path='.', config_name='c')
def main(cfg):
    lightning.Trainer(devices=cfg.trainer.devices, strategy=cfg.strategy)
main()
";

/// Every place must be a range of the text.
fn visit(text: &str, root: Node) {
    let mut waiting = vec![root];
    for _ in 0..MAX_VISITED {
        let Some(node) = waiting.pop() else { return };
        assert!(text.get(node.place()).is_some());
        let _ = (node.text(), node.get("trainer"));
        waiting.extend(
            node.items()
                .chain(node.entries().flat_map(|(key, value)| [key, value])),
        );
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    for format in [Format::Yaml, Format::Json, Format::Toml] {
        if let Ok(document) = data::parse(text, format) {
            visit(text, document.root());
        }
    }
    // The length picks the format and the job, so that one input does not pay for all of them.
    let (name, bytes) = (
        ["c.yaml", "c.json", "c.toml"][text.len() % 3],
        text.as_bytes(),
    );
    let launch = format!("{TORCHRUN} a.py --config {name} --deepspeed {name}\n");
    match text.len() / 3 % 4 {
        0 => {
            let job = format!("{HEADER}cat >{name} <<EOF\n{text}\nEOF\n{launch}");
            sbatchlint_fuzz::exercise("job.sh", job.as_bytes());
        }
        1 => sbatchlint_fuzz::exercise_beside(&[(name, bytes)], &format!("{HEADER}{launch}")),
        2 => sbatchlint_fuzz::exercise_beside(
            &[("c.yaml", bytes)],
            &format!("{HEADER}accelerate launch --config_file c.yaml a.py\n"),
        ),
        // Its list of defaults can name itself, as `c` and as the group `g`.
        _ => sbatchlint_fuzz::exercise_beside(
            &[
                ("c.yaml", bytes),
                ("g/c.yaml", bytes),
                ("a.py", HYDRA_PROGRAM.as_bytes()),
            ],
            &format!("{HEADER}srun python a.py +g=c trainer.num_nodes=1\n"),
        ),
    }
});
