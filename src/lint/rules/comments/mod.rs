//! sbatchlint's own comments.

crate::lint::registry::group! { "comments":
    "unused-suppression" => unused_suppression, Any;
}

mod unused_suppression {
    /// `lint::suppress` reports for this rule, once all the others have spoken.
    pub fn check(_: &mut crate::lint::Report) {}
}
