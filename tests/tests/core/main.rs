//! exacta-core against the oracle.

#[macro_use]
extern crate exacta_tests;

mod contract;
mod encoding;
mod fixed_point;
mod half_precision;
mod laws;
mod linear;
mod posit;
mod quire;
mod residual;
mod rounded;
mod statistics;
