//! Trees of settings that share their equal parts, so that a long list costs the same in a hundred cells as in one.

use std::{
    hash::{Hash, Hasher},
    ops::Deref,
    sync::{Arc, OnceLock},
};

use faultgap_settings::{Value, hashable};
use foldhash::HashSet;

/// A tree of settings. It reads as a [`Value`], which is made on first use and then kept.
pub struct SharedValue {
    root: Node,
    expanded: OnceLock<Value>,
}

/// Equal nodes from one [`ValuePool`] are the same node, so they compare by address.
#[derive(Clone)]
struct Node(Arc<Contents>);

#[derive(PartialEq, Eq)]
enum Contents {
    Single(Value),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

#[derive(Default)]
pub struct ValuePool(HashSet<Arc<Contents>>);

impl ValuePool {
    pub fn share(&mut self, value: &Value) -> SharedValue {
        SharedValue { root: self.node(value), expanded: OnceLock::new() }
    }

    fn node(&mut self, value: &Value) -> Node {
        let contents = match value {
            Value::Sequence(items) => Contents::List(items.iter().map(|item| self.node(item)).collect()),
            Value::Mapping(pairs) => {
                Contents::Map(pairs.iter().map(|(key, value)| (self.node(key), self.node(value))).collect())
            }
            single => Contents::Single(single.clone()),
        };
        Node(self.0.get(&contents).cloned().unwrap_or_else(|| {
            let kept = Arc::new(contents);
            self.0.insert(kept.clone());
            kept
        }))
    }
}

impl SharedValue {
    /// A copy that is not kept, for a walk over every cell.
    pub fn to_value(&self) -> Value {
        self.root.to_value()
    }
}

impl Node {
    fn to_value(&self) -> Value {
        match &*self.0 {
            Contents::Single(value) => value.clone(),
            Contents::List(items) => items.iter().map(Self::to_value).collect(),
            Contents::Map(pairs) => {
                Value::Mapping(pairs.iter().map(|(key, value)| (key.to_value(), value.to_value())).collect())
            }
        }
    }
}

impl Deref for SharedValue {
    type Target = Value;

    fn deref(&self) -> &Value {
        self.expanded.get_or_init(|| self.to_value())
    }
}

impl std::fmt::Debug for SharedValue {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.to_value().fmt(f)
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Node {}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

impl Hash for Contents {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Single(value) => hashable(value).hash(state),
            Self::List(items) => items.hash(state),
            Self::Map(pairs) => pairs.hash(state),
        }
    }
}
