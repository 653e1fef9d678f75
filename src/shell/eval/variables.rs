//! Variables, with an undo log: branches and subshells cost what they change, not what exists.

use rustc_hash::FxHashMap;

use super::{Assignment, Host, Shell};
use crate::doubt::{Doubt, Doubts};
use crate::shell::{Marks, Part, Value, is_name};
use crate::text::source::Span;

#[derive(Debug, Clone, Copy)]
pub struct Variable<'a> {
    /// One item for a scalar, and none if it is unset.
    pub items: &'a [Value<'a>],
    /// The key of each item, for an associative or sparse array.
    pub keys: Option<&'a [&'a str]>,
    pub associative: bool,
    pub integer: bool,
    pub exported: bool,
    /// It was set or exported on only one side of a branch.
    pub doubtful: bool,
    /// The assignment.
    pub span: Span,
    pub(super) process: u32,
    /// The unseen code that had run before it was set, and so cannot have changed it.
    pub(super) set_after: Doubts,
}

impl<'a> Variable<'a> {
    pub fn value(&self) -> Option<Value<'a>> {
        self.items.first().copied()
    }
}

pub(super) type Changes<'a> = FxHashMap<&'a str, Option<Variable<'a>>>;

pub(super) struct Variables<'a> {
    map: FxHashMap<&'a str, Variable<'a>>,
    undo: Vec<(&'a str, Option<Variable<'a>>)>,
    /// `IFS` has been set at some time.
    pub has_separators: bool,
}

impl<'a> Variables<'a> {
    /// With room for those of a usual script.
    pub fn new() -> Self {
        Variables {
            map: FxHashMap::with_capacity_and_hasher(28, Default::default()),
            undo: Vec::with_capacity(512),
            has_separators: false,
        }
    }

    #[inline]
    pub fn get(&self, name: &str) -> Option<Variable<'a>> {
        self.map.get(name).copied()
    }

    fn replace(&mut self, name: &'a str, variable: Option<Variable<'a>>) -> Option<Variable<'a>> {
        match variable {
            Some(variable) => self.map.insert(name, variable),
            None => self.map.remove(name),
        }
    }

    pub fn put(&mut self, name: &'a str, variable: Option<Variable<'a>>) {
        self.has_separators |= name == "IFS";
        let old = self.replace(name, variable);
        self.undo.push((name, old));
    }

    pub fn checkpoint(&self) -> usize {
        self.undo.len()
    }

    pub fn roll_back(&mut self, checkpoint: usize) {
        while let Some((name, old)) = (self.undo.len() > checkpoint)
            .then(|| self.undo.pop())
            .flatten()
        {
            self.replace(name, old);
        }
    }

    /// Rolls back, and returns what each changed variable had become.
    pub fn take_changes(&mut self, checkpoint: usize) -> Changes<'a> {
        let changes = self
            .undo
            .iter()
            .skip(checkpoint)
            .map(|&(name, _)| (name, self.get(name)))
            .collect();
        self.roll_back(checkpoint);
        changes
    }
}

