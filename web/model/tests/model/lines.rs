use docschema_web_model::lines::retyped;
use proptest::prelude::*;

#[test]
fn new_lines_end_like_the_others() {
    assert_eq!(retyped("a\r\nb", "a\nb\nc"), "a\r\nb\r\nc");
    assert_eq!(retyped("a\r\nb\nc", "a\nbc"), "a\r\nbc");
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn typing_at_either_end_changes_nothing_else(old in "[aé\r\n]{0,8}") {
        let shown = old.replace("\r\n", "\n").replace('\r', "\n");
        prop_assert_eq!(retyped(&old, &format!("{shown}!")), format!("{old}!"));
        prop_assert_eq!(retyped(&old, &format!("!{shown}")), format!("!{old}"));
    }
}
