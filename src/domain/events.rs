//! What the work has to tell while it runs. Only the command line decides what is shown, and how.

use std::fmt::{Debug, Display};
use std::sync::Arc;

use super::Problem;

#[derive(Debug)]
pub enum Event<'a> {
    /// A step of the work, as a verb and its object.
    Status(&'a str, String),
    /// A step that matters only to somebody who looks for a cause.
    Detail(&'a str, String),
    Note(String),
    Warning(&'a Problem),
    /// A warning about the user's safety, which is shown however quiet the run is.
    Caution(&'a Problem),
}

pub trait Observer: Debug + Send + Sync {
    fn observe(&self, event: Event);
    /// A stage of this many steps has begun. It ends when the result is dropped.
    fn begin(&self, stage: &str, steps: usize) -> Box<dyn Progress>;
}

pub trait Progress: Send + Sync {
    fn working_on(&self, _what: &str) {}
    fn step(&self) {}
}

/// Where events go. By default nobody listens.
#[derive(Clone, Debug, Default)]
pub struct Events(Option<Arc<dyn Observer>>);

impl Events {
    pub fn to(observer: impl Observer + 'static) -> Self {
        Self(Some(Arc::new(observer)))
    }

    pub fn status(&self, verb: &str, message: impl Display) {
        self.send(Event::Status(verb, message.to_string()));
    }

    pub fn detail(&self, verb: &str, message: impl Display) {
        self.send(Event::Detail(verb, message.to_string()));
    }

    pub fn note(&self, message: impl Display) {
        self.send(Event::Note(message.to_string()));
    }

    pub fn warn(&self, message: impl Display) {
        self.warning(&Problem::new(message.to_string()));
    }

    pub fn warning(&self, problem: &Problem) {
        self.send(Event::Warning(problem));
    }

    pub fn caution(&self, problem: &Problem) {
        self.send(Event::Caution(problem));
    }

    pub fn progress(&self, stage: &str, steps: usize) -> Box<dyn Progress> {
        match &self.0 {
            Some(observer) => observer.begin(stage, steps),
            None => Box::new(()),
        }
    }

    fn send(&self, event: Event) {
        if let Some(observer) = &self.0 {
            observer.observe(event);
        }
    }
}

impl Progress for () {}
