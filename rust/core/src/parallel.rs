//! Spreads work over threads that live for one call, so that a process may fork between calls.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::{Error, Job, Result};

/// Locks without minding poison: the panic behind it is already on its way to the caller.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn wait<'a, T>(signal: &Condvar, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
    signal.wait(guard).unwrap_or_else(PoisonError::into_inner)
}

pub fn unwrap<T>(mutex: Mutex<T>) -> T {
    mutex.into_inner().unwrap_or_else(PoisonError::into_inner)
}

/// Has each thread call `step` on a state of its own until that returns false or any fails.
pub fn repeat<S: Send>(
    threads: usize,
    start: impl Fn() -> S + Sync,
    step: impl Fn(&mut S) -> Result<bool> + Sync,
) -> Result<Vec<S>> {
    let failed = AtomicBool::new(false);
    let worker = || {
        let mut state = start();
        let mut goes_on = true;
        while goes_on && !failed.load(Relaxed) {
            goes_on = step(&mut state).inspect_err(|_| failed.store(true, Relaxed))?;
        }
        Ok(state)
    };
    let results: Vec<Result<S>> = thread::scope(|scope| {
        // If the system refuses a thread, the others do its share.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, worker).ok();
        let others: Vec<_> = (1..threads).filter_map(spawn).collect();
        let own = worker();
        let joined = others.into_iter().map(|other| other.join());
        joined
            .map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .chain([own])
            .collect()
    });
    let (mut states, mut errors) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(state) => states.push(state),
            Err(error) => errors.push(error),
        }
    }
    errors.into_iter().min_by_key(Error::precedence).map_or(Ok(states), Err)
}

fn useful_threads(threads: usize, items: &impl Iterator) -> usize {
    threads.min(items.size_hint().1.unwrap_or(threads))
}

/// Calls `work` on every item, in any order, and returns each thread's state.
pub fn for_each<T, S: Send>(
    threads: usize,
    items: impl Iterator<Item = T> + Send,
    start: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, T) -> Result<()> + Sync,
) -> Result<Vec<S>> {
    let threads = useful_threads(threads, &items);
    let items = Mutex::new(items.fuse());
    repeat(threads, start, |state| {
        let item = lock(&items).next();
        item.map_or(Ok(false), |item| work(state, item).map(|()| true))
    })
}

/// [`for_each`] for work that has no state and cannot fail.
pub fn each<T>(threads: usize, items: impl Iterator<Item = T> + Send, work: impl Fn(T) + Sync) {
    let work = |(): &mut (), item| {
        work(item);
        Ok(())
    };
    for_each(threads, items, || (), work).expect("the work cannot fail");
}

/// Runs two things, at once if there are two threads.
pub fn both<A: Send, B>(
    threads: usize,
    first: impl Fn() -> A + Sync,
    second: impl FnOnce() -> B,
) -> (A, B) {
    thread::scope(|scope| {
        let other = (threads > 1).then(|| thread::Builder::new().spawn_scoped(scope, &first).ok());
        let second = second();
        let joined = other
            .flatten()
            .map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        (joined.unwrap_or_else(&first), second)
    })
}

/// Buffers to use again, which saves faulting in new ones.
#[derive(Default)]
pub struct Spares<T>(Mutex<Vec<T>>);

impl<T: Default> Spares<T> {
    /// It may hold its old contents.
    pub fn take(&self) -> T {
        lock(&self.0).pop().unwrap_or_default()
    }

    pub fn give(&self, spare: T) {
        lock(&self.0).push(spare);
    }
}

/// Where `work` sends its results, in [`in_order`].
pub type Emit<'a, R> = &'a mut dyn FnMut(R) -> Result<()>;

/// Like [`for_each`], but what `work` emits reaches `consume` in the order of the items.
///
/// Threads that run ahead wait once `room` results are held back.
pub fn in_order<T, S: Send, R: Send>(
    threads: usize,
    room: usize,
    items: impl Iterator<Item = T> + Send,
    start: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, T, Emit<R>) -> Result<()> + Sync,
    consume: impl FnMut(R) -> Result<()> + Send,
) -> Result<Vec<S>> {
    let state = Mutex::new(Waiting {
        turn: 0,
        queues: VecDeque::new(),
        held: 0,
        draining: false,
        failed: false,
    });
    let line = Line { state, changed: Condvar::new(), consume: Mutex::new(consume), room };
    for_each(threads, items.enumerate(), start, |state, (ticket, item)| {
        let guard = FailUnlessDone(&line.state, &line.changed);
        work(state, item, &mut |result| line.hand_in(ticket, Some(result)))?;
        line.hand_in(ticket, None)?;
        std::mem::forget(guard);
        Ok(())
    })
}

