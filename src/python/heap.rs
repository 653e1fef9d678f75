//! Everything that a program can change. Changes can be taken back, which is how both arms of an undecided branch
//! start from the same state.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::eval::{Function, Role};
use super::{Kind, Value};

/// Of a longer list or dictionary, nothing is known.
pub const MAX_ITEMS: usize = 2048;
/// Searching or copying this many items costs as much as one step of the evaluator.
const ITEMS_PER_STEP: usize = 32;

/// More names than this are looked up in an index, and not searched one by one.
const MOST_SEARCHED: usize = 12;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub struct Id(u32);

#[derive(Clone, Copy)]
pub enum Shape<'a> {
    List,
    Tuple,
    Set,
    Dict,
    /// What the program has changed in `os.environ`. A deleted variable is `None`.
    Environ,
    /// The variables of a call, inside this scope.
    Scope(Id),
    /// The variables of the module with this number. Its items are what it imports with `*`.
    Module(usize),
    /// Its items are its bases.
    Class {
        name: &'a str,
        scope: Id,
        is_dataclass: bool,
    },
    Instance(Kind<'a>),
    /// Its entries are its parameters' defaults.
    Function(&'a Function<'a>, Role),
    /// A bound method or a `functools.partial`: the items are the callee and its first arguments.
    Partial,
    /// An attribute that a library provides for an object.
    Member(&'a str, Id),
    /// What `super()` gives in this class, for this object.
    Super(Id, Value<'a>),
}

#[derive(Clone)]
pub struct Object<'a> {
    pub shape: Shape<'a>,
    pub items: Vec<Value<'a>>,
    pub entries: Vec<(Kind<'a>, Value<'a>)>,
    /// It may hold more than is listed, after what is listed.
    pub open: bool,
    pub index: Index<'a>,
}

/// Where the names stand among an object's first entries. Keys are only ever added at the end, so copies can share it.
#[derive(Clone, Default)]
pub struct Index<'a>(RefCell<Option<Rc<Indexed<'a>>>>);

#[derive(Clone, Default)]
struct Indexed<'a> {
    positions: FxHashMap<&'a str, usize>,
    entries: usize,
}

impl<'a> Index<'a> {
    fn find(&self, name: &str, entries: &[(Kind<'a>, Value<'a>)]) -> Option<usize> {
        let is_it = |own: &str| {
            own.len() == name.len()
                && own.as_bytes().last() == name.as_bytes().last()
                && own == name
        };
        let search = |start: usize| {
            let mut keys = entries[start..].iter().map(|entry| &entry.0);
            Some(start + keys.position(|key| matches!(key, Kind::Str(own) if is_it(own)))?)
        };
        if entries.len() <= MOST_SEARCHED {
            return search(0);
        }
        let mut index = self.0.borrow_mut();
        let mut indexed = index.as_ref().map_or(0, |index| index.entries);
        if entries.len() > indexed + MOST_SEARCHED {
            let index = Rc::make_mut(index.get_or_insert_default());
            for (at, entry) in entries.iter().enumerate().skip(indexed) {
                if let Kind::Str(name) = entry.0 {
                    index.positions.entry(name).or_insert(at);
                }
            }
            (index.entries, indexed) = (entries.len(), entries.len());
        }
        let known = index.as_ref().and_then(|index| index.positions.get(name));
        known.copied().or_else(|| search(indexed))
    }
}

impl<'a> Object<'a> {
    pub fn new(shape: Shape<'a>) -> Self {
        Object {
            shape,
            items: Vec::new(),
            entries: Vec::new(),
            open: false,
            index: Index::default(),
        }
    }

    pub fn get(&self, key: Kind) -> Option<Value<'a>> {
        self.position(key).map(|at| self.entries[at].1)
    }

    fn position(&self, key: Kind) -> Option<usize> {
        match key {
            // Nearly every key is a name, and comparing two of any kind is much slower.
            Kind::Str(name) => self.index.find(name, &self.entries),
            _ => self.entries.iter().position(|entry| entry.0 == key),
        }
    }

    pub fn set(&mut self, key: Kind<'a>, value: Value<'a>) {
        match self.position(key) {
            Some(at) => self.entries[at].1 = value,
            None => self.entries.push((key, value)),
        }
    }

    pub fn remove(&mut self, key: Kind) {
        self.entries.retain(|entry| entry.0 != key);
        self.index = Index::default();
    }

    /// Anything may have been done to it.
    pub fn forget(&mut self) {
        self.items.clear();
        self.entries.clear();
        self.index = Index::default();
        self.open = true;
    }

    pub fn is_sequence(&self) -> bool {
        let is_named_tuple = matches!(self.shape, Shape::Instance(_)) && !self.items.is_empty();
        is_named_tuple || matches!(self.shape, Shape::List | Shape::Tuple | Shape::Set)
    }

    fn size(&self) -> usize {
        self.items.len() + self.entries.len()
    }

    /// A program does not read a variable of one of these on a way that leaves it unbound.
    fn is_scope(&self) -> bool {
        matches!(
            self.shape,
            Shape::Scope(_) | Shape::Module(_) | Shape::Class { .. }
        )
    }

    /// Is it `other`, with any number of entries after those?
    fn extends(&self, other: &Object<'a>) -> bool {
        self.open == other.open
            && self.items == other.items
            && self.entries.starts_with(&other.entries)
    }

    /// Keeps what holds of both.
    fn join(&mut self, other: &Object<'a>) {
        if self.open || other.open || self.items.len() != other.items.len() {
            let common = self
                .items
                .iter()
                .zip(&other.items)
                .take_while(|(own, theirs)| own == theirs)
                .count();
            self.open |= other.open || self.items.len() != other.items.len();
            self.items.truncate(common);
        }
        self.items
            .iter_mut()
            .zip(&other.items)
            .for_each(|(own, theirs)| *own = own.join(*theirs));
        let is_scope = self.is_scope();
        let lone = |value| {
            if is_scope {
                value
            } else {
                Kind::Perhaps.into()
            }
        };
        let aligned = self
            .entries
            .iter()
            .zip(&other.entries)
            .take_while(|(own, theirs)| own.0 == theirs.0)
            .count();
        for (at, (key, own)) in self.entries.iter_mut().enumerate() {
            let theirs = if at < aligned {
                Some(other.entries[at].1)
            } else {
                other.get(*key)
            };
            *own = theirs.map_or(lone(*own), |theirs| own.join(theirs));
        }
        for &(key, theirs) in &other.entries[aligned..] {
            if self.get(key).is_none() {
                self.entries.push((key, lone(theirs)));
            }
        }
    }
}

