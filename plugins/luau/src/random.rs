//! `math.random`, on the host's keyed streams.

use faultgap_kernel::Stream;
use rand::RngExt;

use crate::vm::{Answer, LARGEST, Result, Values};

pub const RANDOM: &str = "math.random";

/// The least and most that `math.random(...)` may return, or `None` for a fraction.
#[inline]
pub fn bounds(arguments: Values) -> Result<Option<(i64, i64)>> {
    let least = match arguments.count() {
        0 => return Ok(None),
        1 => 1,
        _ => arguments.get(0).whole("the lower bound", -LARGEST, LARGEST)?,
    };
    Ok(Some((least, arguments.get(arguments.count().min(2) - 1).whole("the upper bound", least, LARGEST)?)))
}

#[inline]
pub fn draw(arguments: Values, draws: &mut Stream) -> Result<Answer> {
    Ok(match bounds(arguments)? {
        Some((least, most)) => (draws.random_range(least..=most) as f64).into(),
        None => draws.random::<f64>().into(),
    })
}
