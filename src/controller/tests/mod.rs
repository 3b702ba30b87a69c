//! The protocol, driven natively through the same JSON that the Node host sends.

mod deletion;
mod host;
mod leaks;
mod loading;
mod old_status;
mod passes;
mod scheduling;
mod simulation;
mod unreadable_status;
