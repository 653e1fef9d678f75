//! Learning a job's secrets costs as much as checking it, and of most jobs nothing is shown.

use std::cell::OnceCell;
use std::ops::Deref;
use std::rc::Rc;

use super::Redactor;
use crate::job::Job;

/// A redactor that learns from a file's last job only when it is used. Nearly every file holds just one.
#[derive(Default)]
pub struct LazyRedactor<'a> {
    earlier: Redactor,
    last: Option<Rc<Job<'a>>>,
    whole: OnceCell<Redactor>,
}

impl<'a> LazyRedactor<'a> {
    pub fn learn_job(&mut self, job: Rc<Job<'a>>) {
        self.whole.take();
        if let Some(before) = self.last.replace(job) {
            self.earlier.learn_job(&before);
        }
    }

    pub fn absorb(&mut self, other: LazyRedactor) {
        self.whole.take();
        self.earlier.absorb(other.learnt());
    }

    fn learnt(&self) -> Redactor {
        let mut redactor = self.earlier.clone();
        self.last.iter().for_each(|job| redactor.learn_job(job));
        redactor
    }
}

impl Deref for LazyRedactor<'_> {
    type Target = Redactor;

    fn deref(&self) -> &Redactor {
        self.whole.get_or_init(|| self.learnt())
    }
}
