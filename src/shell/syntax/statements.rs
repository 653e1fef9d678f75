//! Turns tokens, whose openers and closers are known to pair up, into statements.

use bumpalo::Bump;

use super::ast::{Block, CaseArm, Command, Link, LoopHead, Statement};
use super::commands::{Role, Token};
use super::lexer::{Parsed, unexpected};
use super::skeleton::{self, FOR};

/// Takes statements from the start of `tokens`, up to a keyword that goes on with an outer one.
pub fn block<'a>(arena: &'a Bump, tokens: &mut &[Token<'a>]) -> Parsed<'a, Block<'a>> {
    let is_leaf = |token: &&Token| matches!(token.role, Role::Leaf(_));
    let room = tokens.iter().take_while(is_leaf).count();
    let mut block = bumpalo::collections::Vec::with_capacity_in(room, arena);
    while let Some(token) = tokens.first() {
        block.push(match token.role {
            Role::Leaf(command) => {
                *tokens = &tokens[1..];
                token.statement(arena, command, token)
            }
            Role::Open(_, command) => compound(arena, command, tokens)?,
            _ => break,
        });
    }
    Ok(block.into_bump_slice())
}

/// Takes the compound statement that `tokens` start with. `command` is that statement with its blocks still empty.
fn compound<'a>(
    arena: &'a Bump,
    command: Command<'a>,
    tokens: &mut &[Token<'a>],
) -> Parsed<'a, Statement<'a>> {
    // Each keyword but the last has a block after it.
    let (mut keywords, mut bodies) = (Vec::new(), Vec::new());
    while let Some(keyword) = tokens.split_off_first() {
        keywords.push(keyword);
        if matches!(keyword.role, Role::Close(_)) {
            break;
        }
        bodies.push(block(arena, tokens)?);
    }
    skeleton::check(&keywords)?;

    let (mut blocks, mut arms) = (Vec::new(), Vec::<CaseArm>::new());
    for ([keyword, next], body) in keywords.array_windows().zip(bodies) {
        match (keyword.role, arms.last_mut()) {
            (Role::Patterns(patterns), _) => arms.push(CaseArm {
                patterns,
                body,
                goes_on: false,
            }),
            (Role::Middle(";;"), Some(arm)) => arm.goes_on = keyword.text.as_str() != ";;",
            (Role::Open("case x in" | FOR, _), _) => body
                .first()
                .map_or(Ok(()), |stray| unexpected(stray.text))?,
            _ if body.is_empty() => return unexpected(next.text),
            _ => blocks.push(body),
        }
    }
    let (first, last) = (keywords[0], keywords[keywords.len() - 1]);
    let command = match (command, &blocks[..]) {
        (Command::If { .. }, _) => {
            let (pairs, rest) = blocks.as_chunks();
            Command::If {
                arms: arena.alloc_slice_fill_iter(pairs.iter().map(|&[test, body]| (test, body))),
                otherwise: rest.first().copied().unwrap_or(&[]),
            }
        }
        (
            Command::Loop {
                head: &LoopHead::While { until, .. },
                ..
            },
            &[test, body],
        ) => Command::Loop {
            head: arena.alloc(LoopHead::While { until, test }),
            body,
        },
        (Command::Loop { head, .. }, &[body]) => Command::Loop { head, body },
        (Command::Case { subject, .. }, _) => Command::Case {
            subject,
            arms: arena.alloc_slice_copy(&arms),
        },
        (Command::Group(_), &[body]) => Command::Group(body),
        (Command::Subshell(_), &[body]) => Command::Subshell(body),
        _ => return unexpected(first.text),
    };
    Ok(first.statement(arena, command, last))
}

impl<'a> Token<'a> {
    /// The statement that runs from this token to `last`.
    fn statement(&self, arena: &'a Bump, command: Command<'a>, last: &Token<'a>) -> Statement<'a> {
        let own = self.text.to(last.text);
        let text = own
            .input
            .at(self.prefix.start.unwrap_or(own.range().start)..own.range().end);
        let redirects = arena.alloc_slice_copy(&last.redirects);
        let link = if self.prefix.in_background && last.link == Link::End {
            Link::Background
        } else {
            last.link
        };
        let statement = Statement {
            command,
            redirects,
            negated: self.prefix.negated,
            link,
            text,
        };
        let Some(name) = self.prefix.function else {
            return statement;
        };
        let body = arena.alloc(Statement {
            link: Link::End,
            text: own,
            ..statement
        });
        Statement {
            command: Command::Function { name, body },
            redirects: &[],
            ..statement
        }
    }
}
