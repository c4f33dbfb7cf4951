//! A search's time limit, and whether it changed the result.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use crate::{Error, Result};

/// The share of the time during which a search keeps its own pace.
const UNHURRIED: f64 = 0.5;

pub struct Clock {
    start: Instant,
    seconds: f64,
    interfered: AtomicBool,
}

impl Clock {
    pub fn start(seconds: f64) -> Result<Self> {
        if seconds.is_nan() || seconds <= 0.0 {
            return Err(Error::Option(format!("seconds must be above 0, not {seconds}")));
        }
        Ok(Self { start: Instant::now(), seconds, interfered: AtomicBool::new(false) })
    }

    /// Progress from 0 to 1: the search's own, or more if it must hurry to cool in time.
    pub fn pace(&self, own: f64) -> f64 {
        let spent = self.start.elapsed().as_secs_f64() / self.seconds;
        let due = (spent - UNHURRIED) / (1.0 - UNHURRIED);
        self.interfered.fetch_or(own < 1.0 && due > own, Relaxed);
        own.max(due)
    }

    pub fn is_up(&self) -> bool {
        let is_up = self.start.elapsed().as_secs_f64() >= self.seconds;
        self.interfered.fetch_or(is_up, Relaxed);
        is_up
    }

    pub fn interfered(&self) -> bool {
        self.interfered.load(Relaxed)
    }
}
