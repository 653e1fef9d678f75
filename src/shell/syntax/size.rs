//! The most that one script may hold. A command takes about a kilobyte to follow, however short it is.

use super::ParseError;
use super::lexer::Parsed;
use crate::text::source::Unreadable;

const MAX_COMMANDS: usize = 100_000;
/// Each quote and each expansion counts as a word too.
const MAX_WORDS: usize = 500_000;

/// What has been read so far.
#[derive(Debug, Default, Clone, Copy)]
pub struct Size {
    commands: usize,
    words: usize,
}

impl Size {
    /// `None` if the two together are past a limit.
    pub fn plus(self, other: Size) -> Option<Size> {
        let (commands, words) = (self.commands + other.commands, self.words + other.words);
        (commands <= MAX_COMMANDS && words <= MAX_WORDS).then_some(Size { commands, words })
    }

    pub fn add_command<'a>(&mut self) -> Parsed<'a, ()> {
        self.commands += 1;
        if self.commands > MAX_COMMANDS {
            Err(Box::new(ParseError::Limit(Unreadable::ManyCommands)))
        } else {
            Ok(())
        }
    }

    pub fn add_word<'a>(&mut self) -> Parsed<'a, ()> {
        self.words += 1;
        if self.words > MAX_WORDS {
            Err(Box::new(ParseError::Limit(Unreadable::ManyWords)))
        } else {
            Ok(())
        }
    }
}
