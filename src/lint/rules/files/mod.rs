//! The script against the files that it names.

mod deepspeed_conflict;
mod malformed_configuration;
mod missing_file;
mod missing_leading_slash;
mod not_executable;
mod unknown_override;

crate::lint::registry::group! { "files":
    "missing-file" => missing_file, WholeJob;
    "missing-leading-slash" => missing_leading_slash, Any;
    "not-executable" => not_executable, WholeJob;
    "malformed-configuration" => malformed_configuration, Any;
    "unknown-override" => unknown_override, Any;
    "deepspeed-conflict" => deepspeed_conflict, Any;
}
