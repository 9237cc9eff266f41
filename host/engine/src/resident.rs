//! Products on a device that stays open between them.

use std::fmt;

use exacta_array::products::{Part, SparseProduct};
use exacta_array::{Interrupts, Operands, Output, Product};
use exacta_core::Kind;
use exacta_core::format::Floating;

use crate::notation::Notation;
use crate::placement::{self, LaneTask, Placement, Streamed, Traffic};
use crate::{Request, Result};

/// Keeps a matrix on a device, to multiply many vectors by it.
///
/// The first product loads its first factor. Later ones send only their other operands, for as long
/// as that factor has the same values. After a reset of the device it is loaded again. A product
/// that the lanes cannot hold, and any at another place, is done as by [`Request::product`].
///
/// ```
/// use exacta_engine::{Operation, Product, Request, View};
///
/// let a = View::new(&[1e30f32, 1.0, -1e30, 0.5, 0.25, 0.0], &[2, 3])?;
/// let mut resident = Request::new(Operation::Dot).resident_matrix();
/// for (x, y) in [([1f32, 2.0, 1.0], [2.0, 1.0]), ([0.0, 4.0, 0.0], [4.0, 1.0])] {
///     assert_eq!(resident.product::<f32>(&Product::matmul(a.clone(), x[..].into())?)?, y);
/// }
/// # Ok::<(), exacta_engine::Error>(())
/// ```
///
/// It claims the device until it is dropped, or has been idle for the device's lease time.
pub struct ResidentMatrix {
    request: Request,
    /// Otherwise no product follows, and either factor may be the one that stays.
    keeps_first: bool,
    /// A failure drops the placement, so that the next product opens it again.
    pub(crate) open: Option<(Notation, Box<dyn Placement>)>,
}

/// How a product was done.
#[derive(Clone, Copy, Debug, Default)]
#[doc(hidden)]
pub struct ProductReport {
    /// How many entries needed the exact path.
    pub redone: usize,
    /// Everything since the device was opened, if one was.
    pub traffic: Option<Traffic>,
    /// Why the device's lanes were not used.
    pub streamed: Option<Streamed>,
}

impl Request {
    /// A handle for many products with one first factor. It opens the place when it is first used.
    pub fn resident_matrix(&self) -> ResidentMatrix {
        ResidentMatrix { request: self.clone(), keeps_first: true, open: None }
    }

    /// As [`write_product`](Self::write_product), and says how it was done.
    #[doc(hidden)]
    pub fn report_product(&self, product: &Product<'_>, out: Output<'_>) -> Result<ProductReport> {
        ResidentMatrix { keeps_first: false, ..self.resident_matrix() }.write_product(product, out)
    }
}

impl ResidentMatrix {
    /// As [`Request::product`].
    ///
    /// # Errors
    /// As for that. The handle can be used again afterwards.
    pub fn product<G: Floating>(&mut self, product: &Product<'_>) -> Result<Vec<G>> {
        let mut results = crate::axes::room_for(product.shape().iter().product())?;
        self.write_product(product, Output::new(&mut results))?;
        Ok(results)
    }

    /// Writes every entry.
    #[doc(hidden)]
    pub fn write_product(
        &mut self,
        product: &Product<'_>,
        mut out: Output<'_>,
    ) -> Result<ProductReport> {
        let Self { request, keeps_first, open } = self;
        request.check_product(product, &out)?;
        if !request.place.is_device() {
            let redone = request.write_on_host(product, out)?;
            return Ok(ProductReport { redone, ..ProductReport::default() });
        }
        let (terms, interrupts) = (Notation::Binary(product.format().id()), &request.interrupts);
        let (rounding, mut streamed) = (request.rounding, None);
        let mut task =
            LaneTask { rounding, keeps_first: *keeps_first, interrupts: interrupts.clone() };
        product.for_each_part::<crate::Error>(&mut |part| {
            let mut device = match open.take().filter(|(format, _)| *format == terms) {
                Some((_, device)) => device,
                None => placement::open(&request.place, terms, None, interrupts.clone())?,
            };
            device.reuse_totals();
            match part {
                Part::Dots(operands) => {
                    let mut out = out.split_off(operands.results());
                    streamed = match product.is_convolution() {
                        true => Some(Streamed::Convolution),
                        false => device.multiply(&operands, &mut task, &mut out)?,
                    };
                    if streamed.is_some() {
                        device = request.stream_dots(device, &operands, &mut task, out)?;
                    }
                }
                Part::Sparse(sparse) => {
                    streamed = Some(Streamed::Sparse);
                    let out = out.split_off(sparse.results());
                    request.stream_sparse(&mut *device, &sparse, &mut task.interrupts, out)?;
                }
            }
            *open = Some((terms, device));
            Ok(())
        })?;
        let traffic = open.as_ref().and_then(|(_, device)| device.traffic());
        Ok(ProductReport { redone: product.shape().iter().product(), traffic, streamed })
    }
}

impl Request {
    fn stream_dots(
        &self,
        device: Box<dyn Placement>,
        operands: &Operands<'_>,
        task: &mut LaneTask,
        mut out: Output<'_>,
    ) -> Result<Box<dyn Placement>> {
        // A convolution has many short parts, none of which would look for an interrupt.
        task.interrupts.check()?;
        self.write_exactly(device, operands, self.workers(operands), &mut out)
    }

    fn stream_sparse(
        &self,
        device: &mut dyn Placement,
        sparse: &SparseProduct<'_>,
        interrupts: &mut Interrupts,
        mut out: Output<'_>,
    ) -> Result<()> {
        let totals = (0..device.results_in_flight()).map(|_| device.open(Kind::Dot));
        let totals = totals.collect::<Result<Vec<_>>>()?;
        for first in (0..sparse.results()).step_by(totals.len()) {
            let results = (first..sparse.results()).zip(&totals);
            for (result, &total) in results.clone() {
                sparse.for_each_piece(result, |terms| {
                    interrupts.after(terms.x.len() / sparse.format().size())?;
                    device.add(total, terms)
                })?;
            }
            for (result, &total) in results {
                interrupts.after(Interrupts::RESULT)?;
                out.put(result, device.take_rounded(total, out.format(), self.rounding)?);
            }
        }
        Ok(())
    }
}

impl fmt::Debug for ResidentMatrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResidentMatrix").field("request", &self.request).finish_non_exhaustive()
    }
}
