//! The job against a cluster profile.

crate::lint::registry::group! { "cluster":
}
