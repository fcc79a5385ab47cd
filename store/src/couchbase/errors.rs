//! What the SDK's errors mean.

use couchbase::error::{Error, ErrorKind};

use crate::remote::link::{Attempt, Failure, Link};
use crate::{Outcome, StoreError};

pub fn failure(link: &Link, bucket: &str, error: &Error) -> Failure {
    use ErrorKind::*;
    let advice = match error.kind() {
        BucketNotFound | ScopeNotFound | CollectionNotFound => {
            return StoreError::NoBucket(bucket.to_owned()).into();
        }
        ServerTimeout
        | TemporaryFailure
        | ServiceNotAvailable(_)
        | RequestCanceled
        | RateLimitedFailure
        | DocumentLocked
        | DurabilityWriteInProgress
        | DurableWriteRecommitInProgress => return Failure::Transient(error.to_string()),
        PlanningFailure | IndexNotFound => "; scans need a primary index on the collection",
        DurabilityImpossible => {
            "; a durable write needs a running node for most of the bucket's copies, and at most \
             two replicas. On a single node, set the bucket's replicas to 0; otherwise add nodes or \
             lower the replicas. With durability=none in the URL, a failover can undo a write"
        }
        _ => "",
    };
    link.unavailable(format!("{error}{advice}")).into()
}

/// The outcome of a write that failed. `None` if another write got in before it.
pub fn outcome(link: &Link, bucket: &str, error: &Error) -> Attempt<Option<Outcome>> {
    use ErrorKind::*;
    match error.kind() {
        DocumentExists | DocumentNotFound | CasMismatch => Ok(None),
        ValueTooLarge | InvalidArgument(_) => {
            Ok(Some(Outcome::Refused(format!("Couchbase says {}", error.kind()))))
        }
        _ => Err(failure(link, bucket, error)),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn written(kind: ErrorKind) -> Attempt<Option<Outcome>> {
        let link = Link { name: "cb".into(), timeout: Duration::ZERO, patience: Duration::ZERO };
        outcome(&link, "b", &Error::new(kind))
    }

    #[test]
    fn errors_become_races_refusals_retries_or_failures() {
        use ErrorKind::*;
        for race in [DocumentExists, DocumentNotFound, CasMismatch] {
            assert_eq!(written(race), Ok(None));
        }
        assert!(matches!(written(ValueTooLarge), Ok(Some(Outcome::Refused(_)))));
        assert!(matches!(written(TemporaryFailure), Err(Failure::Transient(_))));
        assert_eq!(written(CollectionNotFound), Err(StoreError::NoBucket("b".into()).into()));
        for (kind, said) in [
            (AuthenticationFailure, "authentication"),
            (PlanningFailure, "primary index"),
            (DurabilityImpossible, "durability=none"),
            // Reading such a write back would not show that it is durable.
            (DurabilityAmbiguous, "ambiguous"),
        ] {
            let Err(Failure::Final(error)) = written(kind) else { panic!("{said}") };
            assert!(error.to_string().contains(said), "{error}");
        }
    }
}
