//! The `exacta` command, run as a user runs it.

mod arrays;
mod commands;
mod compressed;
mod contracts;
mod cuda;
mod damaged;
mod decimal;
mod device_check;
mod exact;
mod formats;
mod groups;
mod inferences;
mod matmul;
mod matmul_device;
mod outputs;
mod precision;
mod saved;
mod short_groups;
mod streams;
mod studies;
mod support;
mod text;
mod threebody;
mod typed;
mod untidy;
