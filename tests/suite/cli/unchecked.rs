//! "No findings" never stands for "not understood".

use crate::common::Folder;

const VAGUE: &str = "#!/bin/bash\n#SBATCH --ntasks=4\nsrun $(choose --password swordfish)\n";

#[test]
fn the_closing_line_gives_the_place_and_the_reason_in_every_format() {
    let folder = Folder::with(&[("a.sh", VAGUE)]);
    for format in ["human", "concise", "json", "sarif", "github", "gitlab"] {
        let ran = folder.run(&["check", "--format", format]);
        assert!(
            ran.code == 0
                && ran
                    .stderr
                    .contains("no findings; 1 unchecked (a.sh:3: the program is"),
            "{ran:?}"
        );
        assert!(!ran.stderr.contains("swordfish"), "{ran:?}");
    }
    ["b.sh", "c.sh", "d.sh"]
        .iter()
        .for_each(|name| folder.write(name, VAGUE));
    assert!(
        folder
            .run(&["check"])
            .stderr
            .ends_with("; `--select unchecked-launch` lists all).\n")
    );
    assert_eq!(folder.rules(&["--select=unchecked-launch"]).len(), 4);
}

#[test]
fn a_team_can_make_it_fail_the_gate() {
    let folder = Folder::with(&[("a.sh", VAGUE), ("examples/b.sh", VAGUE)]);
    for more in [
        "--format=sarif",
        "--format=gitlab",
        "--format=github",
        "--select=header",
        "--ignore=launch",
    ] {
        let ran = folder.run(&["check", "--fail-on-unchecked", "--fail-on=error", more]);
        assert!(
            ran.code == 1 && ran.stdout.contains("unchecked-launch"),
            "{more}: {ran:?}"
        );
    }
    let configuration =
        "fail_on_unchecked: true\noverrides: [{paths: [examples/], fail_on_unchecked: false}]\n";
    folder.write(
        ".sbatchlint.yaml",
        format!("{configuration}baseline: known.json\n"),
    );
    assert_eq!(folder.rules(&["--no-baseline"]), ["unchecked-launch"]);
    folder.run(&["check", "--update-baseline"]);
    assert_eq!(folder.run(&["check"]).code, 0);
}

#[test]
fn a_python_program_that_is_not_found_is_named_and_fails_nothing() {
    let job = "#!/bin/bash\n#SBATCH --time=10\npython -m pip list\nfor seed in 1 2; do python /opt/other/fit.py $seed; done\n";
    let folder = Folder::with(&[("a.sh", job)]);
    let ran = folder.run(&["check", "--fail-on-unchecked"]);
    assert!(
        ran.code == 0
            && ran
                .stderr
                .ends_with("no findings; 1 Python program not found, so not read (a.sh:4).\n"),
        "{ran:?}"
    );
    let line =
        "line 4: the program `/opt/other/fit.py` is not in this repository, so it was not read";
    for format in ["human", "json"] {
        let ran = folder.run(&["plan", "--format", format, "a.sh"]);
        assert!(ran.stdout.contains(line), "{ran:?}");
    }
    folder.write("fit.py", "print(1)\n");
    assert!(folder.run(&["check"]).stderr.ends_with(": no findings.\n"));
}
