//! Lists, pipelines and compound commands.

use super::branches::Test;
use super::conditions::Verdict;
use super::{Condition, Flow, Host, Shell};
use crate::shell::Text;
use crate::shell::syntax::ast::{Block, Command, Link, Statement};

impl<'a, H: Host<'a>> Shell<'a, H> {
    pub(super) fn block(&mut self, block: Block<'a>) -> Flow {
        let mut flow = Flow::Next;
        for list in block.split_inclusive(|statement| statement.link.ends_list()) {
            if list
                .last()
                .is_some_and(|last| last.link == Link::Background)
            {
                self.isolated(|shell| {
                    shell.context.background = true;
                    shell.chain(list)
                });
                self.status = Some(true);
            } else {
                flow = self.chain(list);
            }
            if flow != Flow::Next {
                break;
            }
        }
        flow
    }

    /// Pipelines joined by `&&` and `||`.
    fn chain(&mut self, list: Block<'a>) -> Flow {
        let (mut done, first_read) = (0, self.trace.reads.len());
        for pipeline in list.split_inclusive(|statement| statement.link != Link::Pipe) {
            let flow = match list[..done]
                .last()
                .map(|previous| previous.link == Link::And)
            {
                None => self.pipeline(pipeline),
                Some(needed) => {
                    let taken = |shell: &mut Self| shell.pipeline(pipeline);
                    let skipped = |shell: &mut Self| {
                        shell.conclude(Some(Verdict::sure(!needed)));
                        Flow::Next
                    };
                    let test = Test {
                        condition: Condition::on(&list[..done]),
                        verdict: self.verdict(),
                        first_read,
                    };
                    if needed {
                        self.choose(test, taken, skipped)
                    } else {
                        self.trace.guards.push((test.condition.span, pipeline));
                        self.choose(test, skipped, taken)
                    }
                }
            };
            if flow != Flow::Next {
                return flow;
            }
            done += pipeline.len();
        }
        Flow::Next
    }

    fn pipeline(&mut self, stages: Block<'a>) -> Flow {
        let Some((last, earlier)) = stages.split_last() else {
            return Flow::Next;
        };
        let tested = self.context.tested;
        self.likely = None;
        self.context.tested |= matches!(last.link, Link::And | Link::Or);
        let flow = if earlier.is_empty() {
            self.statement(last)
        } else {
            let stdin = self.stdin;
            for (stage, next) in earlier.iter().zip(&stages[1..]) {
                let ((), output) = self.capture(|shell| shell.stage(stage, Some(next.text)));
                self.stdin = Some(output);
            }
            if self.context.settings.lastpipe {
                self.statement(last);
            } else {
                self.stage(last, None);
            }
            self.stdin = stdin;
            Flow::Next
        };
        self.context.tested = tested;
        if stages[0].negated {
            self.conclude(self.verdict().map(Verdict::negated));
        }
        flow
    }

    fn stage(&mut self, stage: &'a Statement<'a>, next: Option<Text<'a>>) {
        self.isolated(|shell| {
            shell.context.piped_into = next.or(shell.context.piped_into);
            shell.statement(stage);
        });
    }

    pub(super) fn statement(&mut self, statement: &'a Statement<'a>) -> Flow {
        if let Command::Simple { assignments, words } = statement.command {
            return self.simple(statement, assignments, words);
        }
        self.redirected(statement.redirects, |shell| {
            shell.nested(|shell| shell.compound(statement))
        })
    }

    fn compound(&mut self, statement: &'a Statement<'a>) -> Flow {
        match statement.command {
            Command::Simple { .. } => {}
            Command::Test(words) => {
                self.trace.reached.push(statement.text.span());
                let verdict = self.double_brackets(words);
                self.conclude(verdict);
            }
            Command::Arithmetic(expression) => {
                self.trace.reached.push(statement.text.span());
                let verdict = self.arithmetic_test(&expression);
                self.conclude(verdict);
            }
            Command::If { arms, otherwise } => return self.branches(arms, otherwise),
            Command::Case { subject, arms } => {
                return self.case(&subject, arms);
            }
            Command::Loop { head, body } => return self.run_loop(statement, head, body),
            Command::Group(body) => return self.block(body),
            Command::Subshell(body) => drop(self.isolated(|shell| shell.block(body))),
            Command::Function { name, body } => {
                self.trace.functions.insert(name, body.text);
                self.functions.insert(
                    name,
                    super::Function {
                        body,
                        process: self.context.process,
                        exported: false,
                    },
                );
            }
        }
        Flow::Next
    }
}
