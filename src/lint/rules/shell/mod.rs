//! Shell mistakes that break jobs. The rest of shell linting is left to ShellCheck.

mod array_index;
mod array_line_zero;
mod background_without_wait;
mod bash_only_syntax;
mod broken_continuation;
mod failure_hidden;
mod inline_syntax_error;
mod job_id_capture;
mod quotes_in_string;
mod signal_not_delivered;
mod space_after_backslash;
mod spaced_assignment;
mod srun_reads_stdin;
mod step_survives_failure;
mod stray_backslash;
mod syntax_error;
mod undefined_variable;
mod variable_run_as_command;

crate::lint::registry::group! { "shell":
    "syntax-error" => syntax_error, Any;
    "inline-syntax-error" => inline_syntax_error, Any;
    "bash-only-syntax" => bash_only_syntax, Any;
    "space-after-backslash" => space_after_backslash, Any;
    "broken-continuation" => broken_continuation, Any;
    "stray-backslash" => stray_backslash, Any;
    "spaced-assignment" => spaced_assignment, Any;
    "undefined-variable" => undefined_variable, WholeJob;
    "variable-run-as-command" => variable_run_as_command, WholeJob;
    "quotes-in-string" => quotes_in_string, Any;
    "background-without-wait" => background_without_wait, WholeJob;
    "failure-hidden" => failure_hidden, Any;
    "step-survives-failure" => step_survives_failure, WholeJob;
    "srun-reads-stdin" => srun_reads_stdin, Any;
    "signal-not-delivered" => signal_not_delivered, WholeJob;
    "array-index" => array_index, Any;
    "array-line-zero" => array_line_zero, Any;
    "job-id-capture" => job_id_capture, Any;
}
