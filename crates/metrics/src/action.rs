use serde::Serialize;

/// One elementary thing that a fault has done, as traces and replays record it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FaultAction {
    Corrupt,
    Crash,
    Recover,
    Pause,
    Resume,
    Drift,
    Reconfigure,
    Unlink,
    Relink,
    /// A garbage message has appeared in a link.
    Litter,
    /// A rule on messages has come into force.
    Intercept,
    /// The same for the bits of a channel.
    Tap,
    /// Either kind of rule has ended.
    Lift,
}
