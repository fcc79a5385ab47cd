//! Lets `jsonschema` read a document as a `serde_json` tree, whose keywords it always links.

pub use jsonschema::json::SerdeJson as Representation;
use jsonschema::{ValidationError, Validator};

use super::Node;

impl Node<'_> {
    pub fn satisfies(self, validator: &Validator<Representation>) -> bool {
        validator.is_valid(&self.value())
    }

    /// Calls `read` with the errors, and with whether their unions list all their branches'.
    pub fn with_errors<T>(
        self,
        validator: &Validator<Representation>,
        read: impl FnOnce(&[ValidationError<'_>], bool) -> T,
    ) -> T {
        read(&validator.iter_errors(&self.value()).collect::<Vec<_>>(), true)
    }
}
