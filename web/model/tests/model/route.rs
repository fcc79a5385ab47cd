use docschema_web_model::route::{Page, Route, Tab};
use proptest::prelude::*;

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn every_address_leads_back_to_its_view(name in "[a-c/?#%&+ é😀]{1,6}") {
        let some = || Some(name.clone());
        let pages = [
            Page::Overview,
            Page::Schema(name.clone(), Tab::Edit),
            Page::Schema(name.clone(), Tab::Form),
            Page::Schema(name.clone(), Tab::Usage),
            Page::Schema(name.clone(), Tab::History { from: some(), to: some() }),
            Page::Documents { schema: some(), after: some() },
            Page::Document(name.clone()),
            Page::Storage { name: some() },
            Page::LayoutForm(name.clone()),
            Page::Schema(name.clone(), Tab::Lineage),
            Page::Schema(name.clone(), Tab::Migration),
            Page::Fields { kind: some() },
        ];
        for page in pages {
            let route = Route::Bucket(name.clone(), page);
            let href = route.href();
            let (path, query) = href.split_once('?').unwrap_or((&href, ""));
            prop_assert_eq!(Route::parse(path, query), route);
        }
    }
}
