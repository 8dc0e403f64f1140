#[inline(never)]
pub fn tested(number: u32) -> u32 {
    number % 2
}

#[test]
fn half_are_odd() {
    assert_eq!((0..1000).map(|number| tested(number)).sum::<u32>(), 500);
    assert!(std::env::var("SAMPLE_FAILS").is_err());
}
