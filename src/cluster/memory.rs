//! The store's memory. What is equal is kept once, and text is kept only while there is room for it.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

/// In bytes. The core has 192 MiB, and planning needs most of that. Text that is not kept is read when it is needed.
const ROOM: usize = 48 << 20;

#[derive(Default)]
pub(super) struct Memory {
    used: Rc<Cell<usize>>,
    /// By a hash of their content.
    shared: RefCell<BTreeMap<String, Weak<dyn Any>>>,
}

/// JSON, which takes far less memory than a tree. It counts for as long as it exists.
pub(super) struct Text {
    text: Box<str>,
    used: Rc<Cell<usize>>,
}

impl Memory {
    pub fn has_room(&self) -> bool {
        self.used.get() < ROOM
    }

    pub fn text(&self, text: String) -> Text {
        self.used.set(self.used.get() + text.len());
        Text {
            // A copy leaves no gap behind it, as shrinking the string would.
            text: text.as_str().into(),
            used: self.used.clone(),
        }
    }

    pub fn text_if_room(&self, text: impl FnOnce() -> Option<String>) -> Option<Text> {
        if self.has_room() {
            Some(self.text(text()?))
        } else {
            None
        }
    }

    /// The value that has this hash, if anything still holds one.
    pub fn share<T: Any>(&self, hash: String, make: impl FnOnce() -> T) -> Rc<T> {
        let mut shared = self.shared.borrow_mut();
        if let Some(known) = shared
            .get(&hash)
            .and_then(|known| known.upgrade()?.downcast().ok())
        {
            return known;
        }
        if shared.len().is_multiple_of(256) {
            shared.retain(|_, value| value.strong_count() > 0);
        }
        let value = Rc::new(make());
        shared.insert(hash, Rc::downgrade(&value) as Weak<dyn Any>);
        value
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

impl Drop for Text {
    fn drop(&mut self) {
        self.used.set(self.used.get() - self.text.len());
    }
}
