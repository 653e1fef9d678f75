//! The values that a launch gives a program through Hydra.

use bumpalo::Bump;

use super::invocation::Configured;
use crate::job::Launch;
use crate::job::model::Settings;

/// Words that YAML or Hydra may take for something else than text.
const SPECIAL: [&str; 9] = ["null", "none", "yes", "no", "on", "off", "y", "n", "inf"];

/// What lies at a path of keys, as far as that is sure.
pub fn look_up<'a>(arena: &'a Bump, launch: &Launch<'a>, key: &str) -> Configured {
    if !launch.inputs.is_composed {
        return Configured::Unknown;
    }
    let settings = Settings::new(arena, launch, launch.inputs.configurations);
    if settings.is_map(key) {
        return Configured::Map;
    }
    // A file that was not read may say otherwise, unless the command line has the last word.
    let value = settings
        .get(key)
        .filter(|setting| setting.is_option || settings.gap().is_none())
        .and_then(|setting| setting.value);
    let Some((text, doubts)) = value.and_then(|own| Some((own.value.known()?, own.value.doubts())))
    else {
        return Configured::Unknown;
    };
    let lower = text.to_ascii_lowercase();
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-:/.".contains(c));
    match (text.parse::<i64>(), lower.parse::<bool>()) {
        // YAML reads `010` as octal.
        (Ok(n), _) if n.to_string() == text => Configured::Integer(n, doubts),
        (_, Ok(truth)) => Configured::Truth(truth, doubts),
        _ if is_word && !SPECIAL.contains(&lower.as_str()) => Configured::Text(text.into(), doubts),
        _ => Configured::Unknown,
    }
}