/// The objects that one way through a branch changed, as it left them.
pub type Changes<'a> = Vec<(Id, Object<'a>)>;

struct Trial<'a> {
    /// Objects from here on were made during the trial, and nothing older leads to them once it is taken back.
    first_new: Id,
    originals: Changes<'a>,
}

/// Changes to objects older than `before` may not happen, because the code may have been left already.
#[derive(Clone, Copy, Default)]
pub struct Tentative {
    pub before: Id,
    pub except: Option<Id>,
}

#[derive(Default)]
pub struct Heap<'a> {
    objects: Vec<Object<'a>>,
    trials: Vec<Trial<'a>>,
    pub tentative: Tentative,
    handled: Cell<usize>,
}

impl<'a> Heap<'a> {
    pub fn next_id(&self) -> Id {
        Id(self.objects.len() as u32)
    }

    /// The work done so far, in steps.
    pub fn steps(&self) -> usize {
        self.handled.get() / ITEMS_PER_STEP
    }

    pub fn charge(&self, items: usize) {
        self.handled.set(self.handled.get() + items);
    }

    pub fn add(&mut self, mut object: Object<'a>) -> Id {
        self.charge(object.size() * 4);
        if object.size() > MAX_ITEMS {
            object.forget();
        }
        let id = self.next_id();
        self.objects.push(object);
        id
    }

    pub fn get(&self, id: Id) -> &Object<'a> {
        let object = &self.objects[id.0 as usize];
        // Of a module only single names are wanted, and its index finds those.
        self.charge(match object.shape {
            Shape::Module(_) => object.items.len() + object.entries.len().min(MOST_SEARCHED),
            _ => object.size(),
        });
        object
    }

    pub fn change<T>(&mut self, id: Id, change: impl FnOnce(&mut Object<'a>) -> T) -> T {
        let (size, mut copies) = (self.get(id).size(), 0);
        self.charge(self.trials.last().map_or(0, |trial| trial.originals.len()));
        let object = &mut self.objects[id.0 as usize];
        if let Some(trial) = self.trials.last_mut()
            && id < trial.first_new
            && find(&trial.originals, id).is_none()
        {
            trial.originals.push((id, object.clone()));
            copies += 1;
        }
        let unchanged = (id < self.tentative.before && Some(id) != self.tentative.except)
            .then(|| object.clone());
        let result = change(object);
        if let Some(unchanged) = unchanged {
            object.join(&unchanged);
            copies += 1;
        }
        if object.size() > MAX_ITEMS {
            object.forget();
        }
        self.charge(copies * size);
        result
    }

    /// Only for an object that is still being made.
    pub fn reshape(&mut self, id: Id, shape: Shape<'a>) {
        self.objects[id.0 as usize].shape = shape;
    }

    pub fn begin(&mut self) {
        self.trials.push(Trial {
            first_new: self.next_id(),
            originals: Vec::new(),
        });
    }

    /// Takes back all changes since `begin`, and gives them.
    pub fn take_back(&mut self) -> Changes<'a> {
        let mut changes = self
            .trials
            .pop()
            .map(|trial| trial.originals)
            .unwrap_or_default();
        for (id, object) in &mut changes {
            std::mem::swap(object, &mut self.objects[id.0 as usize]);
        }
        changes
    }

    /// Makes the state what holds after any one of these. Says whether that did more than bind new variables.
    pub fn merge(&mut self, ways: &[&Changes<'a>]) -> bool {
        let mut ids: Vec<Id> = ways
            .iter()
            .flat_map(|way| way.iter().map(|change| change.0))
            .collect();
        ids.sort_unstable();
        ids.dedup();
        self.charge(ids.len() * ids.len() * ways.len());
        let mut changed = false;
        for id in ids {
            let mut versions = ways.iter().map(|way| find(way, id).unwrap_or(self.get(id)));
            let Some(mut joined) = versions.next().cloned() else {
                continue;
            };
            self.charge(joined.size());
            versions.for_each(|version| joined.join(version));
            let old = self.get(id);
            let (is_kept, has_more) = (joined.extends(old), joined.size() > old.size());
            changed |= !is_kept || has_more && !matches!(old.shape, Shape::Scope(_));
            if !is_kept || has_more {
                self.change(id, |object| *object = joined);
            }
        }
        changed
    }
}

fn find<'c, 'a>(changes: &'c Changes<'a>, id: Id) -> Option<&'c Object<'a>> {
    changes
        .iter()
        .find(|change| change.0 == id)
        .map(|change| &change.1)
}
