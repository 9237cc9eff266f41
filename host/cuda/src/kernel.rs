//! The kernels, which the driver compiles from PTX as they are first needed.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::PoisonError;

use cudarc::driver::sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
use cudarc::driver::{CudaFunction, result, sys};
use cudarc::nvrtc::Ptx;

use super::context::CallersContext;
use super::{Error, Gpu, THREADS};

pub const STATES: &str = include_str!("../kernels/ptx/states.ptx");
pub const PROPAGATOR: &str = include_str!("../kernels/ptx/propagator.ptx");
pub const AXES: &str = include_str!("../kernels/ptx/axes.ptx");
pub const RUNNING: &str = include_str!("../kernels/ptx/running.ptx");
pub const GROUPS: &str = include_str!("../kernels/ptx/groups.ptx");
pub const MATRIX: &str = include_str!("../kernels/ptx/matrix.ptx");

/// A kernel that is loaded for as long as its GPU is open.
#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    function: usize,
    shared_bytes: u32,
    /// How many of its blocks the GPU runs at once.
    pub wave: usize,
}

/// The kernels by name, each with what keeps it loaded.
pub type Loaded = BTreeMap<String, (Kernel, CudaFunction)>;

impl Gpu {
    pub(crate) fn kernel(&self, module: &str, name: &str) -> Result<Kernel, Error> {
        self.kernel_with_memory(module, name, 0)
    }

    /// A kernel whose blocks each get this much shared memory at their launch.
    pub(crate) fn kernel_with_memory(
        &self,
        module: &str,
        name: &str,
        shared_bytes: u32,
    ) -> Result<Kernel, Error> {
        let mut loaded = self.kernels.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&(kernel, _)) = loaded.get(name) {
            return Ok(kernel);
        }
        let context = self.stream.context();
        let _callers = CallersContext::switch_to(context)?;
        let function =
            context.load_module(Ptx::from_src(alone(module, name)))?.load_function(name)?;
        function
            .set_attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes as i32)?;
        let each = function.occupancy_max_active_blocks_per_multiprocessor(
            THREADS,
            shared_bytes as usize,
            None,
        )?;
        let wave = (each * self.multiprocessors).max(1) as usize;
        let kernel = Kernel { function: function.cu_function() as usize, shared_bytes, wave };
        loaded.insert(name.to_owned(), (kernel, function));
        Ok(kernel)
    }
}

impl Kernel {
    /// Queues it on a stream of the current context, which is its own.
    ///
    /// # Safety
    /// The pointers lead to the kernel's arguments. Any addresses among those lead to as much of
    /// this GPU's memory as it uses, until it ends.
    #[expect(unsafe_code)]
    pub unsafe fn launch(
        self,
        stream: sys::CUstream,
        blocks: usize,
        arguments: &mut [*mut c_void],
    ) -> Result<(), Error> {
        let (function, grid) = (self.function as sys::CUfunction, (blocks.max(1) as u32, 1, 1));
        let block = (THREADS, 1, 1);
        // SAFETY: the caller vouches for the arguments, and the kernels are compiled for this block.
        Ok(unsafe {
            result::launch_kernel(function, grid, block, self.shared_bytes, stream, arguments)
        }?)
    }
}

/// A module without its other kernels, since the driver takes about a second to compile each.
fn alone(module: &str, name: &str) -> String {
    const ENTRY: &str = "\n.visible .entry ";
    let mut pieces = module.split(ENTRY);
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        if piece.strip_prefix(name).is_some_and(|rest| rest.starts_with('(')) {
            kept.extend([ENTRY, piece]);
        } else {
            kept.extend(["\n", piece.split_once("\n}\n").map_or("", |(_, after)| after)]);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_alone_keeps_every_function_and_no_other_kernel() {
        let kept = alone(AXES, "wide_sums");
        assert_eq!(kept.matches(".entry ").count(), 1);
        assert!(kept.contains(".entry wide_sums("));
        assert_eq!(kept.matches(".func ").count(), AXES.matches(".func ").count());
        assert_eq!(kept.matches('{').count(), kept.matches('}').count());
    }
}
