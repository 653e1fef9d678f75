//! SARIF 2.1.0.

use serde_json::{Value, json};

use super::diagnostic::ShownFix;
use super::{Diagnostic, Place, printable};
use crate::lint::{self, Rule};

pub fn frame() -> [String; 3] {
    let rule = |rule: &Rule| {
        json!({
            "id": rule.name,
            "shortDescription": {"text": rule.summary()},
            "help": {"text": rule.page, "markdown": rule.page},
            "properties": {"tags": [rule.group]},
        })
    };
    let rules: Vec<_> = lint::rules().map(rule).collect();
    let tool = json!({"driver": {"name": "sbatchlint", "version": env!("CARGO_PKG_VERSION"), "rules": rules}});
    let schema = "https://json.schemastore.org/sarif-2.1.0.json";
    let run = format!(r#""tool":{tool},"columnKind":"unicodeCodePoints","results":["#);
    [format!(r#"{{"$schema":"{schema}","version":"2.1.0","runs":[{{{run}"#), ",".into(), "\n]}]}\n".into()]
}

pub fn render((diagnostic, fingerprint): (&Diagnostic, String)) -> String {
    let related = diagnostic.labels.iter().enumerate().map(|(index, label)| {
        json!({"id": index + 1, "physicalLocation": location(&label.place), "message": message(&label.message)})
    });
    let help = diagnostic.help.as_ref().map_or(String::new(), |help| format!("; {help}"));
    let mut result = json!({
        "ruleId": diagnostic.rule,
        "level": diagnostic.severity.name(),
        "message": message(&format!("{}{help}", diagnostic.message)),
        "locations": [{"physicalLocation": location(&diagnostic.place)}],
        "relatedLocations": related.collect::<Vec<_>>(),
        "partialFingerprints": {"sbatchlint/v1": fingerprint},
        "properties": {"effect": diagnostic.effect},
    });
    if let Some(shown) = &diagnostic.fix {
        result["fixes"] = json!([fix(diagnostic, shown)]);
    }
    super::json::render(&result)
}

fn fix(diagnostic: &Diagnostic, fix: &ShownFix) -> Value {
    let edits = fix.edits.iter();
    let edits = edits.map(|edit| json!({"deletedRegion": region(&edit.place), "insertedContent": {"text": edit.text}}));
    json!({
        "description": message(diagnostic.help.as_ref().unwrap_or(&diagnostic.message)),
        "artifactChanges": [{"artifactLocation": artifact(&diagnostic.place), "replacements": edits.collect::<Vec<_>>()}],
        "properties": {"safe": fix.safe},
    })
}

/// In SARIF `[text](target)` is a link, which a script's text must not become.
fn message(text: &str) -> Value {
    let text = printable(text);
    json!({"text": if text.contains("](") { text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]") } else { text }})
}

fn location(place: &Place) -> Value {
    json!({"artifactLocation": artifact(place), "region": region(place)})
}

fn artifact(place: &Place) -> Value {
    let scheme = if place.file.starts_with('/') { "file://" } else { "" };
    json!({"uri": format!("{scheme}{}", crate::report::percent_encoded(&place.file))})
}

fn region(place: &Place) -> Value {
    json!({"startLine": place.line, "startColumn": place.column, "endLine": place.end_line, "endColumn": place.end_column})
}
