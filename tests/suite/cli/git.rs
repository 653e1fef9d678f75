//! What git would commit, against git itself.

use sbatchlint::git::Repository;

use crate::common::Folder;

/// Runs git in the folder, with none of this machine's settings.
pub fn git(folder: &Folder, line: &str) -> String {
    let mut command = std::process::Command::new("git");
    command
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("GIT_CONFIG_NOSYSTEM", "1");
    command
        .args(["-c", "user.name=test", "-c", "user.email=test@example.org"])
        .args(line.split(' '));
    let done = command.current_dir(folder.path("")).output().unwrap();
    assert!(
        done.status.success(),
        "git {line}: {}",
        String::from_utf8_lossy(&done.stderr)
    );
    String::from_utf8(done.stdout).unwrap()
}

const FILES: [&str; 9] = [
    "a.sh",
    "a.log",
    "kept.log",
    "out/a.sh",
    "out/b.sh",
    "out/kept.log",
    "src/a.log",
    "src/b.sh",
    "src/out",
];

#[test]
fn every_form_of_index_gives_gits_answer() {
    for (format, change) in [
        ("sha1", "--index-version=2"),
        ("sha1", "--index-version=4"),
        ("sha1", "--split-index"),
        ("sha256", "--refresh"),
    ] {
        let folder = Folder::with(&[
            (".gitignore", "*.log\n!kept.log\nout/\n"),
            ("src/.gitignore", "!a.log\n/b.*\n"),
        ]);
        FILES.iter().for_each(|name| folder.write(name, ""));
        git(&folder, &format!("init -q --object-format={format}"));
        git(&folder, "add -f a.log");
        git(&folder, &format!("update-index {change}"));
        git(&folder, "add -f out/a.sh");
        let root = folder.path("").canonicalize().unwrap();
        let (repository, listed) = (
            Repository::around(&root.join("src")),
            git(&folder, "ls-files -co --exclude-standard"),
        );
        for name in FILES {
            let expected = listed.lines().any(|line| line == name);
            assert_eq!(
                repository.would_commit(&root.join(name)),
                expected,
                "{name} with {format} {change}"
            );
        }
        assert_eq!(
            repository.tracked().collect::<Vec<_>>(),
            ["a.log", "out/a.sh"].map(std::path::Path::new)
        );
        assert!(
            repository.is_tracked(&root.join("out")) && !repository.is_tracked(&root.join("src"))
        );
    }
}

#[test]
fn a_worktree_and_a_nested_repository_have_their_own_rules_and_index() {
    let folder = Folder::with(&[(".gitignore", "*.sh\n"), ("a.sh", ""), ("inner/b.sh", "")]);
    [
        "init -q",
        "add -f .gitignore a.sh",
        "commit -qm first",
        "worktree add -q tree",
        "init -q inner",
    ]
    .iter()
    .for_each(|line| drop(git(&folder, line)));
    let root = folder.path("").canonicalize().unwrap();
    let repository = Repository::around(&root);
    let answers = ["tree/a.sh", "tree/new.sh", "inner/b.sh", ".git/config"]
        .map(|name| repository.would_commit(&root.join(name)));
    assert_eq!(answers, [true, false, true, false]);
}

#[test]
fn a_missing_permission_is_a_note_where_git_holds_none() {
    let folder = Folder::with(&[
        ("job.sbatch", "#!/bin/bash\n#SBATCH -N1\n./node.sh\n"),
        ("node.sh", "#!/bin/bash\n./solver\n"),
    ]);
    let plain = std::os::unix::fs::PermissionsExt::from_mode(0o644);
    std::fs::set_permissions(folder.path("node.sh"), plain).unwrap();
    git(&folder, "init -q");
    git(&folder, "add --chmod=-x .");
    assert_eq!(folder.rules(&["job.sbatch"]), [""; 0]);
    git(&folder, "add --chmod=+x job.sbatch");
    assert_eq!(folder.rules(&["job.sbatch"]), ["not-executable"]);
}
