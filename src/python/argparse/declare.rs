//! The methods of `ArgumentParser`.

use super::{Action, Arity, Commands, Parameter, Parser};
use crate::python::heap::Shape;
use crate::python::{Call, Certainty, Flow, Host, Id, Kind, Python, Value};
use crate::text::bytes::last_dotted;

const CLASS: &str = "argparse.ArgumentParser";
/// The attribute in which a parser's object holds its number. No program can name it.
const NUMBER: &str = "#parser";

fn arity(nargs: Value) -> Arity {
    match nargs.kind {
        Kind::None => Arity::One,
        Kind::Int(0) => Arity::Zero,
        Kind::Int(n) => usize::try_from(n).map_or(Arity::Unknown, Arity::Exactly),
        Kind::Str("?") => Arity::Optional,
        Kind::Str("*") => Arity::Any,
        Kind::Str("+") => Arity::AtLeastOne,
        Kind::Str("...") => Arity::Remainder,
        _ => Arity::Unknown,
    }
}

impl<'a, H: Host<'a>> Python<'a, H> {
    pub(in crate::python) fn parser_of(&self, value: Value<'a>) -> Option<usize> {
        self.field(value.id()?, NUMBER)?
            .int()
            .map(|number| number as usize)
    }

    /// The parser that an object is.
    pub fn parser(&mut self, object: Id) -> Option<&mut Parser<'a>> {
        self.parser_of(object.into())
            .and_then(|number| self.parsers.get_mut(number))
    }

    /// Code that is not followed was given these values, and may add options to any parser among them.
    pub(in crate::python) fn open_parsers(&mut self, call: &Call<'a>) {
        for object in call.values().filter_map(Value::id) {
            self.parser(object)
                .into_iter()
                .for_each(|parser| parser.open = true);
        }
    }

    /// What `ArgumentParser(…)` does, for an object of that class or of a subclass.
    pub fn new_parser(&mut self, class: &'a str, call: &Call<'a>) -> Id {
        let mut parser = Parser {
            open: call.more_keywords
                || ["fromfile_prefix_chars", "prefix_chars"]
                    .iter()
                    .any(|name| call.written(name).is_some()),
            loose_defaults: call.keyword("argument_default").is_some(),
            exact_names: call
                .written("allow_abbrev")
                .is_some_and(|allowed| self.truth(allowed) == Some(false)),
            ..Parser::default()
        };
        let parents = call
            .written("parents")
            .map_or(Some(Vec::new()), |parents| self.items(parents));
        for parent in parents.unwrap_or(vec![Value::UNKNOWN]) {
            let parent = self
                .parser_of(parent)
                .and_then(|number| self.parsers.get(number));
            parser.open |= parent.is_none_or(|parent| parent.open || parent.commands.is_some());
            if let Some(parent) = parent
                .filter(|parent| self.can_afford(parent.parameters.len() + parent.defaults.len()))
            {
                parser.parameters.extend(parent.parameters.iter().cloned());
                parser.defaults.extend(&parent.defaults);
                parser.loose_defaults |= parent.loose_defaults;
            }
        }
        if call
            .keyword("add_help")
            .is_none_or(|wanted| self.truth(wanted) == Some(true))
        {
            let help = Parameter::new("help", vec!["-h", "--help"], call.span);
            parser.parameters.push(Parameter {
                arity: Arity::Zero,
                action: Action::Exit,
                ..help
            });
        }
        self.parsers.push(parser);
        let object = call.receiver.unwrap_or_else(|| self.record(class, &[]));
        self.set_field(object, NUMBER, (self.parsers.len() as i64 - 1).into());
        object
    }

    pub(in crate::python) fn call_argparse(
        &mut self,
        path: &'a str,
        call: &Call<'a>,
    ) -> Flow<'a, Option<Value<'a>>> {
        if path == CLASS {
            return Ok(Some(self.new_parser(CLASS, call).into()));
        }
        let Some((object, number)) = call
            .receiver
            .and_then(|object| Some((object, self.parser_of(object.into())?)))
        else {
            return Ok(None);
        };
        Ok(Some(match last_dotted(path) {
            "add_argument" => {
                let parameter = self.parameter(call);
                let parser = &mut self.parsers[number];
                parser.open |= parameter.is_none();
                parser.parameters.extend(parameter);
                Value::UNKNOWN
            }
            "add_argument_group" | "add_mutually_exclusive_group" => object.into(),
            "set_defaults" => {
                let is_sure = self.certainty() == Certainty::Sure;
                let parser = &mut self.parsers[number];
                parser.loose_defaults |= call.more_keywords;
                parser.defaults.extend(
                    call.keywords
                        .iter()
                        .map(|&(name, value)| (name, is_sure.then_some(value).into())),
                );
                Value::NONE
            }
            "add_subparsers" => {
                let name = call.keyword("dest").and_then(Value::known_text);
                self.parsers[number].commands = Some(Commands {
                    name,
                    parsers: Vec::new(),
                });
                object.into()
            }
            "add_parser" => self.add_command(number, call),
            "parse_args" | "parse_intermixed_args" => self.parse(object, call, true)?.0.into(),
            "parse_known_args" | "parse_known_intermixed_args" => {
                let (namespace, rest) = self.parse(object, call, false)?;
                self.sequence(Shape::Tuple, vec![namespace.into(), rest])
            }
            "error" | "exit" => return self.stop("SystemExit", call.span),
            "print_help" | "print_usage" | "format_help" | "format_usage" | "get_default" => {
                Value::UNKNOWN
            }
            _ if !path.starts_with(CLASS) => return Ok(None),
            _ => {
                self.parsers[number].open = true;
                Value::UNKNOWN
            }
        }))
    }

    fn add_command(&mut self, outer: usize, call: &Call<'a>) -> Value<'a> {
        let object = self.new_parser(
            CLASS,
            &Call {
                receiver: None,
                ..call.clone()
            },
        );
        let aliases = call
            .written("aliases")
            .map(|aliases| self.items(aliases).unwrap_or(vec![Value::UNKNOWN]));
        let number = self.parsers.len() - 1;
        let outer = &mut self.parsers[outer];
        for name in call
            .get(0, "name")
            .into_iter()
            .chain(aliases.into_iter().flatten())
        {
            match name.known_text() {
                Some(name) => outer
                    .commands
                    .get_or_insert_default()
                    .parsers
                    .push((name, number)),
                None => outer.open = true,
            }
        }
        object.into()
    }

    /// `None` if its names are not known.
    fn parameter(&mut self, call: &Call<'a>) -> Option<Parameter<'a>> {
        let mut flags: Vec<&str> = call
            .args
            .iter()
            .map(|flag| flag.known_text())
            .collect::<Option<_>>()?;
        let main = flags
            .iter()
            .copied()
            .find(|flag| flag.starts_with("--"))
            .or(flags.first().copied());
        let name = match (call.written("dest"), main.filter(|_| !call.more_args)?) {
            (Some(name), _) => name.known_text()?,
            (_, flag) if flag.trim_start_matches('-').contains('-') && flag.starts_with('-') => {
                self.arena
                    .alloc_str(&flag.trim_start_matches('-').replace('-', "_"))
            }
            (_, flag) => flag.trim_start_matches('-'),
        };
        flags.retain(|flag| flag.starts_with('-'));
        let mut parameter = Parameter::new(name, flags, call.span);
        parameter.arity = call.keyword("nargs").map_or(Arity::One, arity);
        parameter.constant = call.keyword("const").unwrap_or(Value::NONE);
        parameter.converter = call
            .keyword("type")
            .filter(|converter| !converter.is_none());
        parameter.choices = call
            .written("choices")
            .filter(|all| all.text().is_none())
            .and_then(|all| self.items(all));
        self.apply_action(
            &mut parameter,
            call.keyword("action")
                .map_or(Kind::None, |action| action.kind),
        );
        parameter.default = call.keyword("default").unwrap_or(parameter.default);
        parameter.required = match parameter.flags[..] {
            [] => matches!(
                parameter.arity,
                Arity::One | Arity::Exactly(_) | Arity::AtLeastOne
            ),
            _ => call
                .written("required")
                .is_some_and(|required| self.truth(required) == Some(true)),
        };
        if matches!(self.certainty(), Certainty::Inside(_)) {
            (parameter.required, parameter.choices, parameter.default) =
                (false, None, Value::UNKNOWN);
        }
        Some(parameter)
    }

    fn apply_action(&self, parameter: &mut Parameter<'a>, action: Kind<'a>) {
        match action {
            Kind::None | Kind::Str("store") => {}
            Kind::Str(action @ ("store_true" | "store_false")) => {
                let stored = action == "store_true";
                (parameter.arity, parameter.constant, parameter.default) =
                    (Arity::Zero, stored.into(), (!stored).into());
            }
            Kind::Str("store_const") => parameter.arity = Arity::Zero,
            Kind::Str("append" | "extend") => parameter.action = Action::Other,
            Kind::Str("count" | "append_const") => {
                (parameter.arity, parameter.action) = (Arity::Zero, Action::Other)
            }
            Kind::Str("help" | "version") => {
                (parameter.arity, parameter.action) = (Arity::Zero, Action::Exit)
            }
            Kind::Library("argparse.BooleanOptionalAction") => {
                let long = parameter
                    .flags
                    .iter()
                    .filter_map(|flag| flag.strip_prefix("--"));
                let negations: Vec<&str> = long
                    .map(|name| &*self.arena.alloc_str(&format!("--no-{name}")))
                    .collect();
                parameter.flags.extend(negations);
                (parameter.arity, parameter.action) = (Arity::Zero, Action::Switch);
            }
            // An action of the program's own may take any number of words.
            _ => {
                (parameter.arity, parameter.action, parameter.default) =
                    (Arity::Unknown, Action::Other, Value::UNKNOWN)
            }
        }
    }
}
