//! Limits of size, depth and count.

mod refusals;
mod sizes;
mod table;
