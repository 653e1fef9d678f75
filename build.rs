//! Link settings that shorten start-up, which is most of the time that checking one script takes.

use std::path::Path;
use std::{env, fs, io};

const ORDER: &str = "link/order.txt";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed={ORDER}");
    let setting = |name: &str| env::var(name).unwrap_or_default();
    if !setting("TARGET").ends_with("-linux-gnu") {
        return Ok(());
    }
    if !setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static") {
        // With the unwinder linked in, libgcc_s is not loaded.
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
    // mold and gold refuse the script below. Whoever uses one has chosen it in one of these ways.
    let has_own_linker =
        !setting("RUSTC_LINKER").is_empty() || setting("CARGO_ENCODED_RUSTFLAGS").contains("link");
    if setting("PROFILE") == "release" && !has_own_linker {
        // The functions that a check runs go side by side, so that the kernel maps fewer pages.
        let sections: String = fs::read_to_string(ORDER)?
            .lines()
            .map(|name| format!("*(.text.{name} .text.unlikely.{name})\n"))
            .collect();
        let script = Path::new(&setting("OUT_DIR")).join("order.ld");
        let text = format!("SECTIONS {{ .text.check : {{\n{sections}}} }} INSERT BEFORE .text;\n");
        fs::write(&script, text)?;
        println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    }
    Ok(())
}
