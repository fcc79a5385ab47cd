use docschema_web_model::analysis::Reference;
use docschema_web_model::diagram::lay_out;

#[test]
fn referrers_stand_to_the_left_even_among_cycles() {
    let pairs = [
        ("book", "author"),
        ("author", "author"),
        ("book", "shop"),
        ("shop", "city"),
        ("city", "shop"),
    ];
    let references = pairs.map(|(schema, target)| Reference {
        schema: schema.into(),
        field: target.into(),
        target: target.into(),
    });
    let diagram = lay_out(&references);
    let [book, author, shop, city] = [0, 1, 2, 3].map(|index| &diagram.boxes[index]);
    assert!(book.x < shop.x && shop.x < city.x && city.x == author.x);
    assert_ne!(city.y, author.y);
    assert_eq!(diagram.curves.len(), pairs.len());
}

#[test]
fn a_line_that_skips_a_column_passes_above_every_box() {
    let references = [("a", "b"), ("b", "c"), ("a", "c")].map(|(schema, target)| Reference {
        schema: schema.into(),
        field: target.into(),
        target: target.into(),
    });
    let diagram = lay_out(&references);
    let lane: usize = diagram.curves[2].split(['H', 'V']).nth(2).unwrap().parse().unwrap();
    assert!(diagram.boxes.iter().all(|it| it.y > lane));
}
