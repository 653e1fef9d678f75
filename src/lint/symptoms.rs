//! Finds the rules that lead to an error, from the messages on their pages.
//!
//! A message on a page has made-up names in it, so only its gist must be in the user's line. The gist of
//! `train.py: error: argument --lr: expected one argument` is `expected one argument`. Its other words decide the order.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Rule, rules};

/// A shorter clause is a prefix such as `error:`, or a name.
const LEAST_GIST_WORDS: usize = 2;
/// After the first sentence, a shorter one is an aside.
const LEAST_LATER_GIST_WORDS: usize = 4;
/// Clauses that any program may print about anything.
const VAGUE: [[&str; 2]; 2] = [["not", "found"], ["invalid", "value"]];
/// For so many words of a gist, the user's line may have one more among them, such as a host's name.
const WORDS_PER_STRANGER: usize = 5;

pub struct Match<'t> {
    pub rule: &'static Rule,
    /// The message on the rule's page.
    pub message: &'static str,
    /// The line of the user's text that is like it, and that line's number.
    pub line: &'t str,
    pub number: usize,
}

/// The rules whose pages show an error that is in `text`, the best match first.
pub fn rules_leading_to(text: &str) -> Vec<Match<'_>> {
    let messages: Vec<_> = rules().flat_map(Message::all_of).collect();
    let mut by_first_word = FxHashMap::<&str, Vec<(usize, &[String])>>::default();
    for (index, message) in messages.iter().enumerate() {
        for gist in &message.gists {
            by_first_word
                .entry(&gist[0])
                .or_default()
                .push((index, gist));
        }
    }
    // Someone who gives one line may have typed just a piece of the error. In a log, a short line is no such piece.
    let may_be_piece = !text.trim().contains('\n');

    // For each message, the most words that a line shares with it, and the first such line.
    let mut best = vec![None; messages.len()];
    for (line, number) in text.lines().zip(1..) {
        let words = Words::of(line);
        let mut found = FxHashSet::default();
        for run in [&words.plain, &words.all] {
            for (at, word) in run.iter().enumerate() {
                let gists = by_first_word.get(word.as_str()).into_iter().flatten();
                found.extend(
                    gists
                        .filter(|(_, gist)| starts_with_gist(&run[at..], gist))
                        .map(|(index, _)| *index),
                );
            }
        }
        if may_be_piece {
            found.extend(
                (0..messages.len()).filter(|&index| words.is_piece_of(&messages[index].words)),
            );
        }
        for index in found {
            let shared = words.shared_with(&messages[index].words);
            best[index] = best[index].max(Some((shared, Reverse(number), line)));
        }
    }

    let mut matched: Vec<_> = messages
        .iter()
        .zip(best)
        .filter_map(|(message, best)| Some((message, best?)))
        .collect();
    matched.sort_by_key(|(message, (shared, Reverse(number), _))| {
        // A page has words before its messages if the fault does not always give them.
        let has_other_outcomes = !message.rule.symptoms().starts_with("```");
        (Reverse(*shared), *number, message.place, has_other_outcomes)
    });
    let mut listed = FxHashSet::default();
    matched
        .into_iter()
        .filter(|(message, _)| listed.insert(message.rule.name))
        .map(|(message, (_, Reverse(number), line))| Match {
            rule: message.rule,
            message: message.text,
            line,
            number,
        })
        .collect()
}

struct Message {
    rule: &'static Rule,
    text: &'static str,
    /// Its place on the page, which shows the most usual message first.
    place: usize,
    words: Words,
    /// One for each sentence. None is empty.
    gists: Vec<Vec<String>>,
}

impl Message {
    fn all_of(rule: &'static Rule) -> impl Iterator<Item = Message> {
        rule.messages().enumerate().map(move |(place, text)| {
            let words = Words::of(text);
            let mut sentences = text.split(". ");
            let mut gists = Vec::from_iter(sentences.next().and_then(gist));
            gists.extend(
                sentences
                    .filter_map(gist)
                    .filter(|gist| gist.len() >= LEAST_LATER_GIST_WORDS),
            );
            // A message as short as `KeyError: 'RANK'` must be there whole.
            if gists.is_empty() && !words.all.is_empty() {
                gists.push(words.all.clone());
            }
            Message {
                rule,
                text,
                place,
                words,
                gists,
            }
        })
    }
}