struct Line<R, C> {
    state: Mutex<Waiting<R>>,
    changed: Condvar,
    consume: Mutex<C>,
    room: usize,
}

struct Waiting<R> {
    /// The item whose results are consumed next.
    turn: usize,
    /// The results of each item from `turn` on. `None` ends an item.
    queues: VecDeque<VecDeque<Option<R>>>,
    held: usize,
    draining: bool,
    failed: bool,
}

impl<R, C: FnMut(R) -> Result<()>> Line<R, C> {
    fn hand_in(&self, ticket: usize, result: Option<R>) -> Result<()> {
        let mut state = lock(&self.state);
        let place = ticket - state.turn;
        if state.queues.len() <= place {
            state.queues.resize_with(place + 1, VecDeque::new);
        }
        state.held += usize::from(result.is_some());
        state.queues[place].push_back(result);
        if !std::mem::replace(&mut state.draining, true) {
            while let Some(next) = state.queues.front_mut().and_then(VecDeque::pop_front) {
                if let Some(result) = next {
                    drop(state);
                    lock(&self.consume)(result)?;
                    state = lock(&self.state);
                    state.held -= 1;
                } else {
                    state.queues.pop_front();
                    state.turn += 1;
                }
                self.changed.notify_all();
            }
            state.draining = false;
        }
        // The item whose turn it is must go on, or the held results would never leave.
        let is_ahead = |state: &Waiting<R>| {
            ticket > state.turn || ticket == state.turn && !state.queues[0].is_empty()
        };
        while !state.failed && state.held > self.room && is_ahead(&state) {
            state = wait(&self.changed, state);
        }
        if state.failed { Err(Error::Cancelled) } else { Ok(()) }
    }
}

/// Wakes the waiting threads when one leaves by an error or a panic.
struct FailUnlessDone<'a, R>(&'a Mutex<Waiting<R>>, &'a Condvar);

impl<R> Drop for FailUnlessDone<'_, R> {
    fn drop(&mut self) {
        lock(self.0).failed = true;
        self.1.notify_all();
    }
}

/// Sorts in parts small enough to share out and to cancel between.
pub fn sort_by<T: Send>(
    items: &mut [T],
    job: &Job,
    compare: impl Fn(&T, &T) -> std::cmp::Ordering + Sync,
) -> Result<()> {
    let small = (items.len() / job.threads()).clamp(1 << 13, 1 << 19);
    let mut parts = vec![items];
    while !parts.is_empty() {
        let halves = for_each(job.threads(), parts.into_iter(), Vec::new, |halves, part| {
            if part.len() <= small {
                part.sort_unstable_by(&compare);
            } else {
                let (low, _, high) = part.select_nth_unstable_by(part.len() / 2, &compare);
                halves.extend([low, high]);
            }
            job.check()
        })?;
        parts = halves.into_iter().flatten().collect();
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(threads: usize, room: usize, bad: usize) -> Result<Vec<(usize, usize)>> {
        let mut seen = Vec::new();
        let work = |_: &mut (), item: usize, emit: Emit<_>| {
            if item == bad {
                return Err(Error::Input("bad".into()));
            }
            (0..item % 7).try_for_each(|part| emit((item, part)))
        };
        in_order(
            threads,
            room,
            0..500,
            || (),
            work,
            |result| {
                seen.push(result);
                Ok(())
            },
        )?;
        Ok(seen)
    }

    #[test]
    fn results_arrive_in_order_however_little_room_there_is() {
        let expected: Vec<_> = (0..500).flat_map(|i| (0..i % 7).map(move |j| (i, j))).collect();
        for (threads, room) in [(1, 0), (2, 0), (5, 1), (8, 100)] {
            assert_eq!(run(threads, room, usize::MAX).unwrap(), expected);
        }
    }

    #[test]
    fn a_failure_wakes_the_others_and_is_the_error_reported() {
        assert!(matches!(run(8, 0, 250), Err(Error::Input(_))));
    }

    #[test]
    fn sorting_in_parts_sorts_the_whole() {
        let mut items: Vec<u32> =
            (0..100_000u32).map(|i| i.wrapping_mul(2_654_435_761) % 5000).collect();
        let mut expected = items.clone();
        expected.sort_unstable();
        sort_by(&mut items, &Job::new(Some(5), None, None).unwrap(), u32::cmp).unwrap();
        assert_eq!(items, expected);
    }
}
