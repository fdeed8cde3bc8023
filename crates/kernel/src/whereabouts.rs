//! The trial, the node and the moment that this thread is working on, for what a protocol prints and for its errors.
//! Nothing that is measured depends on them.

use std::{
    cell::{Cell, RefCell},
    fmt::Display,
    io::Write,
    sync::Arc,
};

use faultgap_settings::Duration;
use faultgap_topology::{Graph, NodeId};

use crate::{
    Time,
    trace::{Trace, TraceEvent},
};

/// The time while a process warms up.
pub const BEFORE_THE_START: Time = Time::MAX;

thread_local! {
    static TRIAL: Cell<Option<u64>> = const { Cell::new(None) };
    static NODE: Cell<Option<NodeId>> = const { Cell::new(None) };
    static TIME: Cell<Time> = const { Cell::new(0) };
    static DETAIL: Cell<Detail> = const { Cell::new(Detail::None) };
    static SCENE: RefCell<Option<Scene>> = const { RefCell::new(None) };
}

/// Whether an error would say more if its trial were run again, more slowly.
#[derive(Clone, Copy, PartialEq)]
enum Detail {
    None,
    Offered,
    Wanted,
}

/// It exists only while a trial runs.
struct Scene {
    graph: Arc<Graph>,
    trace: Trace,
    error_site: Option<String>,
}

/// Does `work` for the trial with this id.
pub fn in_trial<T>(trial: u64, work: impl FnOnce() -> T) -> T {
    let outer = TRIAL.replace(Some(trial));
    let done = work();
    TRIAL.set(outer);
    done
}

/// Says whether the error that is being raised would say more [`in_detail`].
pub fn offer_detail(offered: bool) {
    if !is_in_detail() {
        DETAIL.set(if offered { Detail::Offered } else { Detail::None });
    }
}

/// Repeats the trial that has just failed, if that was offered. It prints nothing this time.
pub fn in_detail<T>(repeat: impl FnOnce() -> T) -> Option<T> {
    let repeated = (DETAIL.replace(Detail::Wanted) == Detail::Offered).then(repeat);
    DETAIL.set(Detail::None);
    repeated
}

pub fn is_in_detail() -> bool {
    DETAIL.get() == Detail::Wanted
}

/// Runs a trial, and also gives the site of the first error in it.
pub(crate) fn during<T>(graph: Arc<Graph>, trace: Trace, run: impl FnOnce() -> T) -> (T, Option<String>) {
    let outer = SCENE.replace(Some(Scene { graph, trace, error_site: None }));
    set(None, 0);
    (run(), SCENE.replace(outer).and_then(|scene| scene.error_site))
}

#[inline]
pub fn set(node: Option<NodeId>, now: Time) {
    set_node(node);
    set_time(now);
}

#[inline]
pub fn set_node(node: Option<NodeId>) {
    NODE.set(node);
}

#[inline]
pub fn set_time(now: Time) {
    TIME.set(now);
}

/// Such as `node 2, at 150ms`.
fn place(scene: &Scene) -> String {
    let node = NODE.get().map(|node| format!("node {}, ", scene.graph.name(node))).unwrap_or_default();
    match TIME.get() {
        BEFORE_THE_START => format!("{node}before the start"),
        now => format!("{node}at {}ms", Duration(now).as_millis()),
    }
}

/// Writes a line to standard error, and to the trace.
pub fn print(text: &str) {
    if is_in_detail() {
        return;
    }
    let origin = SCENE.with_borrow(|scene| {
        let scene = scene.as_ref()?;
        if TIME.get() != BEFORE_THE_START {
            scene.trace.note(TIME.get(), || TraceEvent::Print { node: NODE.get(), text: text.to_owned() });
        }
        let trial = TRIAL.get().map(|trial| format!("trial {trial}, ")).unwrap_or_default();
        Some(format!("[{trial}{}] ", place(scene)))
    });
    // Standard output is for results. If standard error is closed, nobody is listening.
    _ = writeln!(std::io::stderr(), "{}{text}", origin.unwrap_or_default());
}

/// The message for an error at `site`, which is a file and a line.
pub fn blame(site: String, what: impl Display) -> String {
    let message = locate(format!("{site}: {what}"));
    SCENE.with_borrow_mut(|scene| scene.as_mut().map(|scene| _ = scene.error_site.get_or_insert(site)));
    message
}

/// Adds the node and the time to a message.
pub fn locate(message: String) -> String {
    SCENE
        .with_borrow(|scene| scene.as_ref().map(|scene| format!("{message} ({})", place(scene))))
        .unwrap_or(message)
}
