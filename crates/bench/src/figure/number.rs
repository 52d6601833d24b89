//! Numbers as a reader likes to see them.

/// `value` to about `digits` significant digits, with a true minus sign and no trailing zeros.
pub fn number(value: f64, digits: usize) -> String {
    let text = match value.abs() {
        0.0 => "0".to_owned(),
        size if size.is_nan() => "undefined".to_owned(),
        f64::INFINITY => if value > 0.0 { "∞" } else { "-∞" }.to_owned(),
        size => {
            let rounded = crate::stats::rounded(value, digits.max(1));
            match size {
                ..1e-4 | 1e7.. => format!("{rounded:e}"),
                _ if size >= 10f64.powi(digits as i32) => format!("{value:.0}"),
                _ => rounded.to_string(),
            }
        }
    };
    text.replace('-', "−")
}

/// A whole number with its thousands separated: 100,000.
pub fn count(value: u64) -> String {
    match value {
        ..1000 => value.to_string(),
        _ => format!("{},{:03}", count(value / 1000), value % 1000),
    }
}

/// 10 with a raised exponent.
pub(super) fn power_of_ten(exponent: i32) -> String {
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let raise = |c: char| c.to_digit(10).map_or('⁻', |digit| RAISED[digit as usize]);
    "10".chars().chain(exponent.to_string().chars().map(raise)).collect()
}

#[test]
fn numbers_keep_their_significant_digits() {
    assert_eq!(
        [number(-1.9004, 3), number(1234.5, 3), number(2.5e-7, 3)],
        ["−1.9", "1234", "2.5e−7"]
    );
}
