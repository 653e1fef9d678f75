//! Reading and writing the attributes of modules, classes and instances.

use super::{Call, Flow, Host, Python, Role};
use crate::python::heap::{Object, Shape};
use crate::python::{Id, Kind, Value};
use crate::text::source::Span;

/// Bounds the search of a class's ancestors.
const MAX_ANCESTORS: usize = 32;

impl<'a, H: Host<'a>> Python<'a, H> {
    pub(in crate::python) fn attribute(
        &mut self,
        object: Value<'a>,
        name: &'a str,
        span: Span,
    ) -> Flow<'a> {
        Ok(self.find_attribute(object, name, span)?.into())
    }

    /// `None` if the object surely has no such attribute.
    pub(in crate::python) fn find_attribute(
        &mut self,
        object: Value<'a>,
        name: &'a str,
        span: Span,
    ) -> Flow<'a, Option<Value<'a>>> {
        let object = self.force(object)?;
        if let Kind::Library(path) = object.kind {
            return Ok(Some(self.library_value(self.dotted(path, name), span)));
        }
        let Some(id) = object.id() else {
            return Ok(Some(Value::UNKNOWN));
        };
        match self.heap.get(id).shape {
            Shape::Module(_) => self.module_attribute(id, name).map(Some),
            Shape::Instance(_) if name == "__dict__" => Ok(Some(Kind::Attributes(id).into())),
            Shape::Instance(class) => match self.field(id, name) {
                Some(value) => self.follow(value).map(Some),
                None => self.inherited(object, &self.ancestors(class), name, span),
            },
            Shape::Class { name: own, .. } if name == "__name__" => Ok(Some(own.into())),
            Shape::Class { .. } => self.inherited(object, &self.ancestors(object.kind), name, span),
            Shape::Super(class, receiver) => {
                let own = if let Some(Shape::Instance(own)) = self.shape(receiver) {
                    own
                } else {
                    receiver.kind
                };
                let ancestors = self.ancestors(own);
                let after = ancestors
                    .iter()
                    .position(|&own| own == Kind::Object(class))
                    .map_or(0, |at| at + 1);
                if after == 0 {
                    Ok(Some(Value::UNKNOWN))
                } else {
                    self.inherited(receiver, &ancestors[after..], name, span)
                }
            }
            Shape::Member(path, owner) => Ok(Some(self.member(self.dotted(path, name), owner))),
            _ => Ok(Some(Value::UNKNOWN)),
        }
    }

    pub(super) fn library_value(&mut self, path: &'a str, span: Span) -> Value<'a> {
        self.standard_value(path)
            .or_else(|| H::attribute(self, path, span))
            .unwrap_or(Kind::Library(path).into())
    }

    fn member(&mut self, path: &'a str, owner: Id) -> Value<'a> {
        self.heap
            .add(Object::new(Shape::Member(path, owner)))
            .into()
    }

    /// A class and its bases, nearest first. A base that several share comes after them all.
    pub(super) fn ancestors(&self, class: Kind<'a>) -> Vec<Kind<'a>> {
        let (mut found, mut pending) = (Vec::new(), vec![class]);
        for _ in 0..MAX_ANCESTORS {
            let Some(class) = pending.pop() else {
                return found;
            };
            found.retain(|&earlier| earlier != class);
            found.push(class);
            if let Kind::Object(id) = class {
                pending.extend(self.heap.get(id).items.iter().rev().map(|base| base.kind));
            }
        }
        found.push(Kind::Unknown);
        found
    }

    pub(super) fn class_entry(&self, ancestors: &[Kind<'a>], name: &str) -> Option<Value<'a>> {
        ancestors
            .iter()
            .find_map(|&class| self.field(Value::from(class).id()?, name))
    }

    /// An attribute that `receiver`, an instance or a class, has from one of these classes.
    fn inherited(
        &mut self,
        receiver: Value<'a>,
        ancestors: &[Kind<'a>],
        name: &'a str,
        span: Span,
    ) -> Flow<'a, Option<Value<'a>>> {
        let Some(id) = receiver.id() else {
            return Ok(Some(Value::UNKNOWN));
        };
        let (shape, is_open) = (self.heap.get(id).shape, self.heap.get(id).open);
        let Some(found) = self.class_entry(ancestors, name) else {
            let outside = ancestors
                .iter()
                .find(|class| !matches!(class, Kind::Object(_)));
            return Ok(match outside {
                Some(Kind::Library("argparse.Namespace" | "types.SimpleNamespace")) if !is_open => {
                    None
                }
                Some(Kind::Library(class)) => Some(self.member(self.dotted(class, name), id)),
                None if !is_open && self.class_entry(ancestors, "__getattr__").is_none() => None,
                _ => Some(Value::UNKNOWN),
            });
        };
        let value = match (self.shape(found), shape) {
            (Some(Shape::Function(_, Role::Static)), _) => found,
            (Some(Shape::Function(_, Role::OfClass)), Shape::Instance(class)) => {
                self.partial(vec![found, class.into()])
            }
            (Some(Shape::Function(_, Role::Property)), Shape::Instance(_)) => {
                self.call(found, Call::new(span, vec![receiver]))?
            }
            (Some(Shape::Function(_, Role::OfClass)), _)
            | (Some(Shape::Function(..)), Shape::Instance(_)) => {
                self.partial(vec![found, receiver])
            }
            // The instance may have a value of its own by now.
            _ if is_open => Value::UNKNOWN,
            _ => self.follow(found)?,
        };
        Ok(Some(value))
    }

    pub(in crate::python) fn partial(&mut self, items: Vec<Value<'a>>) -> Value<'a> {
        self.heap
            .add(Object {
                items,
                ..Object::new(Shape::Partial)
            })
            .into()
    }

    pub(in crate::python) fn set_attribute(
        &mut self,
        object: Value<'a>,
        name: &'a str,
        value: Value<'a>,
    ) -> Flow<'a> {
        let object = self.force(object)?;
        match (object.kind, self.shape(object)) {
            (Kind::Library("sys"), _) if name == "argv" => {
                let (items, open) = (self.first_items(value), self.items(value).is_none());
                self.heap
                    .change(self.argv, |argv| (argv.items, argv.open) = (items, open));
            }
            (Kind::Library(path), _) => {
                let path = self.dotted(path, name);
                self.host.changed(path)
            }
            (Kind::Object(_), Some(Shape::Instance(_))) if name == "__dict__" => {
                self.forget(object)
            }
            (
                Kind::Object(id),
                Some(Shape::Instance(_) | Shape::Class { .. } | Shape::Module(_)),
            ) => {
                self.set_field(id, name, value);
            }
            _ => {}
        }
        Ok(value)
    }

    /// Could an instance have one of these special methods?
    pub(super) fn has_special(&self, object: Value<'a>, names: &[&str]) -> bool {
        let Some(Shape::Instance(class)) = self.shape(object) else {
            return false;
        };
        let ancestors = self.ancestors(class);
        let is_own_or_record = |class: &Kind| matches!(class, Kind::Object(_));
        matches!(class, Kind::Object(_)) && !ancestors.iter().all(is_own_or_record)
            || names
                .iter()
                .any(|name| self.class_entry(&ancestors, name).is_some())
    }

    /// Calls a special method, if a class of the repository gives the object one.
    pub(super) fn call_special(
        &mut self,
        object: Value<'a>,
        name: &str,
        mut call: Call<'a>,
    ) -> Flow<'a, Option<Value<'a>>> {
        let Some(Shape::Instance(class)) = self.shape(object) else {
            return Ok(None);
        };
        let Some(method) = self.class_entry(&self.ancestors(class), name) else {
            return Ok(None);
        };
        call.args.insert(0, object);
        self.call(method, call).map(Some)
    }

    /// The library's class that a value is, or is an instance or a subclass of.
    pub fn library_class(&self, value: Value<'a>) -> Option<&'a str> {
        let class = if let Some(Shape::Instance(class)) = self.shape(value) {
            class
        } else {
            value.kind
        };
        let is_class = |class| {
            matches!(
                self.shape(Value::from(class)),
                Some(Shape::Class { .. }) | None
            )
        };
        let ancestors = is_class(class).then(|| self.ancestors(class))?;
        ancestors.into_iter().find_map(|class| {
            if let Kind::Library(path) = class {
                Some(path)
            } else {
                None
            }
        })
    }
}
