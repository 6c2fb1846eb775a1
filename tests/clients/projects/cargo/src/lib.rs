/// ```
/// assert_eq!(double::double("21").unwrap(), "42");
/// ```
pub fn double(number: &str) -> anyhow::Result<String> {
    Ok(itoa::Buffer::new().format(number.parse::<i64>()? * 2).into())
}
