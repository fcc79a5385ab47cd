use docschema_core::select::{Search, Status};
use docschema_web_model::route::{Page, Route, Tab};
use proptest::prelude::*;

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn every_address_leads_back_to_its_view(name in "[a-c/?#%&+ é😀]{1,6}") {
        let some = || Some(name.clone());
        let search = Search {
            text: some(),
            schema: some(),
            version: some(),
            kind: Some(String::new()),
            conditions: vec![name.clone(), "a=1".into()],
            status: Some(Status::WrongKind),
            field: some(),
            keyword: some(),
        };
        let pages = [
            Page::Overview,
            Page::Schema(name.clone(), Tab::Edit),
            Page::Schema(name.clone(), Tab::Form),
            Page::Schema(name.clone(), Tab::Usage),
            Page::Schema(name.clone(), Tab::History { from: some(), to: some() }),
            Page::Documents(search.clone(), 7),
            Page::Fix(search),
            Page::Load,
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
