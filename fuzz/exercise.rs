//! What every fuzz target does with a document: all that the command line could.

use bumpalo::Bump;
use sbatchlint::convert::{self, Request, Resize, Target};
use sbatchlint::document::{Document, Settings};
use sbatchlint::job::files::Repository;
use sbatchlint::lint::{Selection, Selector};
use sbatchlint::report::{self, plan};
use sbatchlint::text::{edit, source};

pub fn exercise(name: &str, bytes: &[u8]) {
    exercise_in(None, name, bytes);
}

/// The same for a job in a folder of these files. It must open the first, or the target would test nothing.
pub fn exercise_beside(files: &[(&str, &[u8])], job: &str) {
    const NAME: &str = "job.sbatch";
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    let repository = Repository::around(&folder.path().join(NAME), &Default::default());
    let opened = exercise_in(Some(&repository), NAME, job.as_bytes());
    let (name, bytes) = files[0];
    let is_plain_text =
        !bytes.is_empty() && bytes.iter().all(|byte| matches!(byte, b' '..=b'~' | b'\n'));
    assert!(!is_plain_text || opened.iter().any(|own| own.ends_with(name)));
}

/// Gives the names of the files that the job opens.
fn exercise_in(repository: Option<&Repository>, name: &str, bytes: &[u8]) -> Vec<String> {
    let Ok(text) = source::decode(bytes) else {
        return Vec::new();
    };
    let selection = Selection {
        select: vec![Selector::All],
        ..Selection::default()
    };
    let (arena, settings) = (
        Bump::new(),
        Settings {
            selection,
            ..Settings::default()
        },
    );
    let document = Document {
        name,
        text: &text,
        settings: &settings,
        repository,
    };
    if let Ok(checked) = document.check(&arena) {
        report::diagnostics(&checked);
        for fix in checked
            .findings
            .iter()
            .filter_map(|finding| finding.fix.as_ref())
        {
            edit::apply(bytes, &fix.edits);
        }
    }
    let mut opened = Vec::new();
    if let Ok(job) = document.analyse(&arena) {
        opened.extend(job.files.iter().map(|file| file.name.to_string()));
        plan::text(&job);
    }
    // The length picks the target, so that one input does not pay for all of them.
    let targets = [
        Target::Torchrun,
        Target::Srun,
        Target::Accelerate,
        Target::Deepspeed,
        Target::Mpirun,
        Target::Yaml,
    ];
    // Two turns in eight are resizes.
    let turn = bytes.len() % (targets.len() + 2);
    let request = Request {
        target: targets.get(turn).copied(),
        resize: Resize {
            nodes: (turn == targets.len()).then_some(3),
            gpus_per_node: (turn > targets.len()).then_some(2),
            ..Resize::default()
        },
        ..Request::default()
    };
    let _ = convert::convert(&arena, document.subject(&arena), bytes, &request);
    opened
}
