//! Matrix products and convolutions.

use exacta_array::{Output, Overlap, Product, Sparse, View, with_float};
use exacta_engine::{Error, Operation, Request};
use pyo3::prelude::*;

use crate::array::{Array, IndexArray};
use crate::error::{detached, exception, invalid, is_signalled};

#[derive(FromPyObject)]
pub enum First {
    /// SciPy's name for the layout, the shape, the two arrays of indices, and the values.
    Sparse(String, [usize; 2], IndexArray, IndexArray, Array),
    Dense(Array),
}

/// Python's `Task`.
#[derive(FromPyObject)]
pub struct Task {
    /// `matmul`, `vdot`, or a mode of `convolve`.
    form: String,
    is_complex: bool,
    first: First,
    second: Array,
    addend: Option<Array>,
    is_residual: bool,
    on: String,
    threads: usize,
}

impl Task {
    /// Has `write` fill the new array that `allocate` makes for the product's shape.
    pub fn run<'py>(
        &self,
        allocate: Bound<'py, PyAny>,
        write: impl FnOnce(&Product<'_>, Output<'_>) -> Result<usize, Error> + Send,
    ) -> PyResult<(Bound<'py, PyAny>, usize)> {
        let product = self.product()?;
        let result = allocate
            .call1((&product.shape()[..product.shape().len() - usize::from(self.is_complex)],))?;
        let mut array: Array = result.extract()?;
        let out = array.output(&self.arrays())?;
        let redone = detached(allocate.py(), || write(&product, out))?;
        Ok((result, redone))
    }

    fn product(&self) -> PyResult<Product<'_>> {
        let format = self.second.format;
        let (b, overlap) = (self.view(&self.second)?, overlap(&self.form));
        let product = match &self.first {
            First::Sparse(layout, shape, major, minor, values) => {
                let (major, minor) = (major.indices(), minor.indices());
                let matrix = with_float!(format, F => match &layout[..] {
                    "csr" => Sparse::csr(*shape, major, minor, values.packed::<F>()?),
                    "csc" => Sparse::csc(*shape, major, minor, values.packed::<F>()?),
                    _ => Sparse::coo(*shape, major, minor, values.packed::<F>()?),
                });
                matrix.and_then(|matrix| Product::sparse(matrix, b))
            }
            First::Dense(a) => match (self.view(a)?, overlap, self.is_complex) {
                (a, Some(overlap), false) => Product::convolve(a, b, overlap),
                (a, Some(overlap), true) => Product::complex_convolve(a, b, overlap),
                (a, None, false) => Product::matmul(a, b),
                (a, None, true) if self.form == "vdot" => Product::conjugate_matmul(a, b),
                (a, None, true) => Product::complex_matmul(a, b),
            },
        };
        match (product.map_err(invalid)?, &self.addend) {
            (product, None) => Ok(product),
            (product, Some(b)) if self.is_residual => product.subtracted_from(self.view(b)?),
            (product, Some(c)) => product.plus(self.view(c)?),
        }
        .map_err(invalid)
    }

    fn view<'a>(&self, array: &'a Array) -> PyResult<View<'a>> {
        array.view_of_parts(self.second.format, self.is_complex)
    }

    fn arrays(&self) -> Vec<&Array> {
        let (First::Sparse(.., first) | First::Dense(first)) = &self.first;
        [first, &self.second].into_iter().chain(&self.addend).collect()
    }
}

fn overlap(mode: &str) -> Option<Overlap> {
    let modes = [("full", Overlap::Full), ("same", Overlap::Same), ("valid", Overlap::Valid)];
    modes.into_iter().find(|&(name, _)| name == mode).map(|(_, overlap)| overlap)
}

/// The entries, in the new array that `allocate` makes for their shape, and how many of them needed
/// the exact path.
#[pyfunction]
pub fn product<'py>(
    task: Task,
    allocate: Bound<'py, PyAny>,
) -> PyResult<(Bound<'py, PyAny>, usize)> {
    let request = request(&task)?;
    task.run(allocate, |product, out| request.write_product(product, out))
}

pub fn request(task: &Task) -> PyResult<Request> {
    let place = task.on.parse().map_err(exception)?;
    Ok(Request::new(Operation::Dot).on(place).threads(task.threads).interrupted_by(is_signalled))
}