impl<'a, H: Host<'a>> Shell<'a, H> {
    /// A variable of the script, if this process can see it.
    pub fn variable(&self, name: &str) -> Option<Variable<'a>> {
        self.variables
            .get(name)
            .filter(|variable| self.sees(variable))
    }

    pub(super) fn sees(&self, variable: &Variable) -> bool {
        variable.exported || variable.process == self.context.process
    }

    /// All the script's variables, seen by this process or not.
    pub fn all_variables(&self) -> impl ExactSizeIterator<Item = (&'a str, Variable<'a>)> {
        self.variables
            .map
            .iter()
            .map(|(name, variable)| (*name, *variable))
    }

    /// The variable as an assignment at `span` starts from.
    pub(super) fn to_assign(&self, name: &str, span: Span) -> Variable<'a> {
        let old = self.variable(name).unwrap_or_else(|| Variable {
            exported: self.host.is_exported(name),
            ..self.blank()
        });
        let exported = old.exported || self.context.settings.allexport;
        Variable {
            exported,
            doubtful: old.doubtful && exported,
            span,
            process: self.context.process,
            set_after: self.context.unseen.without(Doubts::UNNAMED),
            ..old
        }
    }

    pub(super) fn blank(&self) -> Variable<'a> {
        Variable {
            items: &[],
            keys: None,
            associative: false,
            integer: false,
            exported: false,
            doubtful: false,
            span: Span::NOWHERE,
            process: self.context.process,
            set_after: self.context.unseen.without(Doubts::UNNAMED),
        }
    }

    pub(super) fn store(&mut self, name: &'a str, variable: Variable<'a>) {
        self.variables.put(name, Some(variable));
        let context = self.lasting_context();
        self.trace.assignments.push(Assignment {
            name,
            value: variable.value().unwrap_or_default(),
            span: variable.span,
            exported: variable.exported,
            calls_before: self.trace.calls.len(),
            context,
        });
    }

    pub(super) fn assign(&mut self, name: &'a str, value: Value<'a>, span: Span) {
        self.assign_list(name, &[value], span);
    }

    pub(super) fn assign_list(&mut self, name: &'a str, items: &[Value<'a>], span: Span) {
        self.store(
            name,
            Variable {
                items: self.arena.alloc_slice_copy(items),
                keys: None,
                ..self.to_assign(name, span)
            },
        );
    }

    /// Sets and exports a variable as the script asks at `span`, or as a program does if that is nowhere.
    pub fn export(&mut self, name: &'a str, value: Value<'a>, span: Span) {
        let variable = Variable {
            items: self.arena.alloc([value]),
            exported: true,
            span,
            ..self.blank()
        };
        if span == Span::NOWHERE {
            self.variables.put(name, Some(variable))
        } else {
            self.store(name, variable)
        }
    }

    /// Leaves the variable to the host again.
    pub fn forget(&mut self, name: &'a str) {
        if self.variables.get(name).is_some() {
            self.variables.put(name, None);
        }
    }

    pub fn unset(&mut self, name: &'a str, span: Span) {
        self.variables.put(
            name,
            Some(Variable {
                span,
                ..self.blank()
            }),
        );
    }

    pub(super) fn set_internal(&mut self, name: &'a str, value: Value<'a>) {
        self.variables.put(
            name,
            Some(Variable {
                items: self.arena.alloc([value]),
                ..self.blank()
            }),
        );
    }

    pub fn set_arguments(&mut self, arguments: &[Value<'a>]) {
        self.variables.put(
            "@",
            Some(Variable {
                items: self.arena.alloc_slice_copy(arguments),
                ..self.blank()
            }),
        );
    }

    /// The positional parameters. Those of the outermost script are unknown.
    pub(super) fn arguments(&self, span: Span) -> &'a [Value<'a>] {
        let unknown = Part::unknown("\"$@\"", span).marked(Marks::LOOSE);
        self.variables.get("@").map_or_else(
            || &self.arena.alloc([Value::of(self.arena, unknown)])[..],
            |list| list.items,
        )
    }

    /// Makes a variable's value unknown, because something may have changed it.
    pub(super) fn blur(&mut self, name: &'a str, span: Span) {
        let old = self.variable(name).unwrap_or(Variable {
            span,
            doubtful: true,
            ..self.blank()
        });
        let marks = old
            .items
            .iter()
            .fold(Marks::NONE, |marks, item| marks | item.marks());
        let unknown = Value::of(
            self.arena,
            Part::unknown("…", span).marked(marks.without(Marks::INHERITED) | Marks::LOOSE),
        );
        self.variables.put(
            name,
            Some(Variable {
                items: self.arena.alloc([unknown]),
                keys: None,
                ..old
            }),
        );
    }

    /// Makes unknown whatever has changed since the checkpoint, since turns that are not followed may change it again.
    pub(super) fn blur_changed(&mut self, checkpoint: usize, span: Span) {
        for (name, changed) in self.variables.take_changes(checkpoint) {
            self.variables.put(name, changed);
            changed.inspect(|_| self.blur(name, span));
        }
    }

    /// The doubt under which a variable that nothing sets is empty. `None` for any other value, or if all
    /// submissions are being followed.
    pub fn assume_unset(&mut self, value: Value<'a>) -> Option<Doubts> {
        let name = value
            .inherited_name()
            .filter(|_| self.mode.is_plain_submission)?;
        let unset = self
            .host
            .may_be_unset(name, value)
            .then(|| self.trace.doubts.add(Doubt::Unset(value.span())))?;
        Some(unset | self.context.unseen)
    }

    /// From here on the variable holds whatever its user gave it.
    pub(super) fn give_from_outside(&mut self, name: &'a str) {
        if !is_name(name) || !self.mode.is_plain_submission {
            return;
        }
        let old = self.variable(name).unwrap_or(Variable {
            exported: true,
            ..self.blank()
        });
        let unknown = self.unknown(
            self.arena.alloc_str(&format!("${name}")),
            old.span,
            Marks::REQUIRED,
        );
        self.variables.put(
            name,
            Some(Variable {
                items: self.arena.alloc([unknown]),
                keys: None,
                ..old
            }),
        );
    }

    /// Takes every variable out of the environment, as the option at `span` asks.
    pub fn clear_environment(&mut self, span: Span) {
        self.context.cleared = Some(span);
        let exported: Vec<_> = self
            .all_variables()
            .filter(|(name, own)| own.exported && *name != "PWD")
            .collect();
        self.spend(exported.len());
        for (name, variable) in exported {
            self.variables.put(
                name,
                Some(Variable {
                    exported: false,
                    ..variable
                }),
            );
        }
    }
}
