use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::value_parser;
use exacta_array::products::tuple;
use exacta_array::{AlignedBytes, Float, Output};
use exacta_core::Rounding;
use exacta_engine::message::counted;
use exacta_engine::notation::Notation;
use exacta_engine::{
    Error, Operation, Place, Product, ProductReport, ROUNDINGS, Request, Result, Streamed, refuse,
};
use exacta_input::{InputOptions, Matrix, check_stdin_once, display_name};

use super::args::{StyleArgs, floats, one_of};
use super::input_args::{TextArgs, reading_threads};
use super::matrix_output::{Entries, Facts, MatrixFile, Resident};
use super::output::{self, tell};
use super::place_args::{PlaceArgs, advise};
use super::progress::Progress;

/// Multiply matrices, with each entry rounded once
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  exacta matmul a.npy b.npy --out c.npy
  exacta matmul weights.csv x.csv --add bias.csv
  exacta matmul stiffness.mtx x.npy --as f32 --to f64
  exacta matmul a.npy b.npy --as posit32 --on model --verify")]
pub struct MatmulCommand {
    /// A matrix: .npy, CSV or Matrix Market, which may be sparse
    a: PathBuf,
    /// A matrix or a vector
    b: PathBuf,
    /// Add this to the product, inside the one rounding
    #[arg(long, value_name = "C")]
    add: Option<PathBuf>,
    /// The format of the terms [default: the widest of the files' own, which for text is f64]
    #[arg(long = "as", value_name = "FORMAT", value_parser = floats())]
    terms: Option<Float>,
    /// Threads that read and multiply [default: one a core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// On standard error: the formats, the measured cost, and the use of the exact path
    #[arg(long)]
    explain: bool,
    /// Write to a file, as .npy or CSV by its name [default: CSV on standard output]
    #[arg(long, value_name = "FILE", help_heading = "Result")]
    out: Option<PathBuf>,
    /// The format of the result [default: that of the terms]
    #[arg(long, value_name = "FORMAT", value_parser = floats(), help_heading = "Result")]
    to: Option<Float>,
    /// The one rounding
    #[arg(long, value_name = "MODE", default_value = "nearest", value_parser = one_of(ROUNDINGS))]
    #[arg(help_heading = "Result")]
    round: Rounding,
    #[command(flatten)]
    style: StyleArgs,
    #[command(flatten)]
    place: PlaceArgs,
    /// Also multiply on the CPU, and compare the bits
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    text: TextArgs,
}

impl MatmulCommand {
    pub fn run(self) -> Result<()> {
        let paths: Vec<_> = [&self.a, &self.b].into_iter().chain(&self.add).cloned().collect();
        check_stdin_once(paths.iter().map(PathBuf::as_path))?;
        let file = self.out.as_ref().map(|path| MatrixFile::check(path, &paths)).transpose()?;
        let place = self.place.place(&paths)?;
        if self.verify && place.is_cpu() {
            refuse!("--verify compares another place with the CPU; name one, such as --on model");
        }
        let mut matrices = self.read(&paths)?;
        let (terms, names) =
            (matrices[0].format, paths.iter().map(|path| display_name(path)).collect::<Vec<_>>());
        let format = self.to.unwrap_or(terms);
        Notation::Binary(format.id())
            .permit(self.round)
            .map_err(|error| error.advise("leave out --round"))?;
        file.as_ref().map_or(Ok(()), |file| file.permit(format))?;

        let product = product(&mut matrices, &names)?;
        let start = Instant::now();
        let (values, report) =
            self.multiply(&product, format, &place).map_err(|error| advise(&place, error))?;
        let time = start.elapsed();
        if let Some(reason) = report.streamed.and_then(|why| why_streamed(why, terms)) {
            tell("note", format_args!("the terms were streamed, since {reason}"));
        }
        if self.verify {
            self.verify(&product, format, &place, values.bytes())?;
        }
        if self.explain {
            explain(&product, format, &place, report, time);
        }
        let resident = report.traffic.map(|traffic| Resident {
            products: traffic.resident_products,
            seconds: traffic.resident_time.as_secs_f64(),
        });
        let facts = Facts {
            verified: self.verify.then_some(true),
            link: report.traffic.map(Into::into),
            resident: place.is_device().then(|| resident.unwrap_or_default()),
        };
        Entries { format, shape: product.shape(), values: values.bytes(), style: self.style }
            .deliver(file, facts)
    }

    fn multiply(
        &self,
        product: &Product<'_>,
        format: Float,
        place: &Place,
    ) -> Result<(AlignedBytes, ProductReport)> {
        let mut values = room_for(product.shape(), format)?;
        let request = Request::new(Operation::Dot)
            .on(place.clone())
            .rounding(self.round)
            .threads(self.threads.map_or(0, usize::from));
        let report = Progress::during(product.terms(), |progress| {
            let out = Output::of_bytes(format, values.bytes_mut());
            request.counting(progress).report_product(product, out)
        })?;
        Ok((values, report))
    }

