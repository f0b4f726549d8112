//! Runs work on several threads, but no more than Cargo's job limit has room for.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, OnceLock, mpsc};
use std::{io, thread};

use chuchu::limits::on_large_stack;
use jobserver::{Acquired, Client};

// SAFETY: Cargo passes its jobserver's descriptors to every build script, and they are taken only here, once.
static JOBSERVER: LazyLock<Option<Client>> = LazyLock::new(|| unsafe { Client::from_env() });

enum Event {
    /// Room for one more worker. The first needs no token, as the build script has its own.
    Room(Option<Acquired>),
    /// A worker found nothing left to do.
    Drained,
}

pub(super) fn run<T: Sync, R: Send + Sync>(items: &[T], work: impl Fn(&T) -> R + Sync) -> io::Result<Vec<R>> {
    let results: Vec<OnceLock<R>> = items.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let drain = || {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { break };
            results[index].get_or_init(|| work(item));
        }
    };
    let (sender, events) = mpsc::channel();
    let _ = sender.send(Event::Room(None));
    let helper = JOBSERVER.clone().filter(|_| items.len() > 1).and_then(|client| {
        let sender = sender.clone();
        client.into_helper_thread(move |token| drop(token.map(|it| sender.send(Event::Room(Some(it)))))).ok()
    });
    let outcome = thread::scope(|scope| {
        let mut workers = Vec::new();
        while let Ok(Event::Room(token)) = events.recv() {
            let finished = Finished(sender.clone());
            workers.push(scope.spawn(|| {
                let _held = (token, finished);
                on_large_stack(drain)
            }));
            helper.iter().filter(|_| workers.len() < items.len()).for_each(|helper| helper.request_token());
        }
        // Tokens that came too late go back now, while the last items are still being worked on.
        drop((helper, events));
        workers.into_iter().try_for_each(|worker| worker.join().unwrap_or_else(|it| std::panic::resume_unwind(it)))
    });
    outcome.map(|()| results.into_iter().filter_map(OnceLock::into_inner).collect())
}

/// Says that a worker is done, even if it panicked.
struct Finished(mpsc::Sender<Event>);

impl Drop for Finished {
    fn drop(&mut self) {
        let _ = self.0.send(Event::Drained);
    }
}
