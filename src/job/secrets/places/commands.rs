//! Credentials that only their program gives meaning to, as in `docker login -p` and `wandb login KEY`.

use std::ops::Range;

use super::{NAME_LENGTHS, Scanner, skip_blanks};
use crate::text::bytes::Sieve;
use crate::tools::credentials::{self, Holds};

/// `wandb login --relogin --host URL KEY` has its key within this many words.
const MAX_WORDS_AFTER_LOGIN: usize = 12;
/// The same for `auth activate-refresh-token me@example.org KEY`, and for `# my key is KEY`.
const MAX_WORDS_AFTER_MENTION: usize = 4;

impl Scanner<'_> {
    /// Notes a word that stands where an earlier one leads us to expect a key.
    fn expected_word(&mut self, range: Range<usize>) {
        let word = &self.text[range.clone()];
        let before = &self.text[..range.start];
        let follows_option = self.previous.starts_with('-');
        if self.command.words_to_key > 0 {
            self.command.words_to_key -= 1;
            let opening = before.len() - before.trim_end_matches(['$', '{']).len();
            let starts_word =
                before[..before.len() - opening].ends_with([' ', '\t', '\n', '"', '\'', '(']);
            // `az login --tenant UUID` names no secret.
            if starts_word
                && !(follows_option && self.command.tool.is_some())
                && !word.starts_with("--")
            {
                self.places.values.push((range.start - opening, Holds::Key));
            }
        }
        if self.command.words_to_mention > 0 && !word.starts_with('-') {
            self.command.words_to_mention -= 1;
            if !follows_option && before.ends_with([' ', '"', '\'']) {
                self.places.stretches.push(range.clone());
            }
        }
    }

    /// Notes what a word says about its command, and what the command says about the word.
    #[inline]
    pub(super) fn command_word(&mut self, word: &str, range: Range<usize>, is_credential: bool) {
        static TELLING: Sieve =
            credentials::COMMAND_WORDS.and(&["echo", "printf", "machine", "-S"]);
        if self.command.words_to_key + self.command.words_to_mention > 0 {
            self.expected_word(range.clone());
        }
        let is_tools_option = self.command.tool.is_some() && word.starts_with('-');
        if is_credential || is_tools_option || TELLING.may_hold(word) {
            self.telling_word(word, range, is_credential);
        }
    }

    #[inline(never)]
    fn telling_word(&mut self, word: &str, range: Range<usize>, is_credential: bool) {
        let before = self.text.as_bytes()[..range.start].last();
        match word {
            "echo" | "printf" => self.line.is_printing = true,
            "machine" => self.line.is_netrc = true,
            _ if credentials::READ_PASSWORD.contains(&word)
                || (self.previous, word) == ("sudo", "-S") =>
            {
                self.line.reads = Some(Holds::Password)
            }
            _ if word.starts_with('-') => self.option(range.clone()),
            _ if before != Some(&b'=')
                && let Some(tool) = credentials::tool(word) =>
            {
                self.command.tool = Some(tool)
            }
            _ => {}
        }
        if matches!(before, Some(b'/' | b'=' | b'$' | b'{')) {
            return;
        }
        let is_login = credentials::BEFORE_BARE_KEY.contains(&word);
        self.command.is_login |= is_login;
        if is_login && !self.line.is_printing {
            self.command.words_to_key = MAX_WORDS_AFTER_LOGIN;
            self.line.reads = self.line.reads.max(Some(Holds::Key));
        } else if is_login || is_credential && self.is_mention(range) {
            self.command.words_to_mention = if self.line.is_printing {
                1
            } else {
                MAX_WORDS_AFTER_MENTION
            };
        }
    }

    /// Does the name of a credential only speak of one, without being an option or a variable?
    fn is_mention(&self, range: Range<usize>) -> bool {
        let word = &self.text[range.clone()];
        let stands_alone = !word.starts_with('-') && self.text[range.end..].starts_with([' ', '.']);
        stands_alone && NAME_LENGTHS.contains(&word.len())
    }

    fn option(&mut self, range: Range<usize>) {
        /// `curl -fsSLu` ends in `-u`.
        const LONGEST_CLUSTER: usize = 7;
        let Some(tool) = self
            .command
            .tool
            .as_ref()
            .filter(|tool| self.command.is_login || !tool.only_at_login)
        else {
            return;
        };
        let (word, after) = (&self.text[range.clone()], &self.text[range.end..]);
        let is_short = !word.starts_with("--");
        for &(option, holds) in tool.options {
            let ends_cluster =
                is_short && word.len() <= LONGEST_CLUSTER && word.ends_with(&option[1..]);
            if (word == option || ends_cluster)
                && after.starts_with([' ', '\t', ',', '='])
                && !tool.only_joined
            {
                self.places
                    .values
                    .push((skip_blanks(self.text, range.end + 1), holds));
            } else if is_short && word.starts_with(option) {
                self.places.values.push((range.start + option.len(), holds));
            }
        }
    }
}
