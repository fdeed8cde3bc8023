//! Trees of settings that share their equal parts, so that a long list costs the same in a hundred cells as in one.

use std::{
    hash::{Hash, Hasher},
    ops::Deref,
    sync::{Arc, OnceLock},
};

use faultgap_settings::Value;
use foldhash::HashSet;

/// A tree of settings. It reads as a [`Value`], which is made on first use and then kept.
pub struct SharedValue {
    root: Node,
    expanded: OnceLock<Value>,
}

/// Equal nodes from one [`ValuePool`] are the same node, so they compare by address.
#[derive(Clone)]
struct Node(Arc<Shape>);

#[derive(PartialEq, Eq)]
enum Shape {
    Single(Value),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

#[derive(Default)]
pub struct ValuePool(HashSet<Arc<Shape>>);

impl ValuePool {
    pub fn share(&mut self, value: &Value) -> SharedValue {
        SharedValue { root: self.node(value), expanded: OnceLock::new() }
    }

    fn node(&mut self, value: &Value) -> Node {
        let shape = match value {
            Value::Sequence(items) => Shape::List(items.iter().map(|item| self.node(item)).collect()),
            Value::Mapping(pairs) => {
                Shape::Map(pairs.iter().map(|(key, value)| (self.node(key), self.node(value))).collect())
            }
            single => Shape::Single(single.clone()),
        };
        Node(self.0.get(&shape).cloned().unwrap_or_else(|| {
            let kept = Arc::new(shape);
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
            Shape::Single(value) => value.clone(),
            Shape::List(items) => items.iter().map(Self::to_value).collect(),
            Shape::Map(pairs) => {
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

impl Hash for Shape {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            // The YAML library gives every float the same hash.
            Self::Single(value) => (value, value.as_f64().map(|number| number.abs().to_bits())).hash(state),
            Self::List(items) => items.hash(state),
            Self::Map(pairs) => pairs.hash(state),
        }
    }
}
