//! `exacta device check --on cuda`.

use exacta::cuda::Gpu;
use exacta::cuda::check::{check, speed};
use exacta::device::check::Finding;
use exacta_engine::Result;
use serde_json::{Value, json};

/// The findings, and the GPU's name and speed as text and as JSON.
pub fn examine(mut progress: impl FnMut(&Finding)) -> Result<(Vec<Finding>, String, Value)> {
    let gpu = Gpu::open(0)?;
    let mut findings = check(&gpu, &mut progress)?;
    findings.extend(exacta_engine::gpu::check::check(progress)?);
    let (name, rate) = (gpu.name(), speed(&gpu)?);

    let summary = format!("device      {name}\nlong sum    {rate:.2e} f64 terms/s, resident");
    let object = json!({
        "device": {"name": name},
        "throughput": {"format": "f64", "terms_per_second": rate, "bits_per_second": 64.0 * rate},
    });
    Ok((findings, summary, object))
}
