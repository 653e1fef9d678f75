//! The header as a whole: its options, and what in it sbatch refuses.

use bumpalo::Bump;

use super::directives::{self, Directive, Flaw, FlawKind};
use super::values::{self, Complaint};
use super::{Releases, Tool};
use crate::shell::options::{Dialect, Flag, Grammar, Mistake, Options, Setting, Trouble};
use crate::shell::{Arg, HOLE, Input, Text, Value};
use crate::text::source::Span;

#[derive(Debug)]
pub struct Header<'a> {
    /// One for each part of a heterogeneous job, and always at least one.
    pub components: Vec<Options<'a>>,
    pub directives: Vec<Directive<'a>>,
    pub flaws: Vec<Flaw<'a>>,
    /// In the order written. What options refuse in combination is not among these.
    pub refusals: Vec<Refusal<'a>>,
    pub first_command: Option<Text<'a>>,
    has_unknown_line: bool,
}

#[derive(Debug, Clone)]
pub struct Refusal<'a> {
    pub cause: RefusalCause<'a>,
    pub span: Span,
    pub releases: Releases,
}

#[derive(Debug, Clone)]
pub enum RefusalCause<'a> {
    /// A word that is neither an option nor a value, and the option before it.
    Stray(Arg<'a>, Option<Setting<'a>>),
    Option(Mistake<'a>),
    Value(Setting<'a>, Complaint),
    Flaw(FlawKind),
}

pub struct Intended {
    pub options: Vec<&'static str>,
    /// A file's name follows its options, as on sbatch's command line.
    pub names_a_script: bool,
}

const NAMING: [&str; 8] = [
    "--job-name",
    "-J",
    "--output",
    "-o",
    "--error",
    "-e",
    "--mail-user",
    "--mail-type",
];

static PBS: Grammar = Grammar::new(
    &[
        Flag::value(&[
            "a", "A", "c", "C", "e", "j", "J", "k", "l", "m", "M", "N", "o", "p", "q", "r", "S",
            "t", "u", "v", "W",
        ]),
        Flag::switch(&["h", "I", "V", "z"]),
    ],
    Dialect::Getopt,
);
static BSUB: Grammar = Grammar::new(
    &[
        Flag::value(&["c", "cwd", "e", "J", "m", "M", "n", "o", "q", "W"]),
        Flag::switch(&["x"]),
    ],
    Dialect::Getopt,
);

impl<'a> Header<'a> {
    /// `submitted` are the options on sbatch's command line, which win over the script's. `added` are the names of
    /// those that the site's plugins add.
    pub fn read(
        arena: &'a Bump,
        input: &'a Input<'a>,
        releases: Releases,
        submitted: &[Arg<'a>],
        added: &[String],
    ) -> Header<'a> {
        let scan = directives::scan(arena, input, releases);
        let mut lists = vec![Vec::with_capacity(2 * scan.directives.len())];
        for directive in &scan.directives {
            if directive.separates {
                lists.push(Vec::new());
            }
            lists
                .last_mut()
                .into_iter()
                .for_each(|list| list.extend(&directive.words));
        }
        let mut header = Header {
            components: Vec::new(),
            directives: scan.directives,
            flaws: scan.flaws,
            refusals: Vec::new(),
            first_command: scan.first_command,
            has_unknown_line: scan.has_unknown_line,
        };
        header.components = lists
            .iter()
            .map(|words| header.parse(arena, words, releases))
            .collect();
        let given = header.parse(arena, submitted, releases);
        header.components[0].settings.extend(given.settings);
        header.components[0].unread.extend(given.unread);
        for (setting, complaint) in header
            .components
            .iter()
            .flat_map(|options| values::refused_among(Tool::Sbatch, options))
        {
            let cause = RefusalCause::Value(*setting, complaint);
            header.refusals.push(Refusal {
                cause,
                span: setting.span(),
                releases: complaint.releases,
            });
        }
        header.judge_flaws(arena, releases);
        let is_added = |cause: &RefusalCause| matches!(cause, RefusalCause::Option(mistake) if added.iter().any(|name| name == mistake.typed));
        header
            .refusals
            .retain(|refusal| refusal.releases.overlaps(releases) && !is_added(&refusal.cause));
        header.refusals.sort_by_key(|refusal| refusal.span);
        for at in 0..header.directives.len() {
            header.directives[at].refused = header.refusing_within(header.directives[at].span);
        }
        header
    }

    /// The options of the first component, in which the script runs.
    pub fn options(&self) -> &Options<'a> {
        &self.components[0]
    }

    pub fn settings(&self) -> impl Iterator<Item = &Setting<'a>> {
        self.components.iter().flat_map(|options| &options.settings)
    }

    /// The indices of a job array.
    pub fn array(&self) -> Option<values::Indices> {
        values::array(self.options().known("array")?)
    }

    pub fn is_heterogeneous(&self) -> bool {
        self.components.len() > 1
    }

    /// Is an option that is absent here really not asked for? Not if the header was garbled or partly ignored.
    pub fn is_whole(&self) -> bool {
        !self.directives.is_empty() && self.is_legible()
    }

    /// Was all of it read as its author meant it?
    pub fn is_legible(&self) -> bool {
        let garbles = |refusal: &Refusal| {
            !matches!(
                refusal.cause,
                RefusalCause::Value(..) | RefusalCause::Stray(_, Some(_))
            )
        };
        // A lost line that only names the job or its logs leaves the counts as they are.
        let only_names = |line: &str| {
            let mut options = line.split_whitespace().filter(|word| word.starts_with('-'));
            let is_naming = |option: &str| NAMING.contains(&option.split('=').next().unwrap_or(""));
            options.next().is_some_and(is_naming) && options.all(is_naming)
        };
        let hides = |flaw: &Flaw| match flaw.kind {
            FlawKind::NearMiss | FlawKind::Late | FlawKind::Indented
                if only_names(flaw.line.as_str()) =>
            {
                false
            }
            FlawKind::NearMiss => !flaw.line.as_str().starts_with("# "),
            FlawKind::OldMarker | FlawKind::CutAtHash => false,
            _ => true,
        };
        !self.has_unknown_line
            && self.options().unread.is_empty()
            && !self.refusals.iter().any(garbles)
            && !self.flaws.iter().any(hides)
    }

    /// The directive that holds `span`.
    pub fn directive_at(&self, span: Span) -> Option<&Directive<'a>> {
        let after = self
            .directives
            .partition_point(|directive| directive.span.start <= span.start);
        self.directives[..after]
            .last()
            .filter(|directive| directive.span.contains(span))
    }

    /// The whole directive that holds `span`, or else `span` itself.
    pub fn line_of(&self, span: Span) -> Span {
        self.directive_at(span)
            .map_or(span, |directive| directive.span)
    }

    /// Is the directive that holds `span` still to be filled in, so that its other words may be notes on how?
    pub fn has_hole_at(&self, span: Span) -> bool {
        self.directive_at(span)
            .is_some_and(|directive| directive.line.as_str().contains(HOLE))
    }

    /// What a line with a mistyped marker would ask for.
    pub fn intended_by(arena: &'a Bump, flaw: &Flaw<'a>, releases: Releases) -> Intended {
        let words = directives::read(
            arena,
            flaw.line,
            flaw.marker().range().len(),
            releases,
            &mut Vec::new(),
        )
        .words;
        let options = Tool::Sbatch.grammar(releases).parse(arena, &words);
        Intended {
            options: options.settings.iter().map(Setting::name).collect(),
            names_a_script: words
                .get(options.end)
                .is_some_and(|word| word.text().contains(['.', '/'])),
        }
    }

    /// The releases that refuse something on the line that holds `span`.
    pub fn refusing(&self, span: Span) -> Releases {
        self.directive_at(span)
            .map_or_else(|| self.refusing_within(span), |directive| directive.refused)
    }

    pub fn refusals_within(&self, line: Span) -> impl Iterator<Item = &Refusal<'a>> {
        let first = self
            .refusals
            .partition_point(|refusal| refusal.span < line.before());
        self.refusals[first..]
            .iter()
            .take_while(move |refusal| line.contains(refusal.span))
    }

    fn refusing_within(&self, line: Span) -> Releases {
        self.refusals_within(line)
            .fold(Releases::NONE, |releases, refusal| {
                releases.or(refusal.releases)
            })
    }

    fn refuse(&mut self, cause: RefusalCause<'a>, span: Span, releases: Releases) {
        self.refusals.push(Refusal {
            cause,
            span,
            releases,
        });
    }

    fn parse(&mut self, arena: &'a Bump, words: &[Arg<'a>], releases: Releases) -> Options<'a> {
        let (grammar, settings) = (
            Tool::Sbatch.grammar(releases),
            Vec::with_capacity(words.len()),
        );
        let mut options = Options {
            settings,
            ..Options::default()
        };
        loop {
            if !options.terminated {
                grammar.resume(arena, words, &mut options);
            }
            let Some(&word) = words.get(options.end) else {
                break;
            };
            let previous = options
                .settings
                .last()
                .filter(|setting| setting.words.1 == options.end)
                .copied();
            let follows_mistake = options.end > 0
                && options
                    .mistakes
                    .last()
                    .is_some_and(|m| m.arg.word == words[options.end - 1].word);
            if word.value.literal().is_none() {
                // What follows `--account=` after a blank is its value, and no further option.
                let is_late_value = previous.is_some_and(|setting| {
                    setting.value.is_some_and(|value| value.text().is_empty())
                });
                options.unread.extend((!is_late_value).then_some(word));
            } else if !follows_mistake && !self.has_hole_at(word.word) {
                // Only since 24.05 does a backslash keep a blank, and so make a word of it.
                let holds = if word.text().trim_ascii().is_empty() {
                    Releases::since(2405)
                } else {
                    Releases::ALL
                };
                self.refuse(RefusalCause::Stray(word, previous), word.word, holds);
            }
            options.end += 1;
        }
        for (mistake, releases) in Tool::Sbatch.mistakes(&options, releases) {
            self.refuse(
                RefusalCause::Option(mistake.clone()),
                mistake.arg.word,
                releases,
            );
        }
        options
    }

    fn judge_flaws(&mut self, arena: &'a Bump, releases: Releases) {
        let ignored = self.options().has("ignore-pbs");
        let lsf = self
            .flaws
            .iter()
            .any(|flaw| flaw.line.as_str().starts_with("#BSUB"));
        self.flaws.retain(|flaw| {
            flaw.kind != FlawKind::Foreign
                || !ignored && flaw.line.as_str().starts_with("#BSUB") == lsf
        });
        for flaw in self.flaws.clone() {
            let fatal = match flaw.kind {
                FlawKind::Foreign => {
                    let (grammar, marker) = if lsf {
                        (&BSUB, "#BSUB".len())
                    } else {
                        (&PBS, "#PBS".len())
                    };
                    let words =
                        directives::read(arena, flaw.line, marker, releases, &mut Vec::new()).words;
                    let options = grammar.parse(arena, &words);
                    options.end < words.len()
                        || options
                            .mistakes
                            .iter()
                            .any(|m| matches!(m.trouble, Trouble::Unknown))
                }
                kind => matches!(kind, FlawKind::UnclosedQuote | FlawKind::LeadingColon),
            };
            if fatal {
                self.refuse(RefusalCause::Flaw(flaw.kind), flaw.at.span(), Releases::ALL);
            }
        }
    }

    /// Options given on sbatch's command line, or in a comment that stands for it.
    pub fn submitted(arena: &'a Bump, text: Value<'a>) -> Vec<Arg<'a>> {
        let input = Input::new(arena, text);
        directives::read(
            arena,
            input.at(0..input.text.len()),
            0,
            Releases::ALL,
            &mut Vec::new(),
        )
        .words
    }
}
