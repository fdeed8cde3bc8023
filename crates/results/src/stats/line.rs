//! A straight line through points.

use super::{Estimate, confidence::student_quantile};

/// The slope, and the height at 0, by least squares. The slope's interval is Student's, from the residuals, so it
/// also widens when the points follow no line. Nothing for fewer than three points, or if all have one `x`.
pub(crate) fn fit_line(points: &[(f64, f64)]) -> Option<(Estimate, f64)> {
    let count = points.len() as f64;
    let sum = |term: &dyn Fn(f64, f64) -> f64| points.iter().map(|&(x, y)| term(x, y)).sum::<f64>();
    let (mean_x, mean_y) = (sum(&|x, _| x) / count, sum(&|_, y| y) / count);
    let spread = Some(sum(&|x, _| (x - mean_x).powi(2))).filter(|spread| *spread > 0.0 && count >= 3.0)?;
    let slope = sum(&|x, y| (x - mean_x) * (y - mean_y)) / spread;
    let variance = sum(&|x, y| (y - mean_y - slope * (x - mean_x)).powi(2)) / (count - 2.0);
    // A line takes one degree of freedom more than a mean does.
    let reach = student_quantile(points.len() as u64 - 1) * (variance / spread).sqrt();
    Some((
        Estimate { value: slope, low: Some(slope - reach), high: Some(slope + reach) },
        mean_y - slope * mean_x,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Anscombe's first set has the slope 0.5001, with a standard error of 0.1179, and the intercept 3.0001.
    #[test]
    fn the_line_is_the_published_one() {
        let xs = [10.0, 8.0, 13.0, 9.0, 11.0, 14.0, 6.0, 4.0, 12.0, 7.0, 5.0];
        let ys = [8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68];
        let points = Vec::from_iter(xs.into_iter().zip(ys));
        let (slope, height) = fit_line(&points).unwrap();
        let wanted =
            [(slope.value, 0.5001), (height, 3.0001), (slope.high.unwrap(), 0.5001 + 2.262 * 0.1179)];
        assert!(wanted.iter().all(|(found, wanted)| (found - wanted).abs() < 2e-4), "{wanted:?}");
        assert!(fit_line(&points[..2]).is_none());
    }
}
