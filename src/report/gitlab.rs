//! GitLab's Code Quality report.

use serde_json::json;

use super::Diagnostic;
use crate::lint::Severity;

pub fn render((diagnostic, fingerprint): (&Diagnostic, String)) -> String {
    let place = &diagnostic.place;
    super::json::render(&json!({
        "check_name": diagnostic.rule,
        "description": diagnostic.paragraphs().join("; "),
        "fingerprint": fingerprint,
        "severity": match diagnostic.severity {
            Severity::Error => "critical",
            Severity::Warning => "major",
            Severity::Note => "info",
        },
        "location": {"path": place.file, "lines": {"begin": place.line, "end": place.end_line}},
    }))
}
