//! Matrix products and convolutions.

use exacta_array::products::Part;
use exacta_array::{Output, Product};
use exacta_core::exact::Flags;
use exacta_core::format::Floating;
use exacta_core::{Format, State};

use crate::notation::Notation;
use crate::placement::{self, IfTooLarge};
use crate::totals::{Base, LongNumber, Tally, stand_in};
use crate::{Need, Operation, Request, Result, refuse};

impl Request {
    /// The entries of a product in C order, each rounded once to `G`. The operation must be
    /// [`Operation::Dot`].
    ///
    /// ```
    /// use exacta_engine::{Operation, Product, Request, View};
    ///
    /// let a = View::new(&[1e100, 1.0, -1e100, 0.5, 0.25, 0.0], &[2, 3])?;
    /// let x = View::from(&[1.0, 2.0, 1.0][..]);
    /// let product = Product::matmul(a, x)?;
    /// assert_eq!(Request::new(Operation::Dot).product::<f64>(&product)?, [2.0, 1.0]);
    /// # Ok::<(), exacta_engine::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no room for the result, or the place fails.
    pub fn product<G: Floating>(&self, product: &Product<'_>) -> Result<Vec<G>> {
        let mut results = crate::axes::room_for(product.shape().iter().product())?;
        self.write_product(product, Output::new(&mut results))?;
        Ok(results)
    }

    /// Writes every entry, and returns how many of them needed the exact path.
    #[doc(hidden)]
    pub fn write_product(&self, product: &Product<'_>, out: Output<'_>) -> Result<usize> {
        Ok(self.report_product(product, out)?.redone)
    }

    /// As [`write_product`](Self::write_product), on the CPU or a GPU.
    pub(crate) fn write_on_host(
        &self,
        product: &Product<'_>,
        mut out: Output<'_>,
    ) -> Result<usize> {
        let (mut redone, mut interrupts) = (0, self.interrupts.clone());
        product.for_each_part(&mut |part| {
            // A convolution has many short parts, none of which would look for an interrupt.
            interrupts.check()?;
            let mut out = out.split_off(part.results());
            let (formats, work) =
                ([product.format().id(), out.format()], || part.for_gpu().map(Some));
            if self.offer_to_gpu(formats, work, out.bytes_mut(), IfTooLarge::Fail)? {
                return Ok(());
            }
            redone += match part {
                Part::Dots(operands) => {
                    let placed = self.placed_product(product, &operands, formats[1])?;
                    placed.as_ref().unwrap_or(self).write_results(&operands, out)?
                }
                Part::Sparse(_) if !self.place.is_cpu() => {
                    placement::open(
                        &self.place,
                        Notation::Binary(formats[0]),
                        None,
                        interrupts.clone(),
                    )?;
                    refuse!("a GPU does not round a sparse product to {}", formats[1])
                }
                Part::Sparse(sparse) => sparse.write::<crate::Error>(
                    self.rounding,
                    self.threads,
                    interrupts.clone(),
                    out,
                )?,
            };
            Result::Ok(())
        })?;
        Ok(redone)
    }

    /// Writes `alpha` times each entry of a dense product, plus the product of the two numbers that
    /// `addend` gives for it. Each term then has three factors, so this takes long integers.
    #[doc(hidden)]
    pub fn write_scaled(
        &self,
        product: &Product<'_>,
        alpha: f64,
        addend: &dyn Fn(usize) -> Option<(f64, f64)>,
        mut out: Output<'_>,
    ) -> Result<()> {
        self.check_product(product, &out)?;
        product.for_each_part(&mut |part| {
            let Part::Dots(operands) = part else { refuse!("a sparse product cannot be scaled") };
            let mut out = out.split_off(operands.results());
            self.visit_states(&operands, &mut |index, states| {
                let mut total = scaled(&states[0], alpha)?;
                if let Some((c, beta)) = addend(index) {
                    total.add_product(c, beta);
                }
                let value = total.total(Base::Two).sum(self.rounding);
                out.put(index, out.format().round(value, self.rounding)?.value);
                Ok(())
            })
        })
    }

    pub(crate) fn check_product(&self, product: &Product<'_>, out: &Output<'_>) -> Result<()> {
        if self.operation != Operation::Dot {
            refuse!("a product needs the operation dot, and not {}", self.operation.name());
        }
        self.contract.permit(Need::Axes)?;
        Ok(out.require_len(product.shape().iter().product())?)
    }
}

/// A total times a number, as one term.
fn scaled(total: &State, alpha: f64) -> Result<Tally> {
    let mut factor = Tally::default();
    factor.add(alpha);
    let finite = LongNumber::from(total);
    let own = match total.flags().non_finite() {
        None if !finite.is_zero() => {
            if finite.is_negative() {
                -1.0
            } else {
                1.0
            }
        }
        _ => f64::from_raw(total.round_to(f64::ID, Default::default())?.value),
    };
    // The flags are those of a product of stand-ins.
    let flags = Flags::of((own * stand_in(alpha.to_value())).to_value());
    Ok(Tally::new(Base::Two, 1, flags, finite.times(&factor.finite(Base::Two))))
}
