//! How large a prompt and its reply may be, by the user's limits and by what a model has shown.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::exchange::{Ending, Reply};

/// No model has a smaller context, so a smaller figure means something else.
const SMALLEST: usize = 2048;
const SHORTEST_REPLY: usize = 512;

/// All sizes are in tokens.
pub struct Window {
    pub most_prompt: usize,
    pub most_reply: usize,
    /// The room for both together, which only shrinks.
    size: AtomicUsize,
    /// The most that the model has said it writes.
    model_reply: AtomicUsize,
}

impl Window {
    pub fn new(most_prompt: usize, most_reply: usize) -> Self {
        Self {
            most_prompt,
            most_reply,
            size: AtomicUsize::new(most_prompt.saturating_add(most_reply)),
            model_reply: AtomicUsize::new(most_reply),
        }
    }

    pub fn size(&self) -> usize {
        self.size.load(Relaxed)
    }

    /// In a small window, three eighths are kept for the reply.
    pub fn prompt_limit(&self) -> usize {
        let size = self.size();
        self.most_prompt
            .min(size - self.most_reply.min(size / 8 * 3))
    }

    pub fn reply_limit(&self, prompt: usize) -> usize {
        let room = self.size().saturating_sub(prompt).max(SHORTEST_REPLY);
        self.model_reply.load(Relaxed).min(room)
    }

    pub fn limit_reply(&self, most: usize) {
        self.model_reply.fetch_min(most, Relaxed);
    }

    /// A request of this size was too long. Where the service names no window, or one that the
    /// request seemed to fit, aim a quarter below its prompt.
    pub fn refused(&self, prompt: usize, reply: usize, stated: Option<usize>) {
        let size = stated.filter(|&stated| stated < prompt + reply);
        let guess = (prompt / 5 * 6).min(stated.unwrap_or(usize::MAX));
        self.size.fetch_min(size.unwrap_or(guess), Relaxed);
    }

    /// A reply that stopped far short of its limit ran into the end of the context.
    pub fn answered(&self, reply: &Reply, limit: usize) {
        if let Some(usage) = reply.usage
            && reply.ending == Ending::CutOff
            && usage.output < limit as u64 / 2
            && usage.total() >= SMALLEST as u64
        {
            self.size.fetch_min(usage.total() as usize, Relaxed);
        }
    }
}

/// The window to which a server cut the prompt without saying so, as Ollama's `/v1` does: it then
/// counts just a power of two, which is fewer tokens than were sent.
pub fn silent_cut(reply: &Reply, prompt: usize) -> Option<usize> {
    let counted = usize::try_from(reply.usage?.input).ok()?;
    let window = counted.checked_next_power_of_two()?;
    (window >= SMALLEST && window - counted <= 1 && window < prompt).then_some(window)
}
