//! Finding the file that a path or a module names.

use bumpalo::Bump;
use sbatchlint::job::files::{Files, Found, Repository, Route};
use sbatchlint::shell::syntax::Code;
use sbatchlint::shell::{Marks, Value};
use sbatchlint::text::source::{SourceFile, Span};

use crate::common::Folder;

/// Asks about a repository of these files, for the script `jobs/a.sbatch`. A name that starts with `-m ` is a module.
fn find(names: &[&str], folder: &str, path: &str) -> Option<(String, Route)> {
    let disk = Folder::with(&[
        (".git/HEAD", ""),
        (".gitignore", "out/\n"),
        ("jobs/a.sbatch", ""),
    ]);
    names.iter().for_each(|name| disk.write(name, ""));
    let (arena, repository) = (
        Bump::new(),
        Repository::around(&disk.path("jobs/a.sbatch"), &Default::default()),
    );
    let value = |text: &str| Value::computed(&arena, text, Span::NOWHERE, Marks::NONE);
    let mut files = Files::new(
        &arena,
        SourceFile::new("jobs/a.sbatch", ""),
        Some(&repository),
    );
    let found = match path.strip_prefix("-m ") {
        Some(module) => files.find_module(module, value(folder), Some(value("/opt/other:lib"))),
        None => files.find(value(path), value(folder)),
    };
    found.map(|Found { path, route }| (path.into(), route))
}

fn found(path: &str, route: Route) -> Option<(String, Route)> {
    Some((path.into(), route))
}

#[test]
fn a_relative_path_starts_at_the_script_or_above() {
    assert_eq!(
        find(&["jobs/t.py"], ".", "t.py"),
        found("jobs/t.py", Route::Submitted)
    );
    assert_eq!(
        find(&["src/t.py"], ".", "./src/t.py"),
        found("src/t.py", Route::Submitted)
    );
    assert_eq!(
        find(&["src/t.py"], "../src", "t.py"),
        found("src/t.py", Route::Submitted)
    );
    assert_eq!(
        find(&["t.py", "jobs/t.py"], ".", "t.py"),
        found("jobs/t.py", Route::Nearest)
    );
    assert_eq!(
        find(&["a/b/t.py"], ".", "b/t.py"),
        found("a/b/t.py", Route::Searched)
    );
}

#[test]
fn the_path_of_another_checkout_is_cut_off() {
    assert_eq!(
        find(&["t.py", "src/t.py"], "/home/ada/net", "src/t.py"),
        found("src/t.py", Route::Checkout)
    );
    assert_eq!(
        find(&["t.py"], ".", "~/net/t.py"),
        found("t.py", Route::Checkout)
    );
    assert_eq!(
        find(&["t.py"], "net", "t.py"),
        found("t.py", Route::Checkout)
    );
    assert_eq!(
        find(&["x/a/t.py", "x/b/t.py"], ".", "/srv/b/t.py"),
        found("x/b/t.py", Route::Searched)
    );
}

#[test]
fn a_namesake_is_not_the_file() {
    assert_eq!(find(&["configs/old/a.yaml"], ".", "configs/a.yaml"), None);
    assert_eq!(find(&["a.yaml"], ".", "configs/a.yaml"), None);
    assert_eq!(find(&["a/t.py", "b/t.py"], ".", "t.py"), None);
}

#[test]
fn modules_lie_in_the_working_folder_in_src_or_on_the_path() {
    assert_eq!(
        find(&["net/train.py"], ".", "-m net.train"),
        found("net/train.py", Route::Submitted)
    );
    assert_eq!(
        find(&["src/net/__main__.py"], ".", "-m net"),
        found("src/net/__main__.py", Route::Submitted)
    );
    assert_eq!(
        find(&["lib/net/t.py"], ".", "-m net.t"),
        found("lib/net/t.py", Route::Submitted)
    );
    assert_eq!(
        find(&["src/net/t.py"], "/home/ada/x/src", "-m net.t"),
        found("src/net/t.py", Route::Checkout)
    );
    assert_eq!(
        find(&["run.py"], "/home/ada/x", "-m torch.distributed.run"),
        None
    );
}

#[test]
fn private_and_ignored_files_are_never_found() {
    for name in [".env", "keys.env", ".envs/t.py", "out/t.py", ".git/t.py"] {
        assert_eq!(find(&[name], ".", name), None, "{name}");
    }
}

#[test]
fn a_link_does_not_lead_out_of_the_repository() {
    let disk = Folder::with(&[
        ("repo/.git/HEAD", ""),
        ("repo/own.yaml", "a: 1"),
        ("private.yaml", "a: 1"),
    ]);
    std::os::unix::fs::symlink("../private.yaml", disk.path("repo/out.yaml")).unwrap();
    std::os::unix::fs::symlink("own.yaml", disk.path("repo/in.yaml")).unwrap();
    let (arena, repository) = (
        Bump::new(),
        Repository::around(&disk.path("repo/a.sbatch"), &Default::default()),
    );
    let files = Files::new(&arena, SourceFile::new("a.sbatch", ""), Some(&repository));
    assert_eq!(
        ["in.yaml", "out.yaml", "../private.yaml"].map(|path| files.is_file(path)),
        [true, false, false]
    );
    assert!(
        repository
            .asked()
            .iter()
            .any(|path| path.ends_with("repo/own.yaml"))
    );
}

#[test]
fn nor_does_a_linked_folder_or_an_absolute_path() {
    let disk = Folder::with(&[
        ("repo/.git/HEAD", ""),
        ("repo/conf/own.yaml", "a: 1"),
        ("home/private.yaml", "a: 1"),
    ]);
    std::os::unix::fs::symlink("../home", disk.path("repo/out")).unwrap();
    std::os::unix::fs::symlink("conf", disk.path("repo/in")).unwrap();
    let repository = Repository::around(&disk.path("repo/a.sbatch"), &Default::default());
    let arena = Bump::new();
    let files = Files::new(&arena, SourceFile::new("a.sbatch", ""), Some(&repository));
    let absolute = disk.path("home/private.yaml");
    for path in [
        "out/private.yaml",
        "conf/../../home/private.yaml",
        absolute.to_str().unwrap(),
    ] {
        assert!(!files.is_file(path), "{path}");
    }
    assert_eq!(files.file("in/own.yaml").unwrap().path(), "conf/own.yaml");
}

#[test]
fn jobs_share_the_tree_of_a_script_that_has_the_same_number_in_each() {
    let disk = Folder::with(&[("first.sh", "A=1\n"), ("second.sh", "B=2\n")]);
    let (arena, cache) = (Bump::new(), Default::default());
    let repository = Repository::around(&disk.path("a.sbatch"), &cache);
    let read = |paths: &[&str]| {
        let mut files = Files::new(&arena, SourceFile::new("a.sbatch", ""), Some(&repository));
        let opened: Vec<_> = paths
            .iter()
            .map(|path| files.open(path, Span::NOWHERE))
            .collect();
        let last = opened[paths.len() - 1].unwrap();
        let input = files.code(last, Default::default());
        files.tree_of(input).unwrap()
    };
    let (alone, later) = (read(&["second.sh"]), read(&["first.sh", "second.sh"]));
    assert!(std::ptr::eq(alone, read(&["second.sh"])));
    let file_of = |code: &Code| code.script.body[0].text.span().file;
    assert_eq!((file_of(alone), file_of(later)), (1, 2));
}
