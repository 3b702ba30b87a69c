//! The protocol, driven natively through the same JSON that the Node host sends.

mod host;
mod leaks;
mod loading;
mod passes;
mod scheduling;
mod simulation;
mod unreadable_status;
