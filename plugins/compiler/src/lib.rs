//! Compiles the functions of a loaded Luau script to native code.
//!
//! # The idea
//! The Luau machine stays the definition of what a script means. Compiled code is a short cut for the usual case.
//! When it meets anything else (an error, a limit drawing near, a feature that is not compiled) it **bails out**: it
//! stops, having changed nothing but its scratch memory, and the host repeats the call on the machine. So this crate
//! has no error messages and no exact count of steps. It need only be right whenever it finishes.
//!
//! # The path of a function
//! 1. [`bytecode`] reads what Luau's own compiler made of the source.
//! 2. The host runs the script's top level once, and copies all that its functions can reach into a [`Snapshot`].
//!    Outer variables, options and constant tables are thus known while compiling.
//! 3. [`translate`] walks the bytecode as the machine would, but with [`Value`]s that say what a register *may* hold,
//!    such as "nil, or the number in variable 7". What is known is worked out on the spot, and each call is replaced
//!    by the function's body. For the rest it writes simple instructions on integers and floats, the [`ir`].
//! 4. [`native`] has Cranelift turn those into machine code.
//! 5. The code runs on a [`Memory`] of the [`runtime`], which also serves it what is too long to write inline.
//!
//! The compiler knows nothing of what a script is for. A [`Host`] says what its own objects and functions do, by
//! writing instructions through the same [`Translator`].
//!
//! # Safety
//! Only [`native`] is unsafe, and its invariant does not rest on the steps before it.

mod bytecode;
mod ir;
mod native;
mod program;
mod runtime;
mod snapshot;
mod translate;

pub use ir::{NO, Op, Operand, YES};
pub use program::{Entries, Entry, Limits, Program, Remark, Runnable};
pub use runtime::{
    HOST_WORDS, Memory, Services,
    heap::{Contents, Heap, Held, Kept},
    order::{Key, sort_for_loop},
};
pub use snapshot::{Closure, Constant, Frozen, LIBRARY, Snapshot, Table, Text};
pub use translate::{Case, Flow, Host, Kind, Object, Stop, Translator, Value};
