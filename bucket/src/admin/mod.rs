//! A bucket as a whole: copying it, and moving or removing what docschema keeps in it.

pub(crate) mod copy;
mod home;
pub(crate) mod uninstall;
