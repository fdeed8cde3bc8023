//! Compiles the functions of a loaded Luau script to native code.
//!
//! # The idea
//! Luau's own machine is the definition of what a script means. Compiled code is only a quicker way through the usual
//! case. When it meets anything else (an error, a limit drawing near, a feature that is not compiled) it **bails out**:
//! it stops, having changed nothing that lasts, and the host repeats the call on the machine. So this crate has no
//! error messages and no exact count of steps. It need only be right whenever it finishes.
//!
//! Luau has no static types, and yet few have to be tested at run time. The host knows what it passes in, and all else
//! that a function can reach was fixed when the script loaded. Take this rule:
//!
//! ```luau
//! return "lower", { x = math.min(me.x, LIMIT) }
//! ```
//!
//! The compiler finds that `math.min` is the library's, that `LIMIT` is 9, and that `me.x` is the integer at some
//! address. It writes a load, a comparison and a selection. The table is never made, since the host's code, which is
//! compiled along with the rule, takes `x` straight out of it.
//!
//! # The path of a function
//! 1. [`bytecode`] reads what Luau's own compiler made of the source.
//! 2. The host runs the script's top level once, and copies all that its functions can reach into a [`Snapshot`].
//! 3. [`translate`] walks the bytecode as the machine would, but with [`Value`]s that say what a register *may* hold,
//!    such as "nil, or the number in variable 7". What is known is worked out on the spot, and each call is replaced
//!    by the function's body. For the rest it writes simple instructions on integers and floats, the [`ir`].
//! 4. The passes in [`ir`] remove what nothing uses, replace short branches, and turn whole floats into integers.
//! 5. [`native`] has Cranelift make machine code, when an [`Entry`] is first run.
//! 6. The code runs on a [`Memory`] of the [`runtime`], which also does for it what is too long to write inline.
//!
//! The compiler knows nothing of what a script is for. A [`Host`] says what its own objects and functions do, by
//! writing instructions through the same [`Translator`].
//!
//! # Invariants
//! - **A bail leaves no trace.** A table that outlives the call is changed only after its old word has been noted in a
//!   journal, from which a [`Heap`] puts it back. A host keeps its own effects aside until the call has finished.
//! - **Compiled code is never the first to pass a limit.** It counts at least as many steps and bytes as the machine
//!   would, and bails out well before they run out. Each turn of a loop is counted, so none runs for ever.
//! - **It touches only its own memory.** Only [`native`] is unsafe, and its argument does not rest on the steps before it.

mod bytecode;
mod constant;
mod heap;
mod ir;
mod native;
mod program;
mod runtime;
mod snapshot;
mod translate;

pub use constant::{Constant, Kind, Text};
pub use heap::{Contents, Heap};
pub use ir::{NO, Op, Operand, YES};
pub use program::{Entries, Entry, Limits, Program, Runnable};
pub use runtime::{
    HOST_WORDS, Memory, Services,
    order::{Key, sort_for_loop},
    shape::{Held, Kept},
};
pub use snapshot::{Closure, Frozen, LIBRARY, Snapshot, Table};
pub use translate::{Case, Flow, Host, Object, Stop, Translator, Unsupported, Value};
