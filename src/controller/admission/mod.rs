//! The decisions of `fitout-admission`. Nothing here does I/O.
//!
//! Every replica has a [`Reviewer`], which fits pods from memory. The replica that holds the Lease also has a
//! [`Leader`], which stores revisions, hands out bundles, registers the webhook and restarts workloads. The two share
//! nothing but what the cluster stores: a PodPolicy's status names the revisions, and each is a ConfigMap.
//!
//! The host gives both every object of the watches that they ask for.

mod bundles;
mod cluster;
mod drafts;
mod leader;
mod pacing;
mod report;
mod reviewer;
mod revisions;
mod watches;
mod webhooks;
mod writes;

pub(crate) use leader::Leader;
pub(crate) use reviewer::Reviewer;