    fn verify(
        &self,
        product: &Product<'_>,
        format: Float,
        place: &Place,
        found: &[u8],
    ) -> Result<()> {
        let (expected, _) = self.multiply(product, format, &Place::Cpu)?;
        let pairs = found.chunks(format.size()).zip(expected.bytes().chunks(format.size()));
        let (all, differing) = (pairs.len(), pairs.filter(|(x, y)| x != y).count());
        if differing == 0 {
            tell("verified", format_args!("{place} and the CPU give the same bits"));
            return Ok(());
        }
        if self.style.json {
            // The verdict matters more than a failure to print it.
            let _ = output::print_json(&serde_json::json!({ "verified": false }));
        }
        let all = counted(all, "result");
        Err(Error::check(format!(
            "verification failed: {place} and the CPU differ on {differing} of {all}"
        )))
    }

    /// The operands, all in the widest of their formats. Only the first stays sparse.
    fn read(&self, paths: &[PathBuf]) -> Result<Vec<Matrix>> {
        let options = InputOptions {
            format: self.terms.map(Float::id),
            threads: reading_threads(self.threads),
            text: self.text.options()?,
            ..InputOptions::default()
        };
        let mut matrices = Vec::new();
        for path in paths {
            let (mut matrix, name) = (Matrix::read(path, &options)?, display_name(path));
            matrix.notes.iter().for_each(|note| tell("note", note));
            if !matrices.is_empty() && matrix.sparse().is_some() {
                matrix = matrix.into_dense().map_err(|error| error.within(&name))?;
                tell(
                    "note",
                    format_args!("{name}: the entries that it does not list are taken as zeros"),
                );
            }
            matrices.push(matrix);
        }
        let widest =
            matrices.iter().map(|it| it.format).max_by_key(|it| it.size()).expect("there are two");
        matrices.iter_mut().for_each(|matrix| matrix.widen(widest));
        Ok(matrices)
    }
}

/// `None` if streaming lost nothing.
fn why_streamed(why: Streamed, terms: Float) -> Option<String> {
    Some(match why {
        Streamed::NoLanes => "the device has no lanes".into(),
        Streamed::Format => format!("the device's lanes lack {}; see --as", terms.id()),
        Streamed::ResultFormat => "lanes round only to the format of the terms; see --to".into(),
        Streamed::Sparse => "lanes take no sparse matrix".into(),
        Streamed::Faster => "that is faster for so few results".into(),
        Streamed::Convolution | Streamed::NoTerms => return None,
    })
}

fn explain(
    product: &Product<'_>,
    format: Float,
    place: &Place,
    report: ProductReport,
    time: Duration,
) {
    let (terms, format, shape) = (product.format().id(), format.id(), product.shape());
    tell("format", format_args!("{terms} terms, {format} result of shape {}", tuple(shape)));
    let results = counted(shape.iter().product::<usize>(), "result");
    // A GPU does not count them, and `auto` may have taken one.
    if !matches!(place, Place::Cuda | Place::Auto) {
        tell("exact path", format_args!("{} of {results}", report.redone));
    }
    if let Some(link) = report.traffic {
        let (frames, again) = (counted(link.frames, "frame"), link.retransmits);
        let (products, time) = (counted(link.resident_products, "product"), link.resident_time);
        let lanes = format!("{products} on its lanes, in {time:.2?} of the link's time");
        tell("placement", format_args!("{place}; {frames}, {again} sent again; {lanes}"));
    }
    let count = product.terms();
    let each = time.as_secs_f64() * 1e9 / count.max(1) as f64;
    tell("cost", format_args!("{} in {time:.2?} ({each:.3} ns each)", counted(count, "product")));
}

fn product<'a>(matrices: &'a mut [Matrix], names: &[String]) -> Result<Product<'a>> {
    let [a, b, addend @ ..] = matrices else { unreachable!("there are two factors") };
    let steps = a.shape[a.shape.len() - 1];
    // With one term to an entry, a row or a column of text is a matrix as it stands.
    if steps != 1 || b.shape == [1, 1] {
        b.prefer_vector(steps);
    }
    let product = match a.sparse() {
        Some(a) => Product::sparse(a, b.view()),
        None => Product::matmul(a.view(), b.view()),
    };
    let product = product.map_err(|error| Error::from(error).within(&names[..2].join(" and ")))?;
    let [addend] = addend else { return Ok(product) };
    if let &[len] = product.shape() {
        addend.prefer_vector(len);
    }
    product.plus(addend.view()).map_err(|error| Error::from(error).within(&names[2]))
}

/// A system that overcommits would grant more than it has, and end the process halfway.
fn room_for(shape: &[usize], format: Float) -> Result<AlignedBytes> {
    let len = shape.iter().product::<usize>().checked_mul(format.size());
    match len
        .filter(|&len| len <= super::allocator::physical_memory())
        .and_then(AlignedBytes::try_zeroed)
    {
        Some(room) => Ok(room),
        None => refuse!(
            "there is no room in memory for a result of shape {} in {}",
            tuple(shape),
            format.id()
        ),
    }
}
