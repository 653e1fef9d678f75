//! Values that may be only partly known.

use super::Id;

/// Text that the host can name but not spell, such as a host name. It stands in a string as one character of
/// Unicode's private use planes, so joining, formatting and splitting carry it along with no more work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Symbol(char);

const FIRST_SYMBOL: char = '\u{f0000}';

impl Symbol {
    /// Any text at all, or none. Unlike other symbols, two of these need not be equal.
    pub const ANY: Symbol = Symbol(FIRST_SYMBOL);

    /// It stands for text that is not empty and has no blank, comma or colon.
    pub fn numbered(number: u16) -> Symbol {
        char::from_u32(FIRST_SYMBOL as u32 + 1 + u32::from(number)).map_or(Symbol::ANY, Symbol)
    }

    pub fn of(letter: char) -> Option<Symbol> {
        (letter >= FIRST_SYMBOL).then_some(Symbol(letter))
    }

    /// The symbol that is the whole of `text`.
    pub fn lone(text: &str) -> Option<Symbol> {
        Symbol::of(text.parse().ok()?)
    }

    pub fn letter(self) -> char {
        self.0
    }
}

/// Is this text free of symbols?
pub fn is_known(text: &str) -> bool {
    text.is_ascii() || text.chars().all(|letter| Symbol::of(letter).is_none())
}

/// The host's number for something that the program was given, such as a variable. Where two meet, the higher stays.
pub type Origin = Option<u32>;

/// What an `import` names. It is not looked for until it is used.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Import<'a> {
    /// Where a relative import starts.
    pub folder: Option<&'a str>,
    pub module: &'a str,
    pub name: Option<&'a str>,
}

#[derive(Debug, Clone, Copy)]
pub enum Kind<'a> {
    Unknown,
    /// Only as an entry of a table: it may or may not be there.
    Perhaps,
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// The number that a symbol spells.
    Number(Symbol),
    Str(&'a str),
    Object(Id),
    /// An object's attributes as a dictionary, as `vars` gives them.
    Attributes(Id),
    /// Something outside the repository, by its dotted name.
    Library(&'a str),
    Import(&'a Import<'a>),
    /// A top-level function or class that has not been parsed, by the numbers of its module and its piece.
    Deferred(usize, usize),
}

impl PartialEq for Kind<'_> {
    /// Each branch compares whole scopes with their copies, whose strings are the very same.
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        use Kind::*;
        match (*self, *other) {
            (Str(a), Str(b)) | (Library(a), Library(b)) => std::ptr::eq(a, b) || a == b,
            (Import(a), Import(b)) => std::ptr::eq(a, b) || a == b,
            (Unknown, Unknown) | (Perhaps, Perhaps) | (None, None) => true,
            (Bool(a), Bool(b)) => a == b,
            (Int(a), Int(b)) => a == b,
            (Float(a), Float(b)) => a == b,
            (Number(a), Number(b)) => a == b,
            (Object(a), Object(b)) | (Attributes(a), Attributes(b)) => a == b,
            (Deferred(a, piece), Deferred(b, other)) => (a, piece) == (b, other),
            _ => false,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Value<'a> {
    pub kind: Kind<'a>,
    pub origin: Origin,
}

impl<'a> From<Kind<'a>> for Value<'a> {
    fn from(kind: Kind<'a>) -> Self {
        Value { kind, origin: None }
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Kind::Str(text).into()
    }
}

impl From<i64> for Value<'_> {
    fn from(n: i64) -> Self {
        Kind::Int(n).into()
    }
}

impl From<bool> for Value<'_> {
    fn from(truth: bool) -> Self {
        Kind::Bool(truth).into()
    }
}

impl From<Id> for Value<'_> {
    fn from(id: Id) -> Self {
        Kind::Object(id).into()
    }
}

/// Rust's `None` is an unknown value.
impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Value::UNKNOWN, Into::into)
    }
}

impl<'a> Value<'a> {
    pub const UNKNOWN: Value<'static> = Value {
        kind: Kind::Unknown,
        origin: None,
    };
    pub const NONE: Value<'static> = Value {
        kind: Kind::None,
        origin: None,
    };
    pub const SOME_TEXT: Value<'static> = Value {
        kind: Kind::Str("\u{f0000}"),
        origin: None,
    };
    pub const SOME_NUMBER: Value<'static> = Value {
        kind: Kind::Number(Symbol::ANY),
        origin: None,
    };

    /// The same value, derived from `origin` too.
    pub fn derived(self, origin: Origin) -> Value<'a> {
        Value {
            origin: self.origin.max(origin),
            ..self
        }
    }

    pub fn int(self) -> Option<i64> {
        match self.kind {
            Kind::Int(n) => Some(n),
            Kind::Bool(truth) => Some(truth.into()),
            _ => None,
        }
    }

    pub fn float(self) -> Option<f64> {
        if let Kind::Float(x) = self.kind {
            Some(x)
        } else {
            self.int().map(|n| n as f64)
        }
    }

    /// The string, which may hold symbols.
    pub fn text(self) -> Option<&'a str> {
        if let Kind::Str(text) = self.kind {
            Some(text)
        } else {
            None
        }
    }

    pub fn known_text(self) -> Option<&'a str> {
        self.text().filter(|text| is_known(text))
    }

    pub fn id(self) -> Option<Id> {
        if let Kind::Object(id) = self.kind {
            Some(id)
        } else {
            None
        }
    }

    pub fn is_none(self) -> bool {
        self.kind == Kind::None
    }

    /// Could this be of any type?
    pub fn is_unknown(self) -> bool {
        matches!(
            self.kind,
            Kind::Unknown | Kind::Perhaps | Kind::Library(_) | Kind::Import(_)
        )
    }

    pub fn is_number(self) -> bool {
        matches!(
            self.kind,
            Kind::Bool(_) | Kind::Int(_) | Kind::Float(_) | Kind::Number(_)
        )
    }

    /// Is it known well enough to be looked up in a dictionary?
    pub fn is_key(self) -> bool {
        matches!(self.kind, Kind::None | Kind::Int(_)) || self.known_text().is_some()
    }

    /// What is known of a value that is one of these two.
    pub fn join(self, other: Value<'a>) -> Value<'a> {
        match (self.kind, other.kind) {
            (own, theirs) if own == theirs => self.derived(other.origin),
            (Kind::Perhaps, _) | (_, Kind::Perhaps) => Kind::Perhaps.into(),
            (Kind::Str(_), Kind::Str(_)) => Value::SOME_TEXT,
            (Kind::Int(_) | Kind::Number(_), Kind::Int(_) | Kind::Number(_)) => Value::SOME_NUMBER,
            _ => Value::UNKNOWN,
        }
    }
}
