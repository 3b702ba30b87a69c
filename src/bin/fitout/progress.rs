//! Work on several threads, with a progress bar on a terminal. Elsewhere a transfer writes plain lines.

use crate::report;
use indicatif::{HumanBytes, HumanDuration, ProgressBar, ProgressStyle};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Few enough that no registry takes it for an attack.
const THREADS: usize = 8;
const BETWEEN_LINES: Duration = Duration::from_secs(10);
const COUNT_STYLE: &str = "{msg} {bar:40} {pos}/{len} {elapsed}";
const BYTES_STYLE: &str = "{msg} {wide_bar} {bytes}/{total_bytes}, {bytes_per_sec}, {eta} left";

#[derive(Default)]
pub struct Progress {
    /// Set while the work at hand is measured in bytes.
    meter: Mutex<Option<Meter>>,
}

struct Meter {
    bar: ProgressBar,
    last_line: Instant,
}

/// It draws only when standard error is a terminal.
fn bar(length: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template);
    ProgressBar::new(length).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

impl Progress {
    fn meter(&self) -> MutexGuard<'_, Option<Meter>> {
        self.meter.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The next work moves this many bytes.
    pub fn expect(&self, bytes: u64) {
        *self.meter() = Some(Meter {
            bar: bar(bytes, BYTES_STYLE),
            last_line: Instant::now(),
        });
    }

    pub fn advance(&self, bytes: u64) {
        let mut meter = self.meter();
        let Some(Meter { bar, last_line }) = meter.as_mut() else {
            return;
        };
        bar.inc(bytes);
        if bar.is_hidden() && last_line.elapsed() >= BETWEEN_LINES {
            *last_line = Instant::now();
            report::line(&format!(
                "{} {} of {}, {}/s, {} left",
                bar.message(),
                HumanBytes(bar.position()),
                HumanBytes(bar.length().unwrap_or_default()),
                HumanBytes(bar.per_sec() as u64),
                HumanDuration(bar.eta()),
            ));
        }
    }

    /// These bytes have to be sent again.
    pub fn take_back(&self, bytes: u64) {
        if let Some(meter) = &*self.meter() {
            meter.bar.dec(bytes);
        }
    }

    /// Calls `work` with each number below `count`.
    pub fn run_each(&self, title: &str, count: usize, work: &(dyn Fn(usize) + Sync)) {
        let measured = self.meter().as_ref().map(|meter| meter.bar.clone());
        let is_counted = measured.is_none();
        let bar = measured.unwrap_or_else(|| bar(count as u64, COUNT_STYLE));
        if count > 0 {
            bar.set_message(title.to_owned());
            bar.enable_steady_tick(Duration::from_millis(250));
            bar.tick();
            if !is_counted && bar.is_hidden() {
                report::line(&format!(
                    "{title} {}",
                    HumanBytes(bar.length().unwrap_or_default())
                ));
            }
        }
        let next = AtomicUsize::new(0);
        let work_on = || {
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            for number in numbers.take_while(|number| *number < count) {
                work(number);
                bar.inc(is_counted.into());
            }
        };
        std::thread::scope(|scope| (0..THREADS.min(count)).for_each(|_| _ = scope.spawn(work_on)));
        bar.finish_and_clear();
        *self.meter() = None;
    }
}
