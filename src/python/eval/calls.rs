//! Calls: finding out what is called, and with what.

use ruff_python_ast::{self as ast, Expr};

use super::{Call, Flow, Host, Python, Reach, Role};
use crate::python::heap::{Object, Shape};
use crate::python::{Kind, Value};

/// Code this short is read whatever it holds: it is most likely a helper, or leads on to other code.
const ALWAYS_READ: usize = 400;

impl<'a, H: Host<'a>> Python<'a, H> {
    pub(super) fn call_expr(&mut self, expr: &'a ast::ExprCall) -> Flow<'a> {
        if let Expr::Attribute(method) = &*expr.func {
            let receiver = self.expr(&method.value)?;
            let call = self.arguments(expr)?;
            return self.call_method(receiver, method.attr.as_str(), call);
        }
        let callee = self.expr(&expr.func)?;
        let call = self.arguments(expr)?;
        match (callee.kind, self.frame.method_of) {
            (Kind::Library("super"), Some((class, receiver))) => Ok(self
                .heap
                .add(Object::new(Shape::Super(class, receiver)))
                .into()),
            (Kind::Unknown, _) if let Expr::Name(name) = &*expr.func => {
                self.call_outside(self.dotted("", name.id.as_str()), call)
            }
            _ => self.call(callee, call),
        }
    }

    fn arguments(&mut self, expr: &'a ast::ExprCall) -> Flow<'a, Call<'a>> {
        let (args, more_args) = self.spread(&expr.arguments.args)?;
        let mut call = Call {
            more_args,
            ..Call::new(self.span(expr), args)
        };
        for keyword in &expr.arguments.keywords {
            let value = self.expr(&keyword.value)?;
            if let Some(name) = &keyword.arg {
                call.keywords.push((name.as_str(), value));
                continue;
            }
            call.more_keywords |= self.entries(value).is_none();
            let entries = self
                .table(value)
                .map_or(&[][..], |table| &self.heap.get(table).entries);
            let known = entries.iter().filter(|entry| entry.1.kind != Kind::Perhaps);
            call.keywords
                .extend(known.filter_map(|&(key, value)| Some((Value::from(key).text()?, value))));
        }
        Ok(call)
    }

    pub(in crate::python) fn call_method(
        &mut self,
        receiver: Value<'a>,
        name: &'a str,
        call: Call<'a>,
    ) -> Flow<'a> {
        if let Some(text) = receiver.text() {
            let result = self.string_method(text, name, &call);
            return Ok(result.derived(receiver.origin).derived(call.origin()));
        }
        if let Some(table) = self.table(receiver) {
            return self.dict_method(receiver, table, name, &call);
        }
        match receiver.id().zip(self.shape(receiver)) {
            Some((_, Shape::Environ)) => self.environ_method(name, &call),
            Some((id, Shape::List | Shape::Tuple | Shape::Set)) => {
                Ok(self.list_method(id, name, &call))
            }
            None if receiver.is_none() => self.raise("AttributeError", call.span, receiver.origin),
            _ => match self.find_attribute(receiver, name, call.span)? {
                // `object` has an `__init__` that does nothing.
                None if name == "__init__" => Ok(Value::NONE),
                None
                | Some(Value {
                    kind: Kind::Unknown,
                    ..
                }) => self.call_outside(self.dotted("", name), call),
                Some(method) => self.call(method, call),
            },
        }
    }

    pub fn call(&mut self, callee: Value<'a>, call: Call<'a>) -> Flow<'a> {
        self.nested(|python| python.dispatch(callee, call))
    }

    fn dispatch(&mut self, callee: Value<'a>, mut call: Call<'a>) -> Flow<'a> {
        if let Kind::Deferred(module, piece) = callee.kind
            && !self.is_worth_reading(module, self.modules[module].piece_text(piece))
        {
            return Ok(self.skip(&call));
        }
        let callee = self.force(callee)?;
        if let Kind::Library(path) = callee.kind {
            return self.call_outside(path, call);
        }
        match callee.id().zip(self.shape(callee)) {
            Some((id, Shape::Function(function, Role::Conditional))) => {
                self.fork(call.span, 2, &mut |python, index| match index {
                    0 => python.invoke(
                        id,
                        function,
                        Call {
                            more_args: true,
                            more_keywords: true,
                            ..call.clone()
                        },
                    ),
                    _ => Ok(Value::UNKNOWN),
                })
            }
            Some((id, Shape::Function(function, Role::Configured))) => {
                if call.values().next().is_none() && !call.more_args {
                    call.args.push(self.host.configuration());
                }
                self.invoke(id, function, call)
            }
            Some((id, Shape::Function(function, Role::Command))) => self.invoke(
                id,
                function,
                Call {
                    more_args: true,
                    more_keywords: true,
                    ..call
                },
            ),
            Some((id, Shape::Function(function, _))) => self.invoke(id, function, call),
            Some((id, Shape::Class { .. })) => self.instantiate(id, call),
            Some((id, Shape::Partial)) => {
                let partial = self.heap.get(id);
                let Some((&callee, first)) = partial.items.split_first() else {
                    return Ok(Value::UNKNOWN);
                };
                call.args.splice(0..0, first.iter().copied());
                call.keywords.extend(
                    partial
                        .entries
                        .iter()
                        .filter_map(|&(key, value)| Some((Value::from(key).text()?, value))),
                );
                call.more_keywords |= partial.open;
                self.call(callee, call)
            }
            Some((_, Shape::Member(path, owner))) => self.call_outside(
                path.strip_suffix(".__init__").unwrap_or(path),
                Call {
                    receiver: Some(owner),
                    ..call
                },
            ),
            _ => match self.call_special(callee, "__call__", call.clone())? {
                Some(result) => Ok(result),
                None => self.call_outside(".", call),
            },
        }
    }

    pub(super) fn call_outside(&mut self, path: &'a str, call: Call<'a>) -> Flow<'a> {
        if let Some(result) = self.call_standard(path, &call)? {
            return Ok(result);
        }
        let result = H::call(self, path, &call);
        self.open_parsers(&call);
        result
    }

    pub(super) fn is_worth_reading(&self, module: usize, code: &str) -> bool {
        self.heap.charge(code.len() / 8);
        let is_entry = module == 0;
        self.reach == Reach::Everything
            || code.len() <= ALWAYS_READ
            || is_entry && self.host.wants_more_files()
            || self.host.is_interesting(code)
    }

    /// The result of a call that is not followed.
    pub(super) fn skip(&mut self, call: &Call<'a>) -> Value<'a> {
        self.open_parsers(call);
        if self.reach == Reach::Everything {
            call.values().for_each(|value| self.forget(value));
        }
        Value::UNKNOWN
    }

    pub fn is_function(&self, value: Value<'a>) -> bool {
        match value.kind {
            Kind::Deferred(module, piece) => {
                !self.modules[module].piece_text(piece).starts_with("class ")
            }
            _ => matches!(
                self.shape(value),
                Some(Shape::Function(..) | Shape::Partial)
            ),
        }
    }

    /// Is this a function or a class of the repository, in which something interesting may happen?
    pub fn is_interesting_code(&self, value: Value<'a>) -> bool {
        match (value.kind, self.shape(value)) {
            (Kind::Deferred(module, piece), _) => self
                .host
                .is_interesting(self.modules[module].piece_text(piece)),
            (_, Some(Shape::Function(function, _))) => self.host.is_interesting(function.text),
            _ => false,
        }
    }
}
