//! JSON with comments and trailing commas, as editors' settings and `tsconfig.json` have them.

use std::ops::Range;

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

/// `text` with spaces in place of its comments and trailing commas, so that everything else keeps
/// its line and column. `None` for plain JSON: a file that has no comment and is not named `.jsonc`.
pub fn blanked(name: &str, text: &str) -> Option<String> {
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    let mut is_commented = super::has_extension(name, &["jsonc"]);
    let mut blanks: Vec<Range<usize>> = Vec::new();
    let (mut comma, mut follows_value) = (None, false);
    // What does not scan is left for the JSON parser to describe.
    while let Ok(Some(token)) = scanner.scan() {
        let range = scanner.token_start()..scanner.token_end();
        if matches!(token, Token::CommentLine(_) | Token::CommentBlock(_)) {
            is_commented = true;
            blanks.push(range);
            continue;
        }
        blanks.extend(comma.filter(|_| matches!(token, Token::CloseBrace | Token::CloseBracket)));
        comma = (token == Token::Comma && follows_value).then_some(range);
        follows_value =
            !matches!(token, Token::OpenBrace | Token::OpenBracket | Token::Comma | Token::Colon);
    }
    blanks.sort_by_key(|range| range.start);
    is_commented.then(|| {
        let (mut plain, mut done) = (String::with_capacity(text.len()), 0);
        for Range { start, end } in blanks {
            plain.push_str(&text[done..start]);
            plain.extend(text[start..end].chars().map(|it| if it == '\n' { it } else { ' ' }));
            done = end;
        }
        plain + &text[done..]
    })
}