/// The last clause that says something. Those before it tell who speaks, and differ between releases.
fn gist(sentence: &str) -> Option<Vec<String>> {
    // Brackets at the end hold the details of one run.
    let without_details = sentence
        .trim_end_matches('.')
        .strip_suffix(')')
        .and_then(|rest| rest.rsplit_once(" ("));
    let clauses = without_details
        .map_or(sentence, |(before, _)| before)
        .rsplit(": ");
    clauses
        .map(|clause| Words::of(clause).plain)
        .find(|words| words.len() >= LEAST_GIST_WORDS && !VAGUE.iter().any(|vague| words == vague))
}

fn starts_with_gist(words: &[String], gist: &[String]) -> bool {
    let mut near = words
        .iter()
        .take(gist.len() + gist.len() / WORDS_PER_STRANGER);
    gist.iter().all(|wanted| near.any(|word| word == wanted))
}

/// A line in small letters, without what differs from run to run: numbers, names with digits, paths and file names.
#[derive(Default)]
struct Words {
    all: Vec<String>,
    /// Without options and quoted words too, which are mostly the user's own.
    plain: Vec<String>,
}

impl Words {
    fn of(line: &str) -> Words {
        const QUOTES: [char; 5] = ['\'', '"', '`', '‘', '’'];
        let is_in_word = |c: char| c.is_alphanumeric() || "_-./".contains(c) || QUOTES.contains(&c);
        let mut words = Words::default();
        for written in without_colours(line)
            .to_lowercase()
            .split(|c| !is_in_word(c))
        {
            let word = written
                .trim_start_matches(QUOTES)
                .trim_end_matches(|c| c == '.' || QUOTES.contains(&c));
            // Python puts the module before an exception's name.
            let word = word
                .rsplit_once('.')
                .map(|(_, name)| name)
                .filter(|name| name.ends_with("error"))
                .unwrap_or(word);
            if word.contains(|c: char| c.is_numeric() || c == '/' || c == '.')
                || !word.contains(char::is_alphabetic)
            {
                continue;
            }
            if word.starts_with('-') {
                // Any two options have this much in common.
                words.all.push("-".into());
            } else if !written.starts_with(QUOTES) {
                words.plain.push(word.into());
            }
            words.all.push(word.into());
        }
        words
    }

    fn is_piece_of(&self, whole: &Words) -> bool {
        let is_in =
            |piece: &[String], whole: &[String]| whole.windows(piece.len()).any(|run| run == piece);
        !self.all.is_empty() && is_in(&self.all, &whole.all)
            || self.plain.len() >= LEAST_GIST_WORDS && is_in(&self.plain, &whole.plain)
    }

    fn shared_with(&self, message: &Words) -> usize {
        message
            .all
            .iter()
            .filter(|word| self.all.contains(word))
            .collect::<FxHashSet<_>>()
            .len()
    }
}

/// A colour's code, such as `ESC[31m`, would else be taken for the start of the next word.
fn without_colours(line: &str) -> String {
    let mut pieces = line.split("\x1b[");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        text + rest.strip_prefix('m').unwrap_or(rest)
    })
}

/// The commonest cause of an error in `text`, where that is one which no rule can see.
pub fn usual_cause(text: &str) -> Option<&'static str> {
    let lacks_program = |line: &str| {
        let from_shell = line.split_once("command not found").map(|(before, _)| {
            let command = before.trim_end_matches([':', ' ']).rsplit(' ').next();
            command.unwrap_or("")
        });
        let from_srun = line
            .split_once("execve(): ")
            .and_then(|(_, rest)| rest.split_once(": No such file"));
        // An option in its place is a slip in the script, and a path is not looked for.
        from_shell
            .or(from_srun.map(|(command, _)| command))
            .is_some_and(|name| !name.starts_with('-') && !name.contains(['/', '(']))
    };
    text.lines().any(lacks_program).then_some(
        "Most often the program is not on the job's PATH. Load its module in the script, with `module load NAME`, or \
         activate its environment there; `module avail` lists the names.",
    )
}
