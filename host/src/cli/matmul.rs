use std::path::PathBuf;
use std::time::Instant;

use clap::value_parser;
use exacta_array::products::tuple;
use exacta_array::{AlignedBytes, Float, Output};
use exacta_core::Rounding;
use exacta_engine::message::counted;
use exacta_engine::notation::Notation;
use exacta_engine::{Error, Operation, Product, ROUNDINGS, Request, Result, refuse};
use exacta_input::{InputOptions, Matrix, check_stdin_once, display_name};

use super::args::{StyleArgs, one_of};
use super::input_args::{TextArgs, reading_threads};
use super::matrix_output::{Entries, MatrixFile};
use super::output::tell;
use super::progress::Progress;

/// Multiply matrices, with each entry rounded once
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  exacta matmul a.npy b.npy --out c.npy
  exacta matmul weights.csv x.csv --add bias.csv
  exacta matmul stiffness.mtx x.npy --as f32 --to f64")]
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
    text: TextArgs,
}

fn floats() -> impl clap::builder::TypedValueParser<Value = Float> {
    one_of(Float::ALL.map(|float| (float.id().to_string(), float)))
}

impl MatmulCommand {
    pub fn run(self) -> Result<()> {
        let paths: Vec<_> = [&self.a, &self.b].into_iter().chain(&self.add).cloned().collect();
        check_stdin_once(paths.iter().map(PathBuf::as_path))?;
        let file = self.out.as_ref().map(|path| MatrixFile::check(path, &paths)).transpose()?;
        let mut matrices = self.read(&paths)?;
        let (terms, names) =
            (matrices[0].format, paths.iter().map(|path| display_name(path)).collect::<Vec<_>>());
        let format = self.to.unwrap_or(terms);
        Notation::Binary(format.id())
            .permit(self.round)
            .map_err(|error| error.advise("leave out --round"))?;
        file.as_ref().map_or(Ok(()), |file| file.permit(format))?;

        let product = product(&mut matrices, &names)?;
        let (start, mut values) = (Instant::now(), room_for(product.shape(), format)?);
        let request = Request::new(Operation::Dot)
            .rounding(self.round)
            .threads(self.threads.map_or(0, usize::from));
        let redone = Progress::during(product.terms(), |progress| {
            request
                .counting(progress)
                .write_product(&product, Output::of_bytes(format, values.bytes_mut()))
        })?;
        if self.explain {
            let (count, time) = (product.terms(), start.elapsed());
            let each = time.as_secs_f64() * 1e9 / count.max(1) as f64;
            tell(
                "format",
                format_args!(
                    "{} terms, {} result of shape {}",
                    terms.id(),
                    format.id(),
                    tuple(product.shape())
                ),
            );
            tell(
                "exact path",
                format_args!(
                    "{redone} of {}",
                    counted(values.bytes().len() / format.size(), "result")
                ),
            );
            tell(
                "cost",
                format_args!("{} in {time:.2?} ({each:.3} ns each)", counted(count, "product")),
            );
        }
        Entries { format, shape: product.shape(), values: values.bytes(), style: self.style }
            .deliver(file)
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
